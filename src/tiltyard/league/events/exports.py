"""A competition's results as files. The pages and the API give the same ones."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.utils.http import content_disposition_header

from tiltyard.competitions import export
from tiltyard.competitions.stages import PlayingStage, PointsStage
from tiltyard.competitions.standings import Line
from tiltyard.competitions.state import Progress
from tiltyard.faults import InputError
from tiltyard.league.accounts.limits import spend_for_request
from tiltyard.league.events import pgn
from tiltyard.league.events.models import Event, Stage
from tiltyard.league.events.plugins import runner_of
from tiltyard.league.events.snapshots import snapshot
from tiltyard.league.watch import exports

_PER_MINUTE = 30


def formats_of(stage: Stage) -> list[str]:
    games = ["jsonl" if stage.event.plan.played.is_plugin else "pgn"] * isinstance(stage.plan, PlayingStage)
    return [*games, "csv", "json", *(["trf"] if isinstance(stage.plan, PointsStage) else [])]


def respond(request: HttpRequest, stage: Stage, extension: str) -> HttpResponseBase:
    if extension not in formats_of(stage):
        raise InputError(f"This stage can be exported as {', '.join(formats_of(stage))}.")
    event = stage.event
    name = f"{event.slug}-{stage.number}"
    if extension == "pgn":
        return pgn.respond(request, stage, name)
    if extension == "jsonl":
        counted = event.fixtures.filter(
            pairing__round__stage=stage, progress=Progress.DONE, game__isnull=False
        )
        return exports.respond(
            request, list(counted.order_by("pk").values_list("game", flat=True)), name, extension
        )
    spend_for_request(request, "downloads of standings", _PER_MINUTE, 60)
    headers = {"Content-Disposition": str(content_disposition_header(True, f"{name}.{extension}"))}
    seen, runner = snapshot(event), runner_of(stage)
    lines = lines_of(stage)
    if extension == "json":
        about = {
            "format": 1,
            "name": seen.plan.name,
            "phase": event.phase,
            "provisional": event.phase != Event.Phase.CONFIRMED,
        }
        described = export.describe_stage(seen.plan, seen.state, stage.index, lines) | {
            "table": own_table(stage)
        }
        return JsonResponse(about | {"stages": [described]}, headers=headers)
    if extension == "trf":
        text = export.to_trf(seen.plan, seen.state, stage.index, lines)
        return HttpResponse(text, "text/plain; charset=utf-8", headers=headers)
    table = runner.table(stage) if runner else export.standings_table(stage.plan, lines)
    return HttpResponse(export.to_csv(*table), "text/csv; charset=utf-8", headers=headers)


def lines_of(stage: Stage) -> list[Line]:
    """Of a stage that another app runs, those who went on, with their ranks on its leaderboard."""
    lines = snapshot(stage.event).lines(stage.index)
    if (runner := runner_of(stage)) is None:
        return lines
    ranks = runner.ranks(stage)
    ranked = [replace(line, rank=ranks.get(line.competitor.id)) for line in lines]
    return sorted(ranked, key=lambda line: (line.rank is None, line.rank))


def own_table(stage: Stage) -> list[dict[str, Any]] | None:
    """The leaderboard of a stage that another app runs."""
    if (runner := runner_of(stage)) is None:
        return None
    headers, rows = runner.table(stage)
    return [dict(zip(headers, row, strict=True)) for row in rows]
