"""What organisers do to a competition. Each act is in its audit log."""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.contrib.auth.hashers import make_password
from django.core.exceptions import PermissionDenied
from django.db import IntegrityError, transaction
from django.db.models import Count, Max

from tiltyard.competitions import amending
from tiltyard.competitions.forecast import Forecast, forecast, games_at_once
from tiltyard.competitions.loading import parse_plan
from tiltyard.competitions.model import Plan
from tiltyard.competitions.soundness import obstacles
from tiltyard.competitions.state import Status
from tiltyard.competitions.times import format_moment
from tiltyard.faults import InputError, RefusedError
from tiltyard.games import Game
from tiltyard.league.accounts.models import User
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.models import LEAGUE_SLUG, Competition
from tiltyard.league.events import audit, deadlines, fixtures, reinstating
from tiltyard.league.events.leaving import set_status
from tiltyard.league.events.models import Event, Flag, Registration
from tiltyard.league.events.plugins import stages_submitted_to
from tiltyard.league.events.submissions import choose_versions
from tiltyard.league.events.waking import changed
from tiltyard.league.jobs.models import Worker

SOURCE = "The competition file"
_SLUG = re.compile(r"[a-z0-9][a-z0-9-]{0,59}")
_TAKEN_SLUGS = (LEAGUE_SLUG, "new", "presets", "check")
# The field that a forecast assumes when the file sets no capacity.
_USUAL_ENTRANTS = 32
_LONGEST_EXTENSION = timedelta(days=366)
_PAST = timedelta(minutes=10)


def require_organiser(actor: User, event: Event | None = None) -> None:
    """With no event, only the site's own organisers will do."""
    if not (event.is_organised_by(actor) if event else actor.is_authenticated and actor.is_organiser):
        raise PermissionDenied("Only organisers can do that.")


@contextmanager
def acting(event: Event, actor: User, *, even_when_final: bool = False) -> Iterator[Event]:
    """One organiser's act: yields the event, locked and fresh, and wakes the director afterwards."""
    require_organiser(actor, event)
    with transaction.atomic():
        held = Event.objects.locked(event.pk)
        if held.is_final and not even_when_final:
            raise RefusedError(f"This competition is {held.phase}, so it can no longer be changed.")
        yield held
        changed(held)


def read_file(text: str, now: datetime, event: Event | None = None) -> Plan:
    """What it says, whether or not it is too late for that."""
    known = obstacles(event.plan) if event else ()

    def find_game(name: str) -> Game:
        is_its_own = event and name.strip().lower() == event.plan.game.lower()
        return event.plan.played if event and is_its_own else catalogue.find_offered(name)

    return parse_plan(text, SOURCE, event.plan.start if event else now, known=known, find_game=find_game)


def check_file(text: str, now: datetime, event: Event | None = None) -> Plan:
    """With an event, as an amendment to it."""
    plan = read_file(text, now, event)
    if event:
        amending.check_amendment(
            event.plan,
            plan,
            stages_begun=event.stages.count(),
            has_entrants=event.registrations.exists(),
            submitted_to=stages_submitted_to(event),
        )
        _require_room(event, plan)
    if plan.start < now - _PAST and not (event and event.plan.start == plan.start):
        raise InputError(f"{SOURCE}: start is in the past. Set a time ahead; it is read in {plan.timezone}.")
    # The run that counts would begin at once, and after that the lock cannot be put back.
    if event and (lock := plan.entry.lock) and lock < now - _PAST and lock != event.plan.entry.lock:
        raise InputError(
            f"{SOURCE}: entry.lock is in the past. Set a time ahead; it is read in {plan.timezone}."
        )
    if event is None and plan.registration_closes and plan.registration_closes <= now:
        raise InputError(
            f"{SOURCE}: registration would already be closed. "
            f"Set a start ahead, such as start = {now + timedelta(days=1):%Y-%m-%dT%H:00:00}."
        )
    return plan


def require_base(event: Event, base: str | None) -> None:
    """`base` is the digest of the file that an amendment was made from, if the caller says."""
    if base and base != event.file_digest:
        last = event.audit.filter(action="amended").values_list("detail", flat=True).first()
        raise RefusedError(
            "The file has been amended since you opened it, and yours would undo that. "
            "Open it again, and make your change there." + (f" The last amendment: {last}" if last else "")
        )


def forecast_for(plan: Plan, now: datetime, entrants: int | None = None) -> Forecast:
    cores = Worker.objects.total_cores(now)
    result = forecast(
        plan, entrants or plan.entry.capacity or _USUAL_ENTRANTS, games_at_once(plan.rules, cores)
    )
    if not cores:
        result.warnings.append(
            "No worker is running, so nothing would be played. Start one before it begins."
        )
    return result


def expected_entrants(event: Event) -> int:
    """Once it has begun, those who have joined."""
    joined, entry = event.registrations.active().count(), event.plan.entry
    if joined >= 2 and event.phase != Event.Phase.UPCOMING:
        return joined
    on_roster = math.ceil(event.roster.count() / entry.team_size)
    return entry.capacity or max(joined if joined >= 2 else 0, on_roster) or _USUAL_ENTRANTS


def create_event(actor: User, slug: str, text: str, now: datetime, *, password: str = "") -> Event:
    require_organiser(actor)
    if not _SLUG.fullmatch(slug) or slug in _TAKEN_SLUGS:
        raise InputError("The address takes up to 60 small letters, digits and hyphens, such as spring-cup.")
    plan = check_file(text, now)
    values = plan.model_dump(mode="json")
    try:
        with transaction.atomic():
            competition = Competition.objects.create(
                slug=slug, name=plan.name, rules=values["rules"], is_private=plan.is_private, created_at=now
            )
            event = Event.objects.create(
                competition=competition,
                source=text,
                values=values,
                password_hash=_hashed(password),
                created_at=now,
                wake_at=now,
            )
            event.rules_versions.create(number=1, values=values, created_at=now)
            audit.record(event, actor, "created", plan.name, now)
    except IntegrityError:
        raise InputError(f"Another competition has the address “{slug}”. Choose another.") from None
    return event


def amend(event: Event, actor: User, text: str, note: str, now: datetime, *, base: str | None = None) -> None:
    with acting(event, actor) as held:
        if text != held.source:
            require_base(held, base)
        old, new = held.plan, check_file(text, now, held)
        changes = amending.describe_changes(old, new)
        held.source, held.values, held.plan = text, new.model_dump(mode="json"), new
        if amending.changes_rules(old, new):
            held.rules_version += 1
            held.rules_versions.create(
                number=held.rules_version, values=held.values, changes=changes, created_at=now
            )
        held.save()
        Competition.objects.filter(pk=held.competition_id).update(
            name=new.name, rules=held.values["rules"], is_private=new.is_private
        )
        if (old.entry.lock, old.uploads_close) != (new.entry.lock, new.uploads_close):
            choose_versions(held, held.registrations.entrants())
        if changes:
            audit.record(held, actor, "amended", "\n".join(filter(None, [note, *changes])), now)


def announce(event: Event, actor: User, text: str, now: datetime) -> None:
    with acting(event, actor, even_when_final=True) as held:
        audit.record(held, actor, "announced", text, now)


def set_password(event: Event, actor: User, password: str, now: datetime) -> None:
    with acting(event, actor) as held:
        held.password_hash = _hashed(password)
        held.save()
        audit.record(held, actor, "password", "Set a new one." if held.password_hash else "Removed it.", now)


def pause(event: Event, actor: User, now: datetime) -> None:
    """Games that are queued or running finish. Nothing else starts."""
    _set_paused(event, actor, True, now)


def resume(event: Event, actor: User, now: datetime) -> None:
    _set_paused(event, actor, False, now)


def disqualify(event: Event, actor: User, registration: Registration, reason: str, now: datetime) -> None:
    with acting(event, actor) as held:
        set_status(held, actor, registration, Status.DISQUALIFIED, reason, now)


def withdraw(event: Event, actor: User, registration: Registration, reason: str, now: datetime) -> None:
    with acting(event, actor) as held:
        set_status(held, actor, registration, Status.WITHDRAWN, reason, now)


def reinstate(event: Event, actor: User, registration: Registration, reason: str, now: datetime) -> None:
    """Forfeits stand unless they are replayed. The pinned copy plays, whatever its repo now holds."""
    require_organiser(actor, event)
    missed = reinstating.stage_missed(event, registration, now)
    with acting(event, actor) as held:
        reinstating.bring_back(held, actor, registration, missed, reason, now)


def set_deadline(
    event: Event, actor: User, team: Registration, deadline: datetime | None, now: datetime
) -> None:
    """None takes a later one back. Games of the gauntlet that the team has had no longer count."""
    with acting(event, actor) as held:
        team, plan = held.registrations.entrants().get(pk=team.pk), held.plan
        if deadline == team.deadline:
            return
        if reason := deadlines.why_not_extend(held):
            raise RefusedError(reason)
        earliest = max(now, plan.uploads_close or now)
        if deadline and not earliest < deadline < earliest + _LONGEST_EXTENSION:
            raise InputError(f"Choose a time in the year after {format_moment(earliest, plan.zone)}.")
        if not team.is_active:
            raise RefusedError(f"{team} is {team.status}. Reinstate it first.")
        if deadline is None and team.lock and team.lock <= now:
            raise RefusedError("That deadline has passed, so it can no longer be taken back.")
        # The version that it replaced may be gone.
        if deadline is None and team.entry.versions.filter(created_at__gte=plan.uploads_close).exists():
            raise RefusedError(f"{team} has uploaded since the usual deadline. Set an earlier one instead.")
        team.deadline = deadline
        team.save(update_fields=["deadline"])
        if deadline:
            deadlines.leave_gauntlet(held, team, now)
        choose_versions(held, held.registrations.filter(pk=team.pk))
        detail = f"{team} may upload until {format_moment(team.uploads_close or now, plan.zone)}."
        audit.record(held, actor, "deadline", detail, now, private=True)
        audit.tell(audit.members_of(team.pk), held, "your deadline has changed", detail)


# For a form or a request that names one.
STATUS_CHANGES = {"withdraw": withdraw, "disqualify": disqualify, "reinstate": reinstate}


def confirm(event: Event, actor: User, now: datetime) -> None:
    with acting(event, actor) as held:
        if held.phase != Event.Phase.PROVISIONAL:
            raise RefusedError("Results can be confirmed once every game has been played.")
        if held.flags.filter(verdict=Flag.Verdict.OPEN).exists():
            raise RefusedError("Some flagged games still wait for a judge. Decide them first.")
        held.phase = Event.Phase.CONFIRMED
        held.save()
        audit.record(held, actor, "confirmed", "The results are final.", now)


def cancel(event: Event, actor: User, reason: str, now: datetime) -> None:
    with acting(event, actor) as held:
        # The director stops the rest.
        fixtures.stop_some(held, now)
        held.phase, held.wake_at, held.waiting_for = Event.Phase.CANCELLED, None, ""
        held.save()
        audit.record(held, actor, "cancelled", reason, now)


def _require_room(event: Event, plan: Plan) -> None:
    """A cap may not be lowered beneath what is already there."""
    teams = event.registrations.active()
    largest = teams.annotate(size=Count("memberships")).aggregate(most=Max("size"))["most"] or 0
    for key, present, what in (
        ("capacity", teams.count(), "have entered"),
        ("team_size", largest, "are in one team"),
    ):
        cap = getattr(plan.entry, key)
        if cap and cap < present and cap != getattr(event.plan.entry, key):
            raise InputError(f"{SOURCE}: entry.{key} = {cap}, but {present} {what}. Set it to at least that.")


def _set_paused(event: Event, actor: User, paused: bool, now: datetime) -> None:
    with acting(event, actor) as held:
        if held.paused != paused:
            held.paused = paused
            held.save()
            audit.record(held, actor, "paused" if paused else "resumed", "", now)


def _hashed(password: str) -> str:
    return make_password(password.strip()) if password.strip() else ""
