"""From what a person asks for to a Match. Every mistake is found here, before a game begins."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.games import Game, open_game
from tiltyard.players.base import Seat
from tiltyard.referee.spec import DEAL_BITS
from tiltyard.scoring.sprt import Sprt
from tiltyard.workbench.agents import Conditions, load_agents, renamed
from tiltyard.workbench.match.files import MatchFiles, recorded_seed
from tiltyard.workbench.match.playing import OPENINGS_READ, Match

BALANCED = "balanced"
MOST_GAMES = 1_000_000


@dataclass(frozen=True, kw_only=True)
class MatchRequest(Conditions):
    first: str | Path
    second: str | Path = ""
    games: int = 2
    fen: str | None = None
    openings: str | Path | None = None
    shuffle: bool = False
    seed: int | None = None
    test: Sprt | None = None
    profile: bool = False
    files: MatchFiles = field(default_factory=MatchFiles)


def plan_match(request: MatchRequest, on_download: Callable[[str, int, int], None] | None = None) -> Match:
    if not 1 <= request.games <= MOST_GAMES:
        raise InputError(f"The number of games must be from 1 to {MOST_GAMES:,}.")
    game = open_game(request.game)
    if request.files.pgn:
        game.require_fens("PGN")
    seed = _seed(request, game)
    openings = _openings(request, game, seed)
    agents, rules = load_agents(
        [request.first, request.second], game, request, request.files.own_files(), on_download
    )
    if agents[0].name == agents[1].name:
        labels = ("new", "old") if request.test else ("A", "B")
        agents = [
            renamed(agent, f"{agent.name} ({label})") for agent, label in zip(agents, labels, strict=True)
        ]
    first, second = (
        Seat(agent, rules, snapshot=request.snapshot, profile=request.profile) for agent in agents
    )
    return Match(first, second, game.key, rules, request.games, openings, seed, request.test)


def plan_alone(request: MatchRequest, on_download: Callable[[str, int, int], None] | None = None) -> Match:
    """Pairs of games with the first agent in both seats, for a kind of match that finds its opponents."""
    if request.games % 2:
        raise InputError("The games are played in pairs: give an even number of --games.")
    match = plan_match(replace(request, second="house:random"), on_download)
    return replace(match, second=match.first)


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
    from tiltyard.games.books import balanced_openings, read_book

    at_most = max(OPENINGS_READ, (request.games + 1) // 2)
    if request.openings == BALANCED:
        return balanced_openings(game, at_most=at_most, seed=seed)
    return read_book(Path(request.openings), game, at_most=at_most, seed=seed if request.shuffle else None)
