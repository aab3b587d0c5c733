from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Router, Schema, Status

from tiltyard.league.api.auth import caller
from tiltyard.league.api.games import GameOut
from tiltyard.league.api.paging import DEFAULT_LIMIT, Limit
from tiltyard.league.events import practice
from tiltyard.league.events.api.schemas import Word
from tiltyard.league.events.pages.common import find_event
from tiltyard.league.events.registration import membership_of
from tiltyard.league.play.models import Game

router = Router(tags=["Taking part in a competition"])


class PracticeIn(Schema):
    opponent: Word = Field(description="The id of one of your opponents")


class WillingIn(Schema):
    willing: bool


class OpponentOut(Schema):
    id: str
    name: str


class PracticeOut(Schema):
    opponents: list[OpponentOut]
    left_today: int
    cannot_start: str | None
    willing: bool
    games: list[GameOut]


@router.get(
    "/competitions/{slug}/practice", response=PracticeOut, summary="Your practice games and opponents"
)
def overview(request: HttpRequest, slug: str, limit: Limit = DEFAULT_LIMIT) -> dict[str, Any]:
    team, now = membership_of(find_event(request, slug), caller(request)).registration, timezone.now()
    return {
        "opponents": practice.opponents_of(team),
        "left_today": practice.left_today(team, now),
        "cannot_start": practice.why_not_start(team, now),
        "willing": team.takes_practice,
        "games": list(practice.games_of(team).with_seats()[:limit]),
    }


@router.post("/competitions/{slug}/practice", response={201: GameOut}, summary="Start a practice game")
def start(request: HttpRequest, slug: str, body: PracticeIn) -> Status[Game]:
    return Status(
        201, practice.start(find_event(request, slug), caller(request), body.opponent, timezone.now())
    )


@router.put(
    "/competitions/{slug}/practice/willing",
    response={204: None},
    summary="Let other teams play yours, or not",
)
def set_willing(request: HttpRequest, slug: str, body: WillingIn) -> Status[None]:
    practice.set_willing(find_event(request, slug), caller(request), body.willing)
    return Status(204, None)
