from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, File, Router, Schema, Status, UploadedFile

from tiltyard.games import Colour
from tiltyard.league.api.agents import VersionOut
from tiltyard.league.api.auth import caller
from tiltyard.league.api.paging import Id
from tiltyard.league.events import judging, registration, submissions, trials
from tiltyard.league.events.api.schemas import EntrantOut, FlagOut, Text, Word
from tiltyard.league.events.models import Event, Flag, Registration
from tiltyard.league.events.pages.common import find_event
from tiltyard.league.events.placings import Placing, placing_of

router = Router(tags=["Taking part in a competition"])


class AcceptIn(Schema):
    rules_version: int = Field(description="The version of the rules that you accept")


class JoinIn(AcceptIn):
    team_name: Word = ""
    password: Word = ""


class InvitationIn(Schema):
    username: Word


class FlagIn(Schema):
    game: Id
    colour: Colour
    reason: Text


class InvitationOut(Schema):
    id: int
    team: str = Field(alias="registration.entrant.name")
    username: str = Field(alias="user.username")


class AllowanceOut(Schema):
    uploads_left: int
    uploads_per_day: int
    day_ends_at: datetime
    timezone: str


class UploadOut(AllowanceOut):
    id: int
    number: int
    status: str


class TrialOut(Schema):
    version: int = Field(alias="version.number")
    played: int
    total: int
    against: dict[str, float] = Field(alias="card.points", description="Points, by opponent")
    needs: list[str] = Field(description="What is still needed to pass")
    passed: bool | None = Field(alias="card.passed")
    games: list[int]

    @staticmethod
    def resolve_games(standing: trials.Standing) -> list[int]:
        return [each.game_id for each in standing.games if each.game_id]


class PlaceOut(Schema):
    entrant: EntrantOut | None
    cannot_join: str | None
    cannot_upload: str | None
    rules_accepted: int | None
    allowance: AllowanceOut | None
    uploads_close: datetime | None = Field(description="For your team")
    trial: TrialOut | None = Field(description="Of the gauntlet, before the lock")
    versions: list[VersionOut]
    invitations: list[InvitationOut]


@router.get("/competitions/{slug}/me", response=PlaceOut, summary="Your place in it, or why you cannot join")
def place(request: HttpRequest, slug: str) -> dict[str, Any]:
    event, user, now = find_event(request, slug), caller(request), timezone.now()
    membership = event.membership_of(user)
    team = membership.registration if membership and event.is_season else None
    return {
        "entrant": membership and placing_of(event, membership.registration),
        "cannot_join": registration.why_not_join(event, user, now),
        "cannot_upload": submissions.why_not_submit(event, user, now),
        "rules_accepted": membership and membership.rules_accepted,
        "allowance": team and _allowance(event, team, now),
        "uploads_close": team and team.uploads_close,
        "trial": team and trials.standing_of(team),
        "versions": list(team.entry.versions.order_by("-number")[:200]) if team else [],
        "invitations": list(registration.invitations_of(event, user)),
    }


@router.post("/competitions/{slug}/join", response={201: EntrantOut}, summary="Accept the rules, and join")
def join(request: HttpRequest, slug: str, body: JoinIn) -> Status[Placing]:
    joined = registration.join(find_event(request, slug), caller(request), timezone.now(), **body.dict())
    return Status(201, placing_of(find_event(request, slug), joined))


@router.post("/competitions/{slug}/accept", response={204: None}, summary="Accept amended rules")
def accept(request: HttpRequest, slug: str, body: AcceptIn) -> Status[None]:
    registration.accept_rules(find_event(request, slug), caller(request), body.rules_version, timezone.now())
    return Status(204, None)


@router.post("/competitions/{slug}/leave", response={204: None}, summary="Leave your team, or withdraw")
def leave(request: HttpRequest, slug: str) -> Status[None]:
    registration.leave(find_event(request, slug), caller(request), timezone.now())
    return Status(204, None)


@router.post("/competitions/{slug}/invitations", response={204: None}, summary="Invite someone to your team")
def invite(request: HttpRequest, slug: str, body: InvitationIn) -> Status[None]:
    registration.invite(find_event(request, slug), caller(request), body.username, timezone.now())
    return Status(204, None)


@router.post(
    "/competitions/{slug}/invitations/{int:id}/accept", response={204: None}, summary="Join that team"
)
def accept_invitation(request: HttpRequest, slug: str, id: Id, body: AcceptIn) -> Status[None]:
    user = caller(request)
    invitation = get_object_or_404(
        registration.invitations_of(find_event(request, slug), user), pk=id, user=user
    )
    registration.accept_invitation(invitation, body.rules_version, timezone.now())
    return Status(204, None)


@router.delete(
    "/competitions/{slug}/invitations/{int:id}", response={204: None}, summary="Decline it, or take it back"
)
def drop_invitation(request: HttpRequest, slug: str, id: Id) -> Status[None]:
    get_object_or_404(registration.invitations_of(find_event(request, slug), caller(request)), pk=id).delete()
    return Status(204, None)


@router.post("/competitions/{slug}/upload", response={202: UploadOut}, summary="Upload a zip for your team")
def upload(request: HttpRequest, slug: str, file: File[UploadedFile]) -> Status[dict[str, Any]]:
    event, now = find_event(request, slug), timezone.now()
    version = submissions.upload(event, caller(request), file, now)
    about = {"id": version.pk, "number": version.number, "status": version.status}
    return Status(202, about | _allowance(event, event.registrations.get(entry=version.entry_id), now))


@router.post("/competitions/{slug}/flag", response={201: FlagOut}, summary="Flag one side of a game")
def flag(request: HttpRequest, slug: str, body: FlagIn) -> Status[Flag]:
    event = find_event(request, slug)
    game = get_object_or_404(event.competition.games.kept(), pk=body.game)
    return Status(
        201, judging.raise_flag(event, caller(request), game, body.colour, body.reason, timezone.now())
    )


def _allowance(event: Event, team: Registration, now: datetime) -> dict[str, Any]:
    today = submissions.allowance(event, team, now)
    return asdict(today) | {"uploads_left": today.left, "uploads_per_day": today.limit}
