"""Runs an evaluation in the terminal: play, analyse, report."""

import json
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from pathlib import Path

from tiltyard.analysis.analyser import OFFICIAL_DEPTH, Analyser
from tiltyard.analysis.assessment import Assessment, assess_game, entrant_colour, positions_of
from tiltyard.arena.serving import serving
from tiltyard.cli.analysing import analyse_with_progress
from tiltyard.cli.evaluate.entrant import Entrant, EntrantRequest, find_entrant
from tiltyard.cli.match.text import count, quoted
from tiltyard.cli.playing import open_pool
from tiltyard.cli.terminal import err, fail, notify, say
from tiltyard.competitions.evaluation import OFFICIAL_GAMES
from tiltyard.faults import InputError, PlatformFault
from tiltyard.files import printable
from tiltyard.games import Result
from tiltyard.games.books import read_book
from tiltyard.games.chess import CHESS
from tiltyard.intake.llm.agents import with_connection
from tiltyard.records import jsonl
from tiltyard.records.game import GameRecord
from tiltyard.reports.evaluation import advice, comparison_text, evaluation_page, percent, results_text
from tiltyard.rulesets import RuleSet, load_rules
from tiltyard.work.analysing import PoolAnalyser
from tiltyard.work.local import LocalPool
from tiltyard.work.opening import open_pool_for_analysis
from tiltyard.work.pool import Pool
from tiltyard.workbench.evaluation import departures, plan_baseline, play_baseline
from tiltyard.workbench.match.files import MatchFiles
from tiltyard.workbench.match.playing import prepare

QUICK_GAMES, QUICK_DEPTH, QUICK_PLIES = 4, 12, 60
_MOST_GAMES = 10_000
_USUAL_CONCURRENCY = 4
_EXIT_INTERRUPTED = 130


@dataclass(frozen=True, kw_only=True)
class RunRequest:
    games: int | None
    depth: int | None
    quick: bool
    openings: Path | None
    concurrency: int | None
    rules: str
    overrides: list[str]
    jsonl: Path | None
    pgn: Path | None
    report: Path | None
    against: Path | None
    as_json: bool
    resume: bool
    sandbox: str | None
    cluster: str | None


def run(entrant: EntrantRequest, request: RunRequest) -> None:
    usual_depth = QUICK_DEPTH if request.quick else OFFICIAL_DEPTH
    with open_pool_for_analysis(request.cluster, notify) as pool:
        analyser = PoolAnalyser(pool, usual_depth if request.depth is None else request.depth)
        # Asked now, so that a missing Stockfish is not found only after hours of play.
        assert analyser.engine
        _run(entrant, request, analyser, pool if request.cluster else None)


def _run(entrant: EntrantRequest, request: RunRequest, analyser: Analyser, cluster: Pool | None) -> None:
    stored = Path(entrant.reference) if entrant.reference and entrant.reference.endswith(".jsonl") else None
    path = stored or request.jsonl or Path("evaluation.jsonl")
    report = request.report or (
        path.with_suffix(".html") if path.suffix == ".jsonl" else Path("evaluation.html")
    )
    if report.is_dir() or report.resolve() in [each.resolve() for each in (path, request.against) if each]:
        raise InputError(f"{report}: the report cannot go there. Give --report a file of its own.")
    # Read now, so that a wrong name is not found only after hours of play.
    earlier = _read_run(request.against) if request.against else []
    if stored and (entrant.has_model_options or request.games or request.overrides or request.jsonl):
        raise InputError(f"{stored} is only scored again. Leave out the options for playing.")
    try:
        records = (
            _read_run(stored)
            if stored
            else _play(entrant, request, MatchFiles(path, request.pgn, request.resume), cluster)
        )
        assessment, other = _assess(analyser, [records, earlier])
    except KeyboardInterrupt:
        fail(
            f"Stopped. Nothing is lost: {'run it again' if stored else 'add --resume'} to go on.",
            _EXIT_INTERRUPTED,
        )
    _conclude(assessment, other if earlier else None, request.as_json)
    try:
        report.parent.mkdir(parents=True, exist_ok=True)
        html = evaluation_page(assessment, departures(assessment), other if earlier else None)
        report.write_text(html, encoding="utf-8", errors="replace")
    except OSError as error:
        raise InputError(
            f"{report}: cannot be written ({error.strerror}). Choose another --report."
        ) from None
    _teller(request)(f"Games: {quoted(path)}\nReport: {report.resolve().as_uri()}")


def _teller(request: RunRequest) -> Callable[[str], None]:
    """With --json, nothing else goes to standard output."""
    return (lambda text: err.print(printable(text), soft_wrap=True)) if request.as_json else say


def _read_run(path: Path) -> list[GameRecord]:
    records = [record for record in jsonl.scan(path) if record.result is not Result.NONE]
    if not records:
        raise InputError(f"{path}: holds no finished game.")
    if len({record.name_of(entrant_colour(record)) for record in records}) > 1:
        raise InputError(f"{path}: holds the games of more than one entrant. Keep each run in its own file.")
    return records


def _play(
    wanted: EntrantRequest, request: RunRequest, files: MatchFiles, cluster: Pool | None
) -> list[GameRecord]:
    games = (QUICK_GAMES if request.quick else OFFICIAL_GAMES) if request.games is None else request.games
    if not 1 <= games <= _MOST_GAMES:
        raise InputError(f"The number of games must be from 1 to {_MOST_GAMES:,}.")
    if request.concurrency is not None and request.concurrency < 1:
        raise InputError("--concurrency must be at least 1.")
    rules = load_rules(request.rules, [f"ply_cap={QUICK_PLIES}"] * request.quick + request.overrides)
    openings = read_book(request.openings, CHESS, at_most=games) if request.openings else []
    entrant = find_entrant(wanted, rules, files.own_files())
    for warning in entrant.agent.warnings:
        notify(f"Warning: {warning}")
    with files.claimed():
        return _play_games(entrant, rules, games, openings, request, files, cluster)


def _play_games(
    entrant: Entrant,
    rules: RuleSet,
    games: int,
    openings: Sequence[str],
    request: RunRequest,
    files: MatchFiles,
    cluster: Pool | None,
) -> list[GameRecord]:
    tell, agent = _teller(request), entrant.agent
    digest = entrant.model.digest if entrant.model else ""
    records: list[GameRecord] = []
    with ExitStack() as stack:
        # A model's games only wait for its server, which is here, as is the key to it.
        pool = None if agent.terms.check == "model" else cluster
        pool = pool or stack.enter_context(open_pool(request.sandbox, None))
        baseline = plan_baseline(agent, rules, games=games, openings=openings, model_digest=digest)
        fitting = prepare(pool, baseline)
        played = files.begin(baseline, pool.sandbox_name, records.append, notify)
        if played:
            tell(f"Resuming after {count(len(played), 'game')}.")
        if entrant.model and entrant.server and len(played) < games:
            tell(f"Starting {Path(entrant.server.command[0]).name} for {entrant.model.name}.")
            assert isinstance(pool, LocalPool)
            served = serving(pool.supervisor, [entrant.model], entrant.server, alone=True)
            [connection] = stack.enter_context(served)
            agent = with_connection(agent, connection)
            baseline = plan_baseline(agent, rules, games=games, openings=openings, model_digest=digest)
        if request.concurrency and min(request.concurrency, games) > fitting:
            notify(f"This machine has the cores and memory for {count(fitting, 'game')} at once.")
        concurrency = min(
            request.concurrency
            or (
                entrant.server.concurrency
                if entrant.server
                else fitting
                if pool is cluster
                else _USUAL_CONCURRENCY
            ),
            fitting,
        )
        tell(f"{agent.name}: {count(games, 'game')} against Stockfish ({rules.name} rules)")
        playing = play_baseline(
            pool, baseline, concurrency=concurrency, stop=threading.Event(), played=played
        )
        stack.callback(playing.close)
        try:
            for record in playing:
                files.write(record)
                records.append(record)
                tell(f"[{len(records)}/{games}] {_describe_game(record)}")
        except PlatformFault as fault:
            raise PlatformFault(f"{fault} Add --resume to go on.") from None
    return records


def _describe_game(record: GameRecord) -> str:
    colour = entrant_colour(record)
    outcome = {1.0: "won", 0.0: "lost"}.get(record.result.points(colour), "drew")
    opponent = record.name_of(colour.other)
    return f"Game {record.number}: {outcome} as {colour.label} against {opponent}. {record.reason}"


def _assess(analyser: Analyser, runs: Sequence[Sequence[GameRecord]]) -> list[Assessment]:
    fens = [fen for records in runs for record in records for fen in positions_of(record)]
    evaluations = analyser.cached(fens)
    if len(evaluations) < len(set(fens)):
        evaluations = analyse_with_progress(analyser, fens)
    ordered = [sorted(records, key=lambda record: record.number) for records in runs]
    return [
        Assessment(analyser.engine, analyser.depth, [assess_game(record, evaluations) for record in records])
        for records in ordered
    ]


def _conclude(assessment: Assessment, other: Assessment | None, as_json: bool) -> None:
    summary, unofficial = assessment.summary, departures(assessment)
    if other and _conditions(assessment) != _conditions(other):
        notify(
            "The two runs differ in their rules or start positions, so the comparison is not like for like."
        )
    if as_json:
        figures = asdict(summary) | {"losses": summary.losses, "win_rate": summary.win_rate}
        head = {"format": 1, "name": assessment.name, "engine": assessment.engine, "depth": assessment.depth}
        difference = asdict(assessment.difference(other)) if other else None
        print(
            json.dumps(head | {"official": not unofficial} | figures | {"difference": difference}, indent=2)
        )
        return
    undecided = "–" if summary.undecided_acpl is None else f"{summary.undecided_acpl:.1f}"
    say(f"\nACPL: {summary.acpl}", style="bold")
    say(f"In undecided positions: {undecided}")
    say(f"Win rate: {percent(summary.win_rate)} ({results_text(summary)}, {summary.resignations} resigned)")
    if summary.retry_rate is not None:
        say(f"Illegal replies: {percent(summary.illegal_rate)}. Turns retried: {percent(summary.retry_rate)}")
    for name, each in assessment.by_opponent().items():
        say(f"  {name}: ACPL {each.acpl.mean:.1f}, {results_text(each)}")
    say(f"Analysed by {assessment.engine} at depth {assessment.depth}.")
    if unofficial:
        say(f"This score is unofficial: {'; '.join(unofficial)}.", style="yellow")
    for note in advice(assessment):
        say(note, style="yellow")
    if other:
        say(comparison_text(assessment, other), style="bold")


def _conditions(assessment: Assessment) -> set[tuple[RuleSet | None, str]]:
    return {(game.record.rules, game.record.start_fen) for game in assessment.games}
