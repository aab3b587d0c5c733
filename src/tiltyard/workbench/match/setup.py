"""From what a person asks for to a Match. Every mistake is found here, before a game begins."""

import random
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.faults import InputError
from tiltyard.games import Game, open_game
from tiltyard.games.books import balanced_openings, read_book
from tiltyard.intake.agent import Agent
from tiltyard.intake.resolve import resolve_agents
from tiltyard.players.base import Seat
from tiltyard.referee.spec import DEAL_BITS
from tiltyard.rulesets import RuleSet
from tiltyard.scoring.sprt import Sprt
from tiltyard.workbench.match import git as match_git
from tiltyard.workbench.match.files import MatchFiles, recorded_seed
from tiltyard.workbench.match.playing import OPENINGS_READ, Match

if TYPE_CHECKING:
    from tiltyard.intake.llm import Connection

BALANCED = "balanced"
MOST_GAMES = 1_000_000


@dataclass(frozen=True, kw_only=True)
class MatchRequest:
    first: str | Path
    second: str | Path
    game: str = "chess"
    games: int = 2
    rules: str | Path | None = None
    overrides: Sequence[str] = ()
    clock: str | None = None
    fen: str | None = None
    openings: str | Path | None = None
    shuffle: bool = False
    seed: int | None = None
    snapshot: bool = False
    data: Path | None = None
    connections: Sequence["Connection"] = ()
    test: Sprt | None = None
    files: MatchFiles = field(default_factory=MatchFiles)


def plan_match(request: MatchRequest, on_download: Callable[[str, int, int], None] | None = None) -> Match:
    if not 1 <= request.games <= MOST_GAMES:
        raise InputError(f"The number of games must be from 1 to {MOST_GAMES:,}.")
    game = open_game(request.game)
    if request.files.pgn:
        game.require_fens("PGN")
    seed = _seed(request, game)
    openings = _openings(request, game, seed)
    agents, rules = _agents(request, game, on_download)
    if agents[0].name == agents[1].name:
        labels = ("new", "old") if request.test else ("A", "B")
        agents = [
            _named(agent, f"{agent.name} ({label})") for agent, label in zip(agents, labels, strict=True)
        ]
    first, second = (Seat(agent, rules, snapshot=request.snapshot) for agent in agents)
    return Match(first, second, game.key, rules, request.games, openings, seed, request.test)


def _seed(request: MatchRequest, game: Game) -> int:
    seed = request.seed
    if seed is None and request.files.resume and request.files.jsonl:
        seed = recorded_seed(request.files.jsonl)
    # An agent could try every small seed against its own hand.
    choices = 2**DEAL_BITS if game.facts.secret else 1_000_000
    return random.SystemRandom().randrange(choices) if seed is None else seed


def _openings(request: MatchRequest, game: Game, seed: int) -> list[str]:
    if request.fen is not None:
        game.require_fens("--fen")
    if request.openings is None:
        return [game.exact_start(request.fen)]
    if request.fen is not None:
        raise InputError("Give --fen or --openings, not both.")
    at_most = max(OPENINGS_READ, (request.games + 1) // 2)
    if request.openings == BALANCED:
        return balanced_openings(game, at_most=at_most, seed=seed)
    return read_book(Path(request.openings), game, at_most=at_most, seed=seed if request.shuffle else None)


def _agents(
    request: MatchRequest, game: Game, on_download: Callable[[str, int, int], None] | None
) -> tuple[list[Agent], RuleSet]:
    references = [request.first, request.second]
    revisions = {
        side: reference
        for side, reference in enumerate(references)
        if isinstance(reference, str) and reference.startswith(match_git.PREFIX)
    }
    folders = [Path(given) for side, given in enumerate(references) if side not in revisions]
    usual_folder = next((folder for folder in folders if folder.is_dir()), Path())
    with ExitStack() as stack:
        for side, reference in revisions.items():
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tiltyard-git-")))
            references[side] = match_git.export_revision(reference, usual_folder, scratch)
        agents, rules = resolve_agents(
            references,
            game=game,
            rules=request.rules,
            overrides=[*request.overrides, *([] if request.clock is None else [f"clock={request.clock}"])],
            data=request.data,
            exclude=request.files.own_files(),
            on_download=on_download,
            connections=request.connections,
        )
    for side, reference in revisions.items():
        agents[side] = _named(agents[side], f"{agents[side].name}@{reference.split(':')[1]}")
    return agents, rules


def _named(agent: Agent, name: str) -> Agent:
    return agent.model_copy(update={"name": name})
