"""A row for each person, for whoever must hand in marks."""

from collections import UserString
from dataclasses import astuple, dataclass, replace
from datetime import datetime

from django.db.models import Max
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from tiltyard.competitions.export import to_csv
from tiltyard.competitions.stages import Gauntlet, PlayingStage
from tiltyard.competitions.standings import Line
from tiltyard.faults import InputError
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Version
from tiltyard.league.events import deadlines, roster
from tiltyard.league.events.exports import lines_of
from tiltyard.league.events.models import Event, Registration
from tiltyard.league.events.snapshots import snapshot

HEADERS = (
    "id",
    "name",
    "email",
    "team",
    "version",
    "submitted",
    "score",
    "pass",
    "rank",
    "out_of",
    "status",
    "username",
)


@dataclass(frozen=True)
class Grade:
    """In the order of HEADERS."""

    roster_id: str = ""
    name: str = ""
    email: str = ""
    team: str = ""
    version: int | None = None
    submitted: str = ""
    # Points, or on a ladder the rating.
    score: float | None = None
    passed: str = ""
    rank: int | None = None
    out_of: int | None = None
    status: str = "not joined"
    username: str = ""


def graded_stage(event: Event, number: int | None = None) -> int:
    """Its index. Unless one is asked for: the last gauntlet, or else the latest stage."""
    stages = event.plan.stages
    if number is not None:
        if not 1 <= number <= len(stages):
            raise InputError(f"Choose a stage from 1 to {len(stages)}.")
        return number - 1
    gauntlets = [index for index, stage in enumerate(stages) if isinstance(stage, Gauntlet)]
    return gauntlets[-1] if gauntlets else max(event.stages.count() - 1, 0)


def grades_of(event: Event, index: int, now: datetime) -> list[Grade]:
    """The roster in its order, and then whoever joined without being on it."""
    marker = _Marker(event, index, now)
    members = _teams_by_person(event)
    teams = {
        team.pk: marker.of_team(team) for team in event.registrations.entrants().select_related("entrant")
    }
    grades, listed = [], set()
    for claim in roster.claims(event):
        grade = teams[members[claim.user]] if claim.user in members else marker.of_absentee()
        row, username = claim.row, claim.user.username if claim.user else ""
        grades.append(
            replace(grade, roster_id=row.roster_id, name=row.name, email=row.email, username=username)
        )
        listed.add(claim.user)
    return grades + [
        replace(teams[team_id], name=user.username, email=user.email, username=user.username)
        for user, team_id in members.items()
        if user not in listed
    ]


def as_download(event: Event, grades: list[Grade], *, for_excel: bool) -> HttpResponse:
    """Excel drops the zeros of any number that it opens, unless that is written as a formula for text."""
    rows = [
        (UserString(f'="{first}"') if for_excel and first.isascii() and first.isdigit() else first, *rest)
        for first, *rest in map(astuple, grades)
    ]
    disposition = str(content_disposition_header(True, f"{event.slug}-grades.csv"))
    headers = {"Content-Disposition": disposition, "Cache-Control": "private, no-store"}
    return HttpResponse(to_csv(HEADERS, rows), "text/csv; charset=utf-8", headers=headers)


def _teams_by_person(event: Event) -> dict[User, int]:
    """Whoever has withdrawn their team has no membership, but still has its results."""
    members = {
        each.user: each.registration_id for each in event.memberships.select_related("user").order_by("pk")
    }
    left = event.registrations.entrants().listed().filter(memberships=None)
    for team in left.prefetch_related("entrant__members").order_by("-joined_at"):
        for user in team.entrant.members.all():
            members.setdefault(user, team.pk)
    return members


def _not_checked_in_time(event: Event, now: datetime) -> set[int]:
    """The teams with an upload that would be playing, had the site checked it before their lock."""
    if event.plan.plays_best_version:
        return set()
    uploads = Version.objects.filter(entry__competition=event.competition_id).exclude(
        status=Version.Status.FAILED
    )
    newest = dict(uploads.values_list("entry").annotate(Max("number")))
    teams = event.registrations.active().select_related("version").defer("version__log")
    return {
        team.pk
        for team in teams
        if team.lock
        and team.lock <= now
        and newest.get(team.entry_id, 0) > (team.version.number if team.version else 0)
    }


class _Marker:
    def __init__(self, event: Event, index: int, now: datetime) -> None:
        self._event, self._rules = event, event.plan.stages[index]
        self._stage = event.stages.filter(index=index).first()
        self._awaited = deadlines.awaited(event, now)
        self._lines = {line.competitor.id: line for line in lines_of(self._stage)} if self._stage else {}
        self._version_ids: dict[int, int | None] = dict(event.registrations.values_list("pk", "version"))
        if self._stage and index == 0 and isinstance(self._rules, Gauntlet) and not event.plan.entry.lock:
            # Uploads go on, but whatever came after the start counts for nothing.
            self._version_ids = {pk: self._version_ids[pk] for pk in self._lines}
        for stage in snapshot(event).state.stages[index : index + 1]:
            for pairing in (pairing for each in stage.rounds for pairing in each.pairings):
                self._version_ids |= pairing.versions
        used = Version.objects.filter(pk__in=set(filter(None, self._version_ids.values())))
        self._versions = {version.pk: version for version in used.only("number", "created_at")}
        self._unchecked = _not_checked_in_time(event, now)

    def of_absentee(self) -> Grade:
        """Nobody has failed before the stage has begun."""
        rules = self._rules
        if not (self._stage and isinstance(rules, Gauntlet)):
            return Grade()
        return Grade(
            score=0, passed="" if rules.pass_mark is None else "no", out_of=rules.games * len(rules.opponents)
        )

    def of_team(self, team: Registration) -> Grade:
        line, is_awaited = self._lines.get(team.pk), team.pk in self._awaited
        grade = self._of_line(line) if line else Grade() if is_awaited else self.of_absentee()
        if version := self._versions.get(self._version_ids.get(team.pk) or 0):
            submitted = version.created_at.astimezone(self._event.plan.zone).isoformat(timespec="seconds")
            grade = replace(grade, version=version.number, submitted=submitted)
        if team.pk in self._unchecked and grade.passed == "no" and not self._event.is_final:
            grade = replace(grade, passed="")
        return replace(grade, team=str(team), status=self._status(team, line, is_awaited))

    def _of_line(self, line: Line) -> Grade:
        if not isinstance(self._rules, PlayingStage):
            return Grade(rank=line.rank)
        score = round(line.rating.rating.value) if line.rating else line.points
        passed = {True: "yes", False: "no", None: ""}[line.card.passed if line.card else None]
        score = int(score) if score == int(score) else score
        return replace(self.of_absentee(), score=score, passed=passed, rank=line.rank)

    def _status(self, team: Registration, line: Line | None, is_awaited: bool) -> str:
        if not team.is_active:
            return team.status
        if self._event.phase == Event.Phase.CANCELLED:
            return "cancelled"
        if line is None and is_awaited:
            return "later deadline"
        if team.pk in self._unchecked:
            return "not checked in time"
        if self._version_ids.get(team.pk) is None:
            return "no version"
        if self._stage is None or line is None:
            return "did not go on" if self._stage else "not played yet"
        is_over = line.card and sum(line.card.played.values()) == self.of_absentee().out_of
        if not (is_over or self._stage.finished_at):
            return "playing"
        return "final" if self._event.phase == Event.Phase.CONFIRMED else "provisional"
