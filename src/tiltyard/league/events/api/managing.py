from datetime import datetime
from typing import Annotated, Any, Literal

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Router, Schema, Status
from pydantic import AwareDatetime

from tiltyard.competitions.forecast import Forecast
from tiltyard.competitions.loading import FILE_LIMIT, preset_names, preset_text
from tiltyard.games import Result
from tiltyard.league.api.auth import caller, optional
from tiltyard.league.api.paging import DEFAULT_LIMIT, Id, Limit, Offset
from tiltyard.league.events import arbitrating, evidence, grades, judging, organising, rehearsing, roles
from tiltyard.league.events.api.schemas import CompetitionDetailOut, FlagOut, Number, Text, Word
from tiltyard.league.events.models import Event, Flag, Rehearsal
from tiltyard.league.events.pages.common import find_event, find_own_event

router = Router(tags=["Organising and judging a competition"])
DONE: Status[None] = Status(204, None)
_NO_BODY = {204: None}


class FileIn(Schema):
    text: str = Field(max_length=FILE_LIMIT, description="The competition file, as TOML")


class CheckIn(FileIn):
    entrants: Annotated[int, Field(ge=2, le=100_000)] | None = None


class CreateIn(FileIn):
    slug: Word
    password: Word = ""


class AmendIn(FileIn):
    note: Text | None = None
    base: Word | None = Field(None, description="The `file_digest` that you read. Refused if it has changed")


class ReasonIn(Schema):
    reason: Text


class AnnouncementIn(Schema):
    text: Text


class PasswordIn(Schema):
    password: Word


class StatusIn(ReasonIn):
    action: Literal["withdraw", "disqualify", "reinstate"]


class DeadlineIn(Schema):
    deadline: AwareDatetime | None = Field(description="When its uploads close. None for the usual time")


class ResultIn(ReasonIn):
    result: Result = Field(description="* makes it void")


class VerdictIn(Schema):
    verdict: Literal["cleared", "disqualified"]
    finding: Text


class ForecastOut(Schema):
    games: int
    lines: list[str]
    warnings: list[str]


class RehearsalOut(Schema):
    finished_at: datetime | None
    file_digest: str
    games: int
    problems: list[str] = Field(description="What would go wrong")
    notes: list[str]
    stages: list[dict[str, Any]] = Field(description="The standings of each: its title, headers and rows")


class EvidenceOut(Schema):
    packages: list[str] | None
    files: dict[str, list[str]] = Field(description="By part: source, data, packages")


class ExhibitOut(Schema):
    text: str | None = Field(description="The first 512 KB. None if it is not text")


@router.get("/competitions/presets", response=dict[str, str], auth=optional, summary="The presets, as TOML")
def presets(request: HttpRequest) -> dict[str, str]:
    return {name: preset_text(name) for name in preset_names()}


@router.post(
    "/competitions/check", response=ForecastOut, summary="Check a file, and forecast its games and time"
)
def check(request: HttpRequest, body: CheckIn) -> Forecast:
    organising.require_organiser(caller(request))
    now = timezone.now()
    return organising.forecast_for(organising.check_file(body.text, now), now, body.entrants)


@router.post("/competitions/new", response={201: CompetitionDetailOut}, summary="Create a competition")
def create(request: HttpRequest, body: CreateIn) -> Status[Event]:
    made = organising.create_event(
        caller(request), body.slug, body.text, timezone.now(), password=body.password
    )
    return Status(201, made)


@router.post("/competitions/{slug}/amend", response=_NO_BODY, summary="Amend its file, and announce that")
def amend(request: HttpRequest, slug: str, body: AmendIn) -> Status[None]:
    organising.amend(
        find_event(request, slug), caller(request), body.text, body.note or "", timezone.now(), base=body.base
    )
    return DONE


@router.post("/competitions/{slug}/announce", response=_NO_BODY, summary="Make an announcement")
def announce(request: HttpRequest, slug: str, body: AnnouncementIn) -> Status[None]:
    organising.announce(find_event(request, slug), caller(request), body.text, timezone.now())
    return DONE


@router.put(
    "/competitions/{slug}/password", response=_NO_BODY, summary="Set the join password; empty removes it"
)
def password(request: HttpRequest, slug: str, body: PasswordIn) -> Status[None]:
    organising.set_password(find_event(request, slug), caller(request), body.password, timezone.now())
    return DONE


def _add_routes(name: str, role: roles.Role) -> None:
    path = f"/competitions/{{slug}}/{role.plural}/{{username}}"

    def add(request: HttpRequest, slug: str, username: Word) -> Status[None]:
        roles.set_role(find_event(request, slug), caller(request), name, username, True, timezone.now())
        return DONE

    def remove(request: HttpRequest, slug: str, username: Word) -> Status[None]:
        roles.set_role(find_event(request, slug), caller(request), name, username, False, timezone.now())
        return DONE

    for route, view in ((router.put, add), (router.delete, remove)):
        summary = f"{view.__name__.capitalize()} someone who is {role.holder}"
        view.__name__ += f"_{name}"
        route(path, response=_NO_BODY, summary=summary)(view)


for _name, _role in roles.ROLES.items():
    _add_routes(_name, _role)


@router.post("/competitions/{slug}/pause", response=_NO_BODY, summary="Start no further games")
def pause(request: HttpRequest, slug: str) -> Status[None]:
    organising.pause(find_event(request, slug), caller(request), timezone.now())
    return DONE


@router.post("/competitions/{slug}/resume", response=_NO_BODY, summary="Go on after a pause")
def resume(request: HttpRequest, slug: str) -> Status[None]:
    organising.resume(find_event(request, slug), caller(request), timezone.now())
    return DONE


@router.post("/competitions/{slug}/confirm", response=_NO_BODY, summary="Make the results final")
def confirm(request: HttpRequest, slug: str) -> Status[None]:
    organising.confirm(find_event(request, slug), caller(request), timezone.now())
    return DONE


@router.post("/competitions/{slug}/cancel", response=_NO_BODY, summary="Cancel it for good")
def cancel(request: HttpRequest, slug: str, body: ReasonIn) -> Status[None]:
    organising.cancel(find_event(request, slug), caller(request), body.reason, timezone.now())
    return DONE


@router.post(
    "/competitions/{slug}/entrants/{int:id}", response=_NO_BODY, summary="Withdraw, disqualify or reinstate"
)
def change_status(request: HttpRequest, slug: str, id: Id, body: StatusIn) -> Status[None]:
    event = find_event(request, slug)
    found = get_object_or_404(event.registrations.entrants(), pk=id)
    organising.STATUS_CHANGES[body.action](event, caller(request), found, body.reason, timezone.now())
    return DONE


@router.put(
    "/competitions/{slug}/entrants/{int:id}/deadline", response=_NO_BODY, summary="Give a team longer"
)
def deadline(request: HttpRequest, slug: str, id: Id, body: DeadlineIn) -> Status[None]:
    event = find_own_event(request, slug)
    team = get_object_or_404(event.registrations.entrants(), pk=id)
    organising.set_deadline(event, caller(request), team, body.deadline, timezone.now())
    return DONE


@router.get(
    "/competitions/{slug}/grades.csv", summary="A row for each person, with their score, pass and rank"
)
def download_grades(
    request: HttpRequest, slug: str, stage: Number | None = None, excel: bool = False
) -> HttpResponse:
    event = find_own_event(request, slug)
    rows = grades.grades_of(event, grades.graded_stage(event, stage), timezone.now())
    return grades.as_download(event, rows, for_excel=excel)


@router.post(
    "/competitions/{slug}/fixtures/{int:id}/result", response=_NO_BODY, summary="Score or correct a game"
)
def score(request: HttpRequest, slug: str, id: Id, body: ResultIn) -> Status[None]:
    event = find_event(request, slug)
    fixture = get_object_or_404(event.fixtures.all(), pk=id)
    arbitrating.score(event, caller(request), fixture, body.result, body.reason, timezone.now())
    return DONE


@router.post(
    "/competitions/{slug}/fixtures/{int:id}/replay", response=_NO_BODY, summary="Have a game played again"
)
def replay(request: HttpRequest, slug: str, id: Id, body: ReasonIn) -> Status[None]:
    event = find_event(request, slug)
    fixture = get_object_or_404(event.fixtures.all(), pk=id)
    arbitrating.replay(event, caller(request), fixture, body.reason, timezone.now())
    return DONE


@router.post("/competitions/{slug}/rehearsal", response={202: RehearsalOut}, summary="Rehearse it")
def rehearse(request: HttpRequest, slug: str) -> Status[Rehearsal]:
    return Status(202, rehearsing.request(find_own_event(request, slug), caller(request), timezone.now()))


@router.get("/competitions/{slug}/rehearsal", response=RehearsalOut, summary="Its latest rehearsal")
def rehearsal(request: HttpRequest, slug: str) -> Rehearsal:
    return get_object_or_404(Rehearsal, event=find_own_event(request, slug))


@router.get("/competitions/{slug}/flags", response=list[FlagOut], summary="Flagged games, newest first")
def flags(
    request: HttpRequest, slug: str, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT
) -> QuerySet[Flag]:
    return judging.flags_for(find_event(request, slug), caller(request))[offset : offset + limit]


@router.get(
    "/competitions/{slug}/flags/{int:id}/files", response=EvidenceOut, summary="A flagged version's files"
)
def files(request: HttpRequest, slug: str, id: Id) -> dict[str, Any]:
    flag = _readable(request, slug, id)
    parts = evidence.archives(flag).items()
    names = {part: [each.name for each in evidence.list_files(archive)] for part, archive in parts}
    return {"packages": flag.packages, "files": names}


@router.get("/competitions/{slug}/flags/{int:id}/file", response=ExhibitOut, summary="One of those files")
def file(request: HttpRequest, slug: str, id: Id, name: str, part: str = "source") -> dict[str, str | None]:
    try:
        return {"text": evidence.read_file(evidence.archives(_readable(request, slug, id))[part], name)}
    except KeyError:
        raise Http404 from None


@router.post("/competitions/{slug}/flags/{int:id}/verdict", response=_NO_BODY, summary="Clear or disqualify")
def decide(request: HttpRequest, slug: str, id: Id, body: VerdictIn) -> Status[None]:
    flag = get_object_or_404(judging.flags_for(find_event(request, slug), caller(request)), pk=id)
    judging.decide(flag, caller(request), Flag.Verdict(body.verdict), body.finding, timezone.now())
    return DONE


def _readable(request: HttpRequest, slug: str, pk: int) -> Flag:
    judge = caller(request)
    flag = get_object_or_404(judging.flags_for(find_event(request, slug), judge), pk=pk)
    if not judging.may_read(judge, flag.version):
        raise PermissionDenied("This flag is no longer before a judge, so its files are closed again.")
    judging.note_reading(flag, judge, timezone.now())
    return flag
