"""Playing games from Python. This module is the whole public API; docs/python-api.md describes it."""

import threading
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tiltyard.faults import InputError, PlatformFault, RefusedError, TiltyardError
from tiltyard.games import Colour, Result, Termination
from tiltyard.records.game import GameRecord
from tiltyard.records.pgn import to_pgn
from tiltyard.records.reading import read_games as _read_games
from tiltyard.scoring.elo import EloEstimate
from tiltyard.scoring.tally import Tally
from tiltyard.work.opening import open_pool
from tiltyard.workbench.match.playing import Match, play_games, prepare
from tiltyard.workbench.match.setup import MatchRequest, plan_match

__all__ = [
    "Colour", "EloEstimate", "GameRecord", "InputError", "MatchResult", "PlatformFault", "RefusedError",
    "Result", "Termination", "TiltyardError", "play_game", "play_match", "read_games", "to_pgn",
]  # fmt: skip


@dataclass(frozen=True)
class MatchResult:
    """Counted for the first agent."""

    wins: int
    draws: int
    losses: int
    void: int
    elo: EloEstimate
    # In the order of their numbers.
    games: tuple[GameRecord, ...]


def play_game(
    white: str | Path,
    black: str | Path,
    *,
    game: str = "chess",
    rules: str | Path | None = None,
    overrides: Mapping[str, object] | None = None,
    tc: str | None = None,
    fen: str | None = None,
    seed: int | None = None,
    data: str | Path | None = None,
    sandbox: Literal["bubblewrap", "none"] | None = None,
) -> GameRecord:
    """Plays one game. An agent's failure is in the record, and is never raised."""
    return play_match(
        white, black, games=1, game=game, rules=rules, overrides=overrides, tc=tc, fen=fen, seed=seed,
        data=data, sandbox=sandbox,
    ).games[0]  # fmt: skip


def play_match(
    first: str | Path,
    second: str | Path,
    *,
    games: int = 2,
    game: str = "chess",
    rules: str | Path | None = None,
    overrides: Mapping[str, object] | None = None,
    tc: str | None = None,
    fen: str | None = None,
    openings: str | Path | None = None,
    seed: int | None = None,
    concurrency: int | None = None,
    snapshot: bool = False,
    data: str | Path | None = None,
    sandbox: Literal["bubblewrap", "none"] | None = None,
    on_game: Callable[[GameRecord], object] | None = None,
    cluster: str | None = None,
) -> MatchResult:
    """Plays as `tiltyard match` does. `on_game` is called on this thread as each game ends."""
    if concurrency is not None and concurrency < 1:
        raise InputError("concurrency must be at least 1.")
    request = MatchRequest(
        first=first,
        second=second,
        game=game,
        games=games,
        rules=rules,
        overrides=[f"{key}={_setting(value)}" for key, value in (overrides or {}).items()],
        clock=tc,
        fen=fen,
        openings=openings,
        seed=seed,
        snapshot=snapshot,
        data=None if data is None else Path(data),
    )
    return _play(plan_match(request), sandbox, cluster, concurrency, on_game)


def read_games(path: str | Path) -> list[GameRecord]:
    """Reads a record file or PGN. A game that cannot be read is left out, with a warning."""
    return list(_read_games(Path(path), _warn))


def _play(
    match: Match,
    sandbox: str | None,
    cluster: str | None,
    concurrency: int | None,
    on_game: Callable[[GameRecord], object] | None,
) -> MatchResult:
    tally, records = Tally(), []
    with open_pool(sandbox, cluster, _warn) as pool:
        fitting = prepare(pool, match)
        concurrency = concurrency and min(concurrency, fitting)
        with closing(play_games(pool, match, concurrency=concurrency, stop=threading.Event())) as games:
            for record in games:
                if record.termination is Termination.CANCELLED:
                    raise PlatformFault(f"Game {record.number}: {record.reason}")
                tally.add(record)
                records.append(record)
                if on_game:
                    on_game(record)
    records.sort(key=lambda record: record.number)
    return MatchResult(tally.wins, tally.draws, tally.losses, tally.void, tally.elo, tuple(records))


def _setting(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=2)
