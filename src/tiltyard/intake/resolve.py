"""From what people type for an agent to the agent, and to the rule set that it plays under by default."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.games import Game, get_game
from tiltyard.intake.admit import admit
from tiltyard.intake.agent import Agent, Contract
from tiltyard.intake.layout import find_layout
from tiltyard.intake.llm import Connection, is_template, llm_agent, share_connections
from tiltyard.intake.store import BundleStore, default_store
from tiltyard.intake.unpacking import open_listing
from tiltyard.rulesets import RuleSet, load_rules
from tiltyard.rulesets.checking import suggest
from tiltyard.rulesets.loading import override

HOUSE_KINDS = ("random", "greedy", "shiri", "shiri-unguided")
DEFAULT_RULES: dict[Contract, str] = {
    "zip": "chessathon",
    "champion": "agl",
    "llm": "gcc",
    "uci": "chessathon",
    "house": "chessathon",
}

Reference = str | Path | Agent
# Called with what is being fetched, the bytes so far, and the bytes expected.
OnDownload = Callable[[str, int, int], None]


def house_agent(kind: str) -> Agent:
    kind = kind.strip().lower()
    if kind not in HOUSE_KINDS:
        choices = ", ".join(f"house:{known}" for known in HOUSE_KINDS)
        raise InputError(f"There is no house:{kind[:50]}.{suggest(kind, HOUSE_KINDS)} Choose from {choices}.")
    return Agent(name=f"house:{kind}", contract="house", options={"house": kind})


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
    """Without `rules`, the first agent that is not the house's picks them.

    `data` goes to every champion. `exclude` keeps files, such as this match's own records, out of bundles.
    """
    changes = list(overrides or ())
    game = get_game(game) if isinstance(game, str) else game
    resolver = _Resolver(game, data, store or default_store(), exclude, on_download)
    pending = _seat_models([resolver.recognise(reference) for reference in references], connections)
    for item in pending:
        if isinstance(item, Agent) and item.contract in ("uci", "llm") and game.name != "chess":
            raise InputError(f"{item.name} cannot play {game.title}: engines and templates play chess only.")
    if rules is None:
        contracts = (resolver.contract_of(item, changes) for item in pending)
        rules = DEFAULT_RULES[next((contract for contract in contracts if contract != "house"), "house")]
    chosen = override(rules, changes) if isinstance(rules, RuleSet) else load_rules(rules, changes)
    agents = [resolver.finish(item, chosen) for item in pending]
    if data is not None and not any(agent.contract == "champion" for agent in agents):
        raise InputError(
            "--data is for champions, and none is playing. A zip agent's files go beside agent.py."
        )
    return agents, chosen


def _seat_models(items: list[Agent | Path], connections: Sequence[Connection]) -> list[Agent | Path]:
    """Gives each template its server, in order."""
    templates = {at: item for at, item in enumerate(items) if isinstance(item, Path) and is_template(item)}
    servers = dict(zip(templates, share_connections(connections, len(templates)), strict=True))
    return [llm_agent(templates[at], servers[at]) if at in servers else item for at, item in enumerate(items)]


@dataclass
class _Resolver:
    game: Game
    data: Path | None
    store: BundleStore
    exclude: Collection[Path]
    on_download: OnDownload | None

    def recognise(self, reference: Reference) -> Agent | Path:
        """Goes as far as it can without a rule set."""
        if not isinstance(reference, str):
            return reference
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
        return Path(reference)

    def contract_of(self, item: Agent | Path, changes: list[str]) -> Contract:
        if isinstance(item, Agent):
            return item.contract
        max_files = load_rules(DEFAULT_RULES["zip"], changes).bundle_files
        with open_listing(item, max_files, exclude=[*self.exclude, self.store.root]) as listing:
            return find_layout(listing, self.game.name).contract

    def finish(self, item: Agent | Path, rules: RuleSet) -> Agent:
        if isinstance(item, Agent):
            return item
        return admit(item, rules, self.game, self.store, data=self.data, exclude=self.exclude)
