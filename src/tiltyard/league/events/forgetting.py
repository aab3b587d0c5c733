"""What competitions keep of a deleted account: its results, under no name."""

from datetime import datetime

from django.db.models import Q, QuerySet

from tiltyard.competitions.state import Status
from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.accounts.inbox import erase_from_notices
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.closing import close_entrant, rename
from tiltyard.league.entries.models import Entrant
from tiltyard.league.events import roster
from tiltyard.league.events.jobs import discard_packages
from tiltyard.league.events.leaving import set_status
from tiltyard.league.events.models import AuditEntry, Event, Registration
from tiltyard.league.events.roles import ROLES
from tiltyard.league.events.waking import changed
from tiltyard.league.play.forgetting import erase_name
from tiltyard.league.play.jobs import forget_output

_NOBODY = "a deleted account"


def forget_person(user: User, now: datetime) -> None:
    """A team goes on without them, unless they were all of it."""
    own_names = [name for name in (user.username, user.agent_name, user.email) if name]
    for team in _teams_of(user):
        event = Event.objects.locked(team.event_id)
        if not team.entrant.members.exclude(pk=user.pk).exists():
            close_entrant(team.entrant, user, now)
            continue
        # A team that is given no name takes its founder's.
        if Eraser(own_names, "").text(team.entrant.name) != team.entrant.name:
            eraser = rename(team.entrant, f"Team {team.entrant_id}")
            _erase(event, eraser)
            erase_name(team.entrant, eraser)
            forget_output.enqueue(team.entrant_id)
        entrants = list(event.registrations.values_list("entrant__name", flat=True))
        _erase(event, Eraser(own_names, _NOBODY, spared=entrants))
    about_roles = AuditEntry.objects.filter(action__in=[role.plural for role in ROLES.values()])
    for verb in ("Added", "Removed"):
        about_roles.filter(detail=f"{verb} {user.username}.").update(detail=f"{verb} {_NOBODY}.")
    roster.rows_of(user).delete()


def forget_entrant(entrant: Entrant, eraser: Eraser, now: datetime) -> None:
    for registration in entrant.registrations.order_by("event"):
        event = Event.objects.locked(registration.event_id)
        if event.is_live and registration.is_active:
            set_status(event, None, registration, Status.WITHDRAWN, "The account was deleted.", now)
        registration.invitations.all().delete()
        event.registrations.filter(pk=registration.pk).update(commit="")
        for version_id in set(registration.flags.values_list("version", flat=True)):
            discard_packages.enqueue(version_id)
        registration.flags.update(packages=None, packages_fault="")
        _erase(event, eraser)


def _teams_of(user: User) -> QuerySet[Registration]:
    """With those that they left, of which only the log knows."""
    which = Q(entrant__members=user)
    for joined in AuditEntry.objects.filter(actor=user, action="joined"):
        which |= Q(event=joined.event_id, entrant__name=joined.detail, entrant__created_at__lte=joined.at)
    teams = Registration.objects.filter(which, entrant__kind=Entrant.Kind.TEAM, entrant__deleted_at=None)
    return teams.distinct().select_related("entrant").order_by("event", "pk")


def _erase(event: Event, eraser: Eraser) -> None:
    eraser.rows(event.audit.exclude(action="created"), "detail")
    eraser.rows(event.registrations.all(), "reason")
    eraser.rows(event.flags.all(), "reason", "finding")
    eraser.rows(event.stages.all(), "note")
    eraser.rows(Event.objects.filter(pk=event.pk), "waiting_for")
    erase_from_notices(event, eraser)
    changed(event)
