"""From stored games to a score. Positions are dealt into parts, which any worker may take."""

import zlib
from collections.abc import Callable, Collection
from dataclasses import asdict
from datetime import datetime

from django.db import transaction

from tiltyard.analysis import Evaluation
from tiltyard.analysis.assessment import GameAssessment, summarise
from tiltyard.faults import PlatformFault
from tiltyard.league.jobs import pool, stopping
from tiltyard.league.jobs.context import cluster
from tiltyard.league.language_models.models import BaselineGame, Evaluator, PositionValue, Submission
from tiltyard.records.game import GameRecord
from tiltyard.work.analysing import PoolAnalyser

# Raise it with any change to how a score follows from evaluations. Running competitions are scored again.
SCORING_VERSION = 1
_PART_POSITIONS = 100
_MOST_PARTS = 128
_QUERY_POSITIONS = 500


class DatabaseCache:
    def read(self, engine: str, depth: int, fens: Collection[str]) -> dict[str, Evaluation]:
        wanted, found = list(fens), {}
        values = PositionValue.objects.filter(engine=engine, depth=depth)
        for start in range(0, len(wanted), _QUERY_POSITIONS):
            rows = values.filter(fen__in=wanted[start : start + _QUERY_POSITIONS])
            for fen, centipawns, mate, line in rows.values_list("fen", "centipawns", "mate", "line"):
                found[fen] = Evaluation(centipawns, mate, tuple(line.split()))
        return found

    def write(self, engine: str, depth: int, fen: str, evaluation: Evaluation) -> None:
        found = {
            "centipawns": evaluation.centipawns,
            "mate": evaluation.mate,
            "line": " ".join(evaluation.line),
        }
        value = PositionValue(engine=engine, depth=depth, fen=fen, **found)
        PositionValue.objects.bulk_create([value], ignore_conflicts=True)


def begin_analysis(submission: Submission, now: datetime) -> int:
    """Begins the pass that is due, and drops any earlier official score. Returns the number of parts."""
    submission.depth = submission.plan.depth
    positions = _positions(submission)
    cached = len(DatabaseCache().read(_engine(submission), submission.pass_depth, positions))
    Submission.objects.filter(pk=submission.pk).update(
        status=Submission.Status.ANALYSING,
        depth=submission.depth,
        scoring_version=SCORING_VERSION,
        analysis_began_at=now,
        positions=len(positions),
        positions_cached=cached,
        positions_done=cached,
        summary={},
        scored_at=None,
    )
    return min(_MOST_PARTS, (len(positions) - cached) // _PART_POSITIONS + 1)


def analyse_part(submission: Submission, part: int, parts: int) -> None:
    analyser = PoolAnalyser(pool(for_entrants=False), submission.pass_depth, cache=DatabaseCache())
    evaluator = Evaluator.objects.get_or_create(event=submission.event, defaults={"engine": analyser.engine})[
        0
    ]
    if evaluator.engine != analyser.engine:
        raise PlatformFault(
            f"This competition is analysed by {evaluator.engine}, and this machine has {analyser.engine}. "
            "Give every worker and node the same one. After an upgrade, choose “Score everything again”."
        )
    fens = [fen for fen in _positions(submission) if zlib.crc32(fen.encode()) % parts == part]
    # A cluster may have more cores than there are parts.
    width = max(1, (len(analyser.usual_cores()) - 1) // parts) if cluster() else 1
    analyser.analyse(fens, cores=[None] * width, stop=stopping)


def score_if_analysed(submission: Submission, now: datetime, go_deeper: Callable[[], None]) -> None:
    """`go_deeper` is called in the transaction that stores a provisional score."""
    engine, positions = _engine(submission), _positions(submission)
    # If the analysis was begun again meanwhile, this answer is out of date.
    unchanged = Submission.objects.filter(
        pk=submission.pk, status=Submission.Status.ANALYSING, analysis_began_at=submission.analysis_began_at
    )
    known = DatabaseCache().read(engine, submission.pass_depth, positions)
    unchanged.update(positions_done=len(known))
    if len(known) < len(positions):
        return
    games = {game: _assess(game, known) for game in submission.games.all()}
    summary = summarise(list(games.values()))
    figures = asdict(summary) | {"losses": summary.losses, "win_rate": summary.win_rate}
    if submission.is_on_provisional_pass:
        with transaction.atomic():
            if unchanged.update(provisional_summary=figures, analysis_began_at=None):
                go_deeper()
        return
    for game, assessed in games.items():
        game.acpl = assessed.acpl
    official = {"status": Submission.Status.SCORED, "engine": engine, "summary": figures, "scored_at": now}
    with transaction.atomic():
        if unchanged.update(**official, provisional_depth=0, provisional_summary={}):
            BaselineGame.objects.bulk_update(games, ["acpl"])


def assess(submission: Submission, games: Collection[BaselineGame]) -> list[GameAssessment]:
    """For a submission that is scored."""
    positions = {fen for game in games for fen in game.positions.split("\n")}
    known = DatabaseCache().read(submission.engine, submission.depth, positions)
    return [_assess(game, known) for game in games]


def _assess(game: BaselineGame, known: dict[str, Evaluation]) -> GameAssessment:
    evaluations = [known[fen] for fen in game.positions.split("\n")]
    return GameAssessment(GameRecord.model_validate_json(game.record), evaluations)


def _positions(submission: Submission) -> set[str]:
    return {fen for game in submission.games.values_list("positions", flat=True) for fen in game.split("\n")}


def _engine(submission: Submission) -> str:
    return Evaluator.objects.filter(event=submission.event_id).values_list("engine", flat=True).first() or ""
