"""League tournaments: who qualifies, and holding each player to the commit that they joined with."""

import logging
from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet

from tiltyard.competitions.places import places
from tiltyard.competitions.state import Status
from tiltyard.faults import PlatformFault
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import find_league_entry, why_not_play
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.events.leaving import set_status
from tiltyard.league.events.models import Event, Fixture, Registration
from tiltyard.league.events.states import load_state
from tiltyard.league.hub import pins as hub
from tiltyard.league.play.ratings import qualifying_games

log = logging.getLogger(__name__)


def why_not_qualified(event: Event, user: User) -> str | None:
    entry = find_league_entry(user, event.plan.game)
    if entry is None:
        return f"You have no {event.plan.game} agent in the league yet. Add one first."
    if reason := why_not_play(entry) or hub.tournament_bar(entry):
        return reason
    assert entry.current is not None
    if entry.last_check_failed or entry.versions.filter(checked_at=None).exists():
        return "Your newest version has not passed its check. Join once one has."
    if reason := event.plan.entry.why_not_take(entry.current.contract, entry.current.language):
        return f"Your agent cannot enter this tournament. {reason}"
    return _too_few_games(event, entry)


def commit_to_pin(entry: Entry) -> str:
    approved = hub.approved_commits(entry)
    return approved.model if approved else ""


def has_moved_on(entry: Entry, commit: str, *, with_data: bool = True) -> str | None:
    """Asks the Hub, so call it outside a transaction. Gives the new commit. A Hub that is down gives none."""
    try:
        current = hub.current_commits(entry, with_data=with_data) if commit else None
    except PlatformFault as fault:
        log.warning("entry %s: the Hub did not answer, so its pinned copy stands: %s", entry.pk, fault)
        return None
    return current.model if current and current.model != commit else None


def check_commits(registrations: Iterable[Registration], now: datetime) -> None:
    """A data commit disqualifies nobody, and asking for one uses the anonymous quota that guests need."""
    for registration in registrations:
        if not registration.is_active:
            continue
        if commit := has_moved_on(registration.entry, registration.commit, with_data=False):
            change = (
                f"The model repo moved to commit {commit[:7]} after {registration.commit[:7]} was pinned."
            )
            _disqualify(registration, change, now)


def note_new_version(version: Version) -> None:
    """A change to the data repo alone keeps the lineage, and disqualifies nobody."""
    for registration in _pinned(version.entry_id).exclude(version__lineage=version.lineage):
        what = "upload" if version.source == Version.Source.UPLOAD else "model commit"
        _disqualify(
            registration, f"A new {what} came after the agent was pinned at registration.", version.created_at
        )


def remove_unqualified(event: Event, now: datetime) -> None:
    """As the tournament starts."""
    for registration in () if event.is_season else event.registrations.active():
        if reason := _too_few_games(event, registration.entry):
            with transaction.atomic():
                held = Event.objects.locked(event.pk)
                registration.refresh_from_db()
                if held.phase == Event.Phase.UPCOMING and registration.is_active:
                    set_status(
                        held, None, registration, Status.WITHDRAWN, f"Removed at the start. {reason}", now
                    )


def is_registered(entry: Entry) -> bool:
    return entry.registrations.filter(status=Status.ACTIVE, event__phase__in=Event.LIVE).exists()


def is_held(entry: Entry) -> bool:
    """Whether another agent in its place would be disqualified."""
    return any(_is_still_in(registration.event, registration) for registration in _pinned(entry.pk))


def playing_now() -> Iterable[Registration]:
    """Those with a Hub commit to hold to, and a game that is running."""
    running = Fixture.objects.filter(
        event__in=Event.objects.live(), progress="playing", game__status="running"
    )
    seated = Q(pk__in=running.values("white")) | Q(pk__in=running.values("black"))
    return Registration.objects.active().exclude(commit="").filter(seated)


def _pinned(entry_id: int) -> QuerySet[Registration]:
    return Registration.objects.active().filter(entry=entry_id, event__phase__in=Event.LIVE, pinned=True)


def _too_few_games(event: Event, entry: Entry) -> str | None:
    played, needed = qualifying_games(entry), event.plan.entry.qualifying_games
    if played >= needed:
        return None
    return (
        f"This agent has {played} of the {needed} rated {event.plan.game} games that it needs. "
        "Lobby games count, from its last new upload or model commit."
    )


@transaction.atomic
def _disqualify(registration: Registration, reason: str, now: datetime) -> None:
    event = Event.objects.locked(registration.event_id)
    registration.refresh_from_db()
    if event.is_live and registration.is_active and _is_still_in(event, registration):
        set_status(event, None, registration, Status.DISQUALIFIED, reason, now)


def _is_still_in(event: Event, registration: Registration) -> bool:
    """Whoever has been knocked out may go back to work, and keeps their place."""
    return places(event.plan, load_state(event)).by_competitor[registration.pk].is_in
