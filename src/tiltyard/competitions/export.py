"""Standings and results as CSV, JSON and TRF."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Gauntlet, Knockout, Ladder, PointsStage, Stage, Swiss
from tiltyard.competitions.standings import Line, crosstable
from tiltyard.competitions.state import Fixture, Pairing, State
from tiltyard.faults import InputError
from tiltyard.scoring.trf import format_trf

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def standings_table(stage: Stage, lines: Sequence[Line]) -> tuple[list[str], list[list[Any]]]:
    """Headers, and a row of plain values for each line."""
    headers = ["Rank", "Name", "Points", "Games"]
    if isinstance(stage, PointsStage):
        headers += stage.tiebreaks
    headers += ["Rating", "Margin"] if isinstance(stage, Ladder) else []
    headers += ["Reached"] if isinstance(stage, Knockout) else []
    if isinstance(stage, Gauntlet):
        headers += [*(f"vs {name}" for name in stage.opponents), *["Passed"] * (stage.pass_mark is not None)]
    rows = []
    for line in lines:
        row: list[Any] = [line.rank, line.competitor.name, line.points, line.games]
        row += [score.value for score in line.tiebreaks.values()]
        row += [round(line.rating.rating.value), round(line.rating.rating.margin)] if line.rating else []
        row += [line.reached] if line.reached else []
        if line.card:
            row += line.card.points.values()
            row += [] if line.card.passed is None else ["yes" if line.card.passed else "no"]
        rows.append([*row, *[None] * (len(headers) - len(row)), line.competitor.status.value])
    return [*headers, "Status"], rows


def to_csv(headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A spreadsheet reads no cell as a formula, and the byte order mark tells it that this is UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            f"'{cell}" if isinstance(cell, str) and cell.lstrip(" ").startswith(_FORMULA_STARTS) else cell
            for cell in row
        ]
        for row in (headers, *rows)
    )
    return "\ufeff" + text.getvalue()


def to_trf(plan: Plan, state: State, index: int, lines: Sequence[Line]) -> str:
    stage = plan.stages[index]
    if not isinstance(stage, PointsStage):
        raise InputError("TRF holds only a Swiss or a round robin. Export this stage as CSV, JSON or PGN.")
    ranks = {line.competitor.id: line.rank for line in lines}
    return format_trf(
        crosstable(stage, state, index),
        f"{plan.name}: {stage.title}",
        {number: ranks[each] for number, each in enumerate(state.stages[index].seeds, 1)},
        "Individual: Swiss-System" if isinstance(stage, Swiss) else "Individual: Round Robin",
    )


def describe_stage(plan: Plan, state: State, index: int, lines: Sequence[Line]) -> dict[str, Any]:
    stage = state.stages[index]
    return {
        "number": index + 1,
        "name": plan.stages[index].title,
        "format": plan.stages[index].format,
        "finished": stage.finished,
        "note": stage.note,
        "standings": [describe_line(line) for line in lines],
        "rounds": [
            {
                "number": each.number,
                "pairings": [describe_pairing(pairing, state.version_numbers) for pairing in each.pairings],
            }
            for each in stage.rounds
        ],
    }


def describe_line(line: Line) -> dict[str, Any]:
    return {
        "entrant": line.competitor.id,
        "name": line.competitor.name,
        "status": line.competitor.status.value,
        "rank": line.rank,
        "points": line.points,
        "games": line.games,
        "tiebreaks": {tiebreak.value: score.value for tiebreak, score in line.tiebreaks.items()},
        "working": {tiebreak.value: list(score.working) for tiebreak, score in line.tiebreaks.items()},
        "rating": line.rating and round(line.rating.rating.value, 1),
        "margin": line.rating and round(line.rating.rating.margin, 1),
        "reached": line.reached or None,
        "share": line.card and line.card.share,
        "against": line.card and line.card.points,
        "passed": line.card and line.card.passed,
    }


def describe_pairing(
    pairing: Pairing, version_numbers: Mapping[int | None, int] | None = None
) -> dict[str, Any]:
    versions = {each: (version_numbers or {}).get(version) for each, version in pairing.versions.items()}
    return {
        "first": pairing.first,
        "second": pairing.second,
        "fixtures": [_describe_fixture(fixture, versions) for fixture in pairing.fixtures],
    }


def _describe_fixture(fixture: Fixture, versions: Mapping[int, int | None]) -> dict[str, Any]:
    return {
        "id": fixture.id,
        "white": fixture.white,
        "black": fixture.black,
        "white_version": versions.get(fixture.white),
        "black_version": versions.get(fixture.black),
        "opening": fixture.opening,
        "armageddon": fixture.armageddon,
        "progress": fixture.progress.value,
        "result": fixture.result.value if fixture.is_done else None,
        "forfeit": fixture.forfeit,
        "game": fixture.game,
    }
