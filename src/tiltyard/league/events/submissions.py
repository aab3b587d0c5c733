"""A season's uploads: who may, how many a day, and which version plays."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.files import File
from django.db.models import OuterRef, Q, Subquery

from tiltyard.competitions.times import day_around, format_moment
from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import versions
from tiltyard.league.entries.models import Version
from tiltyard.league.events.models import Event, Registration, Registrations
from tiltyard.league.events.registration import membership_of
from tiltyard.league.events.waking import changed


@dataclass(frozen=True)
class Allowance:
    used: int
    limit: int
    day_ends_at: datetime
    timezone: str

    @property
    def left(self) -> int:
        return max(self.limit - self.used, 0)


def allowance(event: Event, registration: Registration, now: datetime) -> Allowance:
    """An upload that fails its check counts. One that the platform could not check does not.

    What its members uploaded for another team counts too, or a new team would be a new allowance.
    """
    plan = event.plan
    began, ends = day_around(now, plan.zone)
    own = Q(entry=registration.entry_id) | Q(created_by__in=registration.memberships.values("user"))
    here = Version.objects.filter(entry__competition=event.competition_id)
    today = here.filter(own, created_at__gte=began, created_at__lt=ends)
    return Allowance(
        today.exclude(status=Version.Status.ERROR).count(), plan.entry.uploads_per_day, ends, plan.timezone
    )


def why_not_submit(event: Event, user: User, now: datetime) -> str | None:
    try:
        require_may_submit(event, user, now)
    except RefusedError as error:
        return str(error)
    return None


def require_may_submit(event: Event, user: User, now: datetime) -> Registration:
    """An early answer. `enforce` has the last word, when the version is made."""
    if not event.is_season:
        raise RefusedError(
            "This tournament plays your league agent as it was when you joined. It takes no uploads."
        )
    membership = membership_of(event, user)
    _require_room(event, membership.registration, now, already_counted=0)
    if membership.rules_accepted < event.rules_version:
        raise RefusedError(
            "The rules have changed since you accepted them. Accept them on the competition's page."
        )
    return membership.registration


def upload(event: Event, user: User, file: "File[Any]", now: datetime) -> Version:
    registration = require_may_submit(event, user, now)
    if not event.plan.entry.takes_files:
        raise RefusedError("This competition takes language models, not zips. Submit one on its page.")
    return versions.submit(registration.entry, file, by=user, now=now)


def enforce(version: Version) -> None:
    """Runs under the entry's lock as the version is made, so simultaneous uploads take turns."""
    if registration := _team_of(version):
        _require_room(registration.event, registration, version.created_at, already_counted=1)


def require_contract(version: Version) -> None:
    registration = _team_of(version) if not version.is_settled else None
    if registration and (
        why := registration.event.plan.entry.why_not_take(version.contract, version.language)
    ):
        raise RefusedError(f"This agent cannot enter the competition. {why} Its rules page describes them.")


def note_verdict(version: Version) -> None:
    if registration := _team_of(version):
        event = Event.objects.locked(registration.event_id)
        if event.is_live:
            choose_versions(event, event.registrations.filter(pk=registration.pk))
            changed(event)


def choose_versions(event: Event, teams: Registrations) -> None:
    """For each, the newest that passed, and did so by its lock."""
    _choose(teams.filter(deadline=None), event.plan.entry.lock)
    for team in teams.exclude(deadline=None):
        _choose(teams.filter(pk=team.pk), team.lock)


def _choose(teams: Registrations, lock: datetime | None) -> None:
    passed = Version.objects.filter(entry=OuterRef("entry"), status=Version.Status.PASSED, pruned_at=None)
    if lock:
        passed = passed.filter(checked_at__lte=lock)
    teams.filter(pinned=False).update(version=Subquery(passed.order_by("-number").values("pk")[:1]))


def _team_of(version: Version) -> Registration | None:
    teams = Registration.objects.entrants().filter(entry=version.entry_id)
    return teams.filter(event__competition=version.entry.competition_id).first()


def _require_room(event: Event, registration: Registration, now: datetime, *, already_counted: int) -> None:
    plan = event.plan
    if not registration.is_active:
        raise RefusedError(f"{registration} is {registration.status}. {registration.reason}")
    if (closes := registration.uploads_close) and now >= closes:
        raise RefusedError(f"Uploads closed on {format_moment(closes, plan.zone)}.")
    if not event.is_live:
        raise RefusedError("This competition is over.")
    today = allowance(event, registration, now)
    if today.used - already_counted >= today.limit:
        raise RefusedError(
            f"Your team has made its {today.limit} uploads for today. "
            f"The next day begins on {format_moment(today.day_ends_at, plan.zone)}."
        )
