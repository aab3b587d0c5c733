from datetime import datetime
from typing import Any, Literal

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from ninja import Field, Router, Schema

from tiltyard.competitions import export
from tiltyard.league.api.auth import optional
from tiltyard.league.api.paging import DEFAULT_LIMIT, Limit, Offset
from tiltyard.league.events import audit, exports, kits
from tiltyard.league.events.api.schemas import CompetitionDetailOut, CompetitionOut, EntrantOut, Number
from tiltyard.league.events.models import AuditEntry, Event, RulesVersion
from tiltyard.league.events.pages.common import find_event, find_stage
from tiltyard.league.events.placings import Placing, placings
from tiltyard.league.events.snapshots import snapshot

router = Router(tags=["Competitions"], auth=optional)


class RulesOut(Schema):
    number: int
    created_at: datetime
    changes: list[str]
    file: dict[str, Any] = Field(alias="values")


class LogOut(Schema):
    at: datetime
    who: str
    action: str
    detail: str


class LineOut(Schema):
    entrant: int
    name: str
    status: str
    rank: int | None
    points: float
    games: int
    tiebreaks: dict[str, float]
    working: dict[str, list[str]] = Field(description="How each tie-break arose")
    rating: float | None
    margin: float | None = Field(description="Half the width of the rating's 95% interval")
    reached: str | None
    share: float | None = Field(description="Of all the points in a gauntlet")
    against: dict[str, float] | None = Field(description="A gauntlet's points, by opponent")
    passed: bool | None


class StageOut(Schema):
    name: str
    format: str
    finished: bool
    note: str
    rounds: int
    standings: list[LineOut]
    table: list[dict[str, Any]] | None = Field(description="An evaluation stage's leaderboard")


class FixtureOut(Schema):
    id: int
    white: int
    black: int
    white_version: int | None
    black_version: int | None
    opening: str | None
    armageddon: bool
    progress: str = Field(description="waiting, playing, postponed or done")
    result: str | None = Field(description="* is void")
    forfeit: bool
    game: int | None


class PairingOut(Schema):
    first: int
    second: int | None = Field(description="None for a bye")
    fixtures: list[FixtureOut]


@router.get("/competitions", response=list[CompetitionOut], summary="Competitions, newest first")
def competitions(request: HttpRequest, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT) -> QuerySet[Event]:
    events = Event.objects.visible_to(request.user).select_related("competition")
    return events.order_by("-pk")[offset : offset + limit]


@router.get(
    "/competitions/{slug}", response=CompetitionDetailOut, summary="One competition, with its rule set"
)
def competition(request: HttpRequest, slug: str) -> Event:
    return find_event(request, slug)


@router.get(
    "/competitions/{slug}/rules", response=list[RulesOut], summary="Its rules' versions, newest first"
)
def rules(request: HttpRequest, slug: str, offset: Offset = 0, limit: Limit = 10) -> QuerySet[RulesVersion]:
    return find_event(request, slug).rules_versions.order_by("-number")[offset : offset + limit]


@router.get(
    "/competitions/{slug}/entrants", response=list[EntrantOut], summary="Its entrants, anchors included"
)
def entrants(
    request: HttpRequest, slug: str, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT
) -> list[Placing]:
    event = find_event(request, slug)
    rows = event.registrations.listed().select_related("entrant", "version").order_by("pk")
    return placings(event, rows.prefetch_related("memberships__user")[offset : offset + limit])


@router.get("/competitions/{slug}/log", response=list[LogOut], summary="Its audit log, newest first")
def log(
    request: HttpRequest, slug: str, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT
) -> QuerySet[AuditEntry]:
    return audit.visible_to(find_event(request, slug), request.user)[offset : offset + limit]


@router.get("/competitions/{slug}/stages/{int:stage}", response=StageOut, summary="A stage's standings")
def standings(request: HttpRequest, slug: str, stage: Number) -> dict[str, Any]:
    found = find_stage(request, slug, stage)
    seen = snapshot(found.event)
    return {
        "name": str(found),
        "format": found.plan.format,
        "finished": found.finished_at is not None,
        "note": found.note,
        "rounds": len(seen.state.stages[found.index].rounds),
        "standings": [export.describe_line(line) for line in exports.lines_of(found)],
        "table": exports.own_table(found),
    }


@router.get(
    "/competitions/{slug}/stages/{int:stage}/rounds/{int:number}",
    response=list[PairingOut],
    summary="A round's pairings and results, in board order",
)
def round_pairings(request: HttpRequest, slug: str, stage: Number, number: Number) -> list[dict[str, Any]]:
    found = find_stage(request, slug, stage)
    state = snapshot(found.event).state
    rounds = state.stages[found.index].rounds
    if number > len(rounds):
        raise Http404
    return [
        export.describe_pairing(pairing, state.version_numbers) for pairing in rounds[number - 1].pairings
    ]


@router.get(
    "/competitions/{slug}/stages/{int:stage}/export.{extension}", summary="A stage as PGN, CSV, JSON or TRF"
)
def download(
    request: HttpRequest, slug: str, stage: Number, extension: Literal["pgn", "jsonl", "csv", "json", "trf"]
) -> HttpResponseBase:
    return exports.respond(request, find_stage(request, slug, stage), extension)


@router.get("/competitions/{slug}/kits/{language}.zip", summary="A starter kit")
def kit(request: HttpRequest, slug: str, language: str) -> HttpResponseBase:
    return kits.respond(request, find_event(request, slug), language)
