"""From what people type for an agent to the agent, and to the rule set that it plays under by default."""

import string
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.files import cache_dir
from tiltyard.games import Game, open_game
from tiltyard.games.chess import CHESS
from tiltyard.intake.admit import admit
from tiltyard.intake.agent import Agent
from tiltyard.intake.contracts import Contract, contract_named
from tiltyard.intake.hub.names import Kind, is_hub_reference
from tiltyard.intake.layout import find_layout
from tiltyard.intake.llm.agents import Connection, is_template, llm_agent, share_connections
from tiltyard.intake.parameters import named_with, split_reference
from tiltyard.intake.store import BundleStore, default_store
from tiltyard.intake.unpacking import open_listing
from tiltyard.rulesets import RuleSet, load_rules
from tiltyard.rulesets.checking import suggest
from tiltyard.rulesets.loading import override, parse_override

HOUSE_KINDS = contract_named("house").kinds
_USUAL_RULES, _ROOMIEST_RULES = "chessathon", "agl"

Reference = str | Path | Agent
# Called with what is being fetched, the bytes so far, and the bytes expected.
OnDownload = Callable[[str, int, int], None]


@dataclass(frozen=True)
class _Files:
    path: Path
    # Set for a copy of a Hub repo, whose path means nothing to a person.
    name: str | None = None


def house_agent(kind: str) -> Agent:
    kind = kind.strip().lower()
    if kind not in HOUSE_KINDS:
        # The nearest name to a level that does not exist is only some other level.
        hint = "" if kind[-1:].isdigit() else suggest(kind, HOUSE_KINDS)
        raise InputError(f"There is no house:{kind[:50]}.{hint} Choose from {list_house(HOUSE_KINDS)}.")
    return Agent(name=f"house:{kind}", contract="house", options={"house": kind})


def list_house(kinds: Iterable[str]) -> str:
    """For a message. ShiRi's levels are given as a range."""
    runs = groupby((f"house:{kind}" for kind in kinds), key=lambda name: name.rstrip(string.digits))
    return ", ".join(f"{first} to {rest[-1]}" if rest else first for _, (first, *rest) in runs)


def house_kinds(game: Game) -> tuple[str, ...]:
    """Those that can play it."""
    return HOUSE_KINDS if not game.is_plugin else HOUSE_KINDS[:3] if game.gives_state else HOUSE_KINDS[:1]


def require_plays(agent: Agent, game: Game) -> None:
    if (agent.terms.chess_only or agent.options.get("protocol") == "uci") and game is not CHESS:
        raise InputError(f"{agent.name} cannot play {game.title}: engines and templates play chess only.")
    if agent.options.get("house") not in (None, *house_kinds(game)):
        why = "" if game.gives_state else ", which has chance or hidden information"
        choices = " or ".join(f"house:{kind}" for kind in house_kinds(game))
        raise InputError(f"{agent.name} cannot play {game.title}{why}. Choose {choices}.")


def resolve_agents(
    references: Sequence[Reference],
    *,
    game: Game | str = "chess",
    rules: RuleSet | Path | str | None = None,
    overrides: Iterable[str] | None = (),
    data: Path | None = None,
    store: BundleStore | None = None,
    exclude: Collection[Path] = (),
    on_download: OnDownload | None = None,
    connections: Sequence[Connection] = (),
) -> tuple[list[Agent], RuleSet]:
    """Without `rules`, the first agent that is neither the house's nor an engine picks them.

    `data` goes to every champion. `exclude` keeps files, such as this match's own records, out of bundles.
    """
    changes = list(overrides or ())
    game = open_game(game) if isinstance(game, str) else game
    chosen = None if rules is None else choose_rules(rules, changes)
    # Until the contract is known, the roomiest default bounds what is read and fetched.
    bounds = chosen or load_rules(_ROOMIEST_RULES, _size_changes(changes))
    resolver = _Resolver(game, data, store or default_store(), exclude, on_download, bounds)
    split = [split_reference(each) if isinstance(each, str) else (each, {}) for each in references]
    pending = _seat_models([resolver.recognise(reference) for reference, _ in split], connections)
    if chosen is None:
        defaults = (resolver.contract_of(item).default_rules for item in pending)
        chosen = choose_rules(next(filter(None, defaults), None), changes)
    agents = [
        named_with(resolver.finish(item, chosen), values)
        for item, (_, values) in zip(pending, split, strict=True)
    ]
    for agent in agents:
        require_plays(agent, game)
    if data is not None and not any(agent.terms.takes_data for agent in agents):
        raise InputError(
            "--data is for champions, and none is playing. A zip agent's files go beside agent.py."
        )
    return agents, chosen


def choose_rules(rules: RuleSet | Path | str | None, changes: Sequence[str]) -> RuleSet:
    if isinstance(rules, RuleSet):
        return override(rules, changes)
    return load_rules(_USUAL_RULES if rules is None else rules, changes)


def _size_changes(changes: list[str]) -> list[str]:
    return [change for change in changes if parse_override(change)[0] in ("bundle_mb", "bundle_files")]


def _seat_models(items: list[Agent | _Files], connections: Sequence[Connection]) -> list[Agent | _Files]:
    """Gives each template its server, in order."""
    paths = {at: item.path for at, item in enumerate(items) if isinstance(item, _Files)}
    templates = {at: path for at, path in paths.items() if is_template(path)}
    servers = dict(zip(templates, share_connections(connections, len(templates)), strict=True))
    return [llm_agent(templates[at], servers[at]) if at in servers else item for at, item in enumerate(items)]


@dataclass
class _Resolver:
    game: Game
    data: Path | None
    store: BundleStore
    exclude: Collection[Path]
    on_download: OnDownload | None
    bounds: RuleSet

    def recognise(self, reference: Reference) -> Agent | _Files:
        """Goes as far as it can without a rule set."""
        if not isinstance(reference, str):
            return reference if isinstance(reference, Agent) else _Files(Path(reference))
        if is_hub_reference(reference):
            return self._fetch(reference, "model")
        scheme, colon, rest = reference.strip().partition(":")
        if colon and scheme.lower() == "house":
            return house_agent(rest)
        if colon and scheme.lower() == "uci":
            from tiltyard.intake.uci import uci_agent

            return uci_agent(rest)
        if not reference.strip():
            raise InputError("An agent's name is empty. Give a folder, a zip or house:random.")
        if reference in HOUSE_KINDS and not Path(reference).exists():
            raise InputError(f"{reference}: there is no such folder or zip. Did you mean house:{reference}?")
        return _Files(Path(reference))

    def contract_of(self, item: Agent | _Files) -> Contract:
        if isinstance(item, Agent):
            return item.terms
        exclude = [*self.exclude, self.store.root, cache_dir()]
        with open_listing(
            item.path, self.bounds.bundle_files, label=item.name, exclude=exclude, at_home=not item.name
        ) as listing:
            return contract_named(find_layout(listing, self.game.name).contract)

    def finish(self, item: Agent | _Files, rules: RuleSet) -> Agent:
        if isinstance(item, Agent):
            return item
        data = None if self.data is None else _Files(Path(self.data))
        if data and is_hub_reference(data.path.as_posix()):
            data = self._fetch(data.path.as_posix(), "dataset")
        return admit(
            item.path,
            rules,
            self.game,
            self.store,
            data=data.path if data else None,
            name=item.name,
            label=item.name,
            data_label=data.name if data else None,
            exclude=self.exclude,
            at_home=not item.name,
        )

    def _fetch(self, reference: str, kind: Kind) -> _Files:
        # The Hub's client is slow to import, and most matches do without it.
        from tiltyard.intake.hub.cache import fetch_repo

        return _Files(*fetch_repo(reference, kind, self.bounds, self.store, self.on_download))
