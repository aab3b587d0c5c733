"""Your own entries and versions."""

from datetime import datetime

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, File, Router, Schema, Status, UploadedFile
from pydantic import JsonValue

from tiltyard.league.api.auth import caller
from tiltyard.league.api.paging import DEFAULT_LIMIT, Id, Limit, Offset
from tiltyard.league.api.people import EntryOut
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.entering import why_not_play
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.entries.versions import upload_to_league

router = Router(tags=["Your agents"])


class OwnEntryOut(EntryOut):
    current_version: int | None = Field(alias="current_id", description="The id of the version that plays")
    cannot_play: str | None = Field(description="Why it may not start a game, if so")

    @staticmethod
    def resolve_cannot_play(entry: Entry) -> str | None:
        return why_not_play(entry)


class ProblemOut(Schema):
    text: str
    fix: str = ""


class VersionOut(Schema):
    id: int
    number: int
    game: str = Field(alias="entry.game_type")
    contract: str
    status: str = Field(
        description="pending, checking, passed, failed, or error when the site could not check it"
    )
    created_at: datetime
    checked_at: datetime | None


class CheckOut(VersionOut):
    progress: list[str]
    problems: list[ProblemOut]
    warnings: list[ProblemOut]
    measures: dict[str, JsonValue]
    log: str


@router.get("/agents", response=list[OwnEntryOut], summary="Your league entries")
def entries(request: HttpRequest) -> QuerySet[Entry]:
    return Entry.objects.in_league().owned_by(caller(request)).select_related("entrant__user").order_by("pk")


@router.post("/agents/{game}/upload", response={202: VersionOut}, summary="Upload a zip as a new version")
def upload(request: HttpRequest, game: str, file: File[UploadedFile]) -> Status[Version]:
    return Status(202, upload_to_league(caller(request), game, file))


@router.get("/agents/{game}/versions", response=list[VersionOut], summary="Your versions, newest first")
def versions(
    request: HttpRequest, game: str, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT
) -> QuerySet[Version]:
    own = (
        Entry.objects.in_league().owned_by(caller(request)).filter(game_type=catalogue.find_known(game).name)
    )
    return (
        Version.objects.filter(entry__in=own)
        .select_related("entry")
        .order_by("-number")[offset : offset + limit]
    )


@router.get("/versions/{int:id}", response=CheckOut, summary="A version, with its check's progress and log")
def version(request: HttpRequest, id: Id) -> Version:
    found = get_object_or_404(Version.objects.select_related("entry__entrant"), pk=id)
    if not found.entry.is_open_to(caller(request)):
        raise Http404
    return found
