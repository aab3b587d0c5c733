"""Playing games from Python. This module is the whole public API; docs/python-api.md describes it."""

import tempfile
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from tiltyard.arena.check import CheckReport
from tiltyard.faults import InputError, PlatformFault, RefusedError, TiltyardError
from tiltyard.games import Colour, Result, Termination, open_game
from tiltyard.intake.packing import Packed
from tiltyard.players.base import Seat
from tiltyard.records.game import GameRecord
from tiltyard.records.pgn.writing import to_pgn
from tiltyard.records.reading import read_games as _read_games
from tiltyard.referee.spec import GameSpec
from tiltyard.scoring.elo import EloEstimate
from tiltyard.scoring.sprt import Sprt
from tiltyard.work.opening import open_pool
from tiltyard.work.orders import Play
from tiltyard.work.pool import Pool
from tiltyard.workbench.agents import load_agents
from tiltyard.workbench.checking import check_at_home
from tiltyard.workbench.match.files import MatchFiles
from tiltyard.workbench.match.outcome import Comparison
from tiltyard.workbench.match.playing import Match
from tiltyard.workbench.match.session import Session
from tiltyard.workbench.match.setup import BALANCED, MatchRequest, plan_match
from tiltyard.workbench.packing import pack_checked
from tiltyard.workbench.profiling import Profile
from tiltyard.workbench.rating import Rated, plan_rating
from tiltyard.workbench.suite.playing import SuiteResult, SuiteRun
from tiltyard.workbench.tournament.gauntlet import GauntletResult, gauntlet_result
from tiltyard.workbench.tournament.planning import plan_tournament
from tiltyard.workbench.tournament.playing import Tournament
from tiltyard.workbench.tuning.playing import Tuned, plan_tuning
from tiltyard.workbench.tuning.writing import source_folder, write_parameters

__all__ = [
    "Colour", "EloEstimate", "GameRecord", "InputError", "MatchResult", "PlatformFault", "RefusedError",
    "Result", "Termination", "TiltyardError", "check", "compare", "gauntlet", "pack", "play_game",
    "play_match", "rate", "read_games", "suite", "to_pgn", "tune",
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
    # One for each agent but the house's, if `profile` was asked for.
    profiles: tuple[Profile, ...] = ()


class _Setting(TypedDict, total=False):
    game: str
    rules: str | Path | None
    overrides: Mapping[str, object] | None
    tc: str | None
    data: str | Path | None
    lend_ignored: bool
    sandbox: Literal["bubblewrap", "none"] | None
    cluster: str | None


class _Running(_Setting, total=False):
    concurrency: int | None
    snapshot: bool
    jsonl: str | Path | None
    resume: bool


class _Playing(_Running, total=False):
    openings: str | Path | None
    seed: int | None
    on_game: Callable[[GameRecord], object] | None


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
    profile: bool = False,
    lend_ignored: bool = False,
) -> MatchResult:
    """Plays as `tiltyard match` does. `on_game` is called on this thread as each game ends."""
    records: list[GameRecord] = []
    options = _Playing(
        game=game, rules=rules, overrides=overrides, tc=tc, openings=openings, seed=seed, data=data,
        concurrency=concurrency, snapshot=snapshot, sandbox=sandbox, on_game=on_game, cluster=cluster,
        lend_ignored=lend_ignored,
    )  # fmt: skip
    request = replace(_request(first, games, options), second=second, fen=fen, profile=profile)
    session = _play(request, plan_match(request), options, records.append)
    tally, in_order = session.tally, tuple(sorted(records, key=lambda record: record.number))
    return MatchResult(
        tally.wins, tally.draws, tally.losses, tally.void, tally.elo, in_order, session.profiles.summaries()
    )


def compare(
    new: str | Path,
    old: str | Path,
    *,
    elo0: float = 0,
    elo1: float = 30,
    alpha: float = 0.05,
    beta: float = 0.05,
    normalized: bool = False,
    games: int = 10_000,
    **options: Unpack[_Playing],
) -> Comparison:
    """Plays until it is clear whether `new` is stronger. Raises RefusedError if a side cannot start."""
    if games % 2:
        raise InputError("A comparison plays pairs of games: give an even number of games.")
    request = replace(
        _request(new, games, options), second=old, test=Sprt(elo0, elo1, alpha, beta, normalized)
    )
    return Comparison.of(_play(request, plan_match(request), options))


def tune(
    agent: str | Path,
    vary: Mapping[str, tuple[float, float]],
    *,
    games: int = 1000,
    write: bool = False,
    **options: Unpack[_Playing],
) -> Tuned:
    """`vary` gives each parameter's lowest and highest value. `write` acts only on a gain."""
    request = _request(agent, games, options)
    tuning = plan_tuning(request, [f"{name}={low}..{high}" for name, (low, high) in vary.items()])
    folder = source_folder(agent, tuning.first.agent) if write else None
    tuned = tuning.result(_play(request, tuning, options).failure_warning)
    if folder and tuned.improved:
        write_parameters(folder, tuning.first.agent, tuned.parameters)
    return tuned


def rate(agent: str | Path, *, games: int = 100, **options: Unpack[_Playing]) -> Rated:
    """An agent's Elo on Stockfish's scale, or on ShiRi's at Breakthrough or with no Stockfish."""
    request = _request(agent, games, options)
    rating = plan_rating(request)
    return rating.result(_play(request, rating, options).failure_warning)


def gauntlet(
    agent: str | Path,
    opponents: Sequence[str | Path],
    *,
    games: int = 2,
    pass_mark: float | None = None,
    **options: Unpack[_Playing],
) -> GauntletResult:
    """Plays `games` against each opponent."""
    request = _request(agent, games, options)
    settings = {"game": request.game, "rules": request.rules, "openings": str(request.openings or "none")}
    plan, field = plan_tournament(
        [str(each) for each in (agent, *([opponents] if isinstance(opponents, str) else opponents))],
        None,
        settings | {"seed": request.seed or 0},
        {"format": "gauntlet", "games": games, "pass_mark": pass_mark},
        request,
        request.files.own_files(),
    )
    with request.files.claimed(), tempfile.TemporaryDirectory() as scratch, _open_pool(options) as pool:
        field.prepare(pool, plan.played.key)
        if not request.files.resume:
            request.files.begin_afresh(_warn)
        entrant, *others = (each.seat for each in field.participants)
        fitting = min(
            pool.capacity(Play(GameSpec(plan.played.key, entrant, each, plan.rules))) for each in others
        )
        tournament = Tournament(plan, field.participants, request.files.jsonl or Path(scratch, "games.jsonl"))
        tournament.run(pool, _at_once(options, fitting) or fitting, options.get("on_game") or _ignore)
    return gauntlet_result(tournament)


def suite(
    agent: str | Path, path: str | Path, *, against: str | Path | None = None, **options: Unpack[_Running]
) -> SuiteResult:
    """Scores an EPD file's `bm` and `am`. `against` is the `jsonl` of another run."""
    request = _request(agent, 1, options, _Running)
    run = SuiteRun(agent, Path(path), request, request.files, Path(against) if against else None)
    if run.unscored:
        _warn(f"{path}: positions with no bm or am are left out, first on line {run.unscored[0]}.")
    with request.files.claimed(), _open_pool(options) as pool:
        fitting = run.begin(pool, _warn)
        list(run.answers(pool, _at_once(options, fitting) or fitting, threading.Event()))
    return run.result()


def check(agent: str | Path, **options: Unpack[_Setting]) -> CheckReport:
    """As `tiltyard check`. An agent that intake does not accept raises RefusedError."""
    request = _request(agent, 1, options, _Setting)
    game = open_game(request.game)
    (loaded,), rules = load_agents([agent], game, request)
    with _open_pool(options) as pool:
        return check_at_home(pool, Seat(loaded, rules), game.key)


def pack(
    folder: str | Path,
    output: str | Path,
    *,
    game: str = "chess",
    rules: str | Path | None = None,
    overrides: Mapping[str, object] | None = None,
    data: str | Path | None = None,
) -> Packed:
    """Writes the zip, as `tiltyard pack --no-play` does."""
    key, changes, data_path = open_game(game).key, _changes(overrides), Path(data) if data else None
    return pack_checked(Path(folder), Path(output), key, rules=rules, overrides=changes, data=data_path)[0]


def read_games(path: str | Path) -> list[GameRecord]:
    """Reads a record file or PGN. A game that cannot be read is left out, with a warning."""
    return list(_read_games(Path(path), _warn))


def _request(
    agent: str | Path, games: int, options: Mapping[str, Any], known: Any = _Playing
) -> MatchRequest:
    if unknown := sorted(options.keys() - known.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    if options.get("concurrency") is not None and options["concurrency"] < 1:
        raise InputError("concurrency must be at least 1.")
    data, jsonl = (None if options.get(key) is None else Path(options[key]) for key in ("data", "jsonl"))
    return MatchRequest(
        first=agent,
        game=options.get("game", "chess"),
        games=games,
        rules=options.get("rules"),
        overrides=_changes(options.get("overrides")),
        clock=options.get("tc"),
        openings=options.get("openings", BALANCED),
        seed=options.get("seed"),
        snapshot=options.get("snapshot", True),
        data=data,
        lend_ignored=options.get("lend_ignored", False),
        files=MatchFiles(jsonl, resume=options.get("resume", False)),
    )


def _ignore(record: GameRecord) -> None:
    pass


def _play(
    request: MatchRequest, match: Match, options: _Playing, keep: Callable[[GameRecord], object] = _ignore
) -> Session:
    with request.files.claimed(), _open_pool(options) as pool:
        session = Session(request, match, pool, _warn)
        with closing(session.games(_at_once(options, session.fitting), threading.Event())) as games:
            for record in games:
                keep(record)
                (options.get("on_game") or _ignore)(record)
    return session


def _open_pool(options: _Setting) -> Pool:
    return open_pool(options.get("sandbox"), options.get("cluster"), _warn)


def _at_once(options: _Running, fitting: int) -> int | None:
    wanted = options.get("concurrency")
    return wanted and min(wanted, fitting)


def _changes(overrides: Mapping[str, object] | None) -> list[str]:
    return [f"{key}={_setting(value)}" for key, value in (overrides or {}).items()]


def _setting(value: object) -> str:
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _warn(text: str) -> None:
    warnings.warn(text, stacklevel=2)
