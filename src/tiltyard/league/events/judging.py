"""Flagged games, and the judges who read the agents in them."""

from datetime import datetime

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse

from tiltyard.competitions.state import Status
from tiltyard.faults import RefusedError
from tiltyard.games import Colour
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Version, Viewer
from tiltyard.league.events import audit
from tiltyard.league.events.jobs import discard_packages, gather_packages
from tiltyard.league.events.leaving import set_status
from tiltyard.league.events.models import Event, Flag
from tiltyard.league.events.waking import changed
from tiltyard.league.play.models import Game

# For each team or player, so that nobody can bury the judges.
OPEN_FLAG_LIMIT = 5


def may_flag(event: Event, viewer: Viewer) -> bool:
    return event.membership_of(viewer) is not None or event.is_judged_by(viewer)


def require_may_flag(event: Event, user: User) -> None:
    if not may_flag(event, user):
        raise PermissionDenied("Only those who take part can flag a game.")


def raise_flag(event: Event, user: User, game: Game, colour: Colour, reason: str, now: datetime) -> Flag:
    flag = Flag(game=game, version=game.seat(colour).version, reason=reason, created_at=now)
    return _raise(event, user, flag, game.competition_id)


def flag_evaluation_game(
    event: Event, user: User, version: Version, number: int, reason: str, now: datetime
) -> Flag:
    flag = Flag(evaluation_game=number, version=version, reason=reason, created_at=now)
    return _raise(event, user, flag, version.entry.competition_id)


@transaction.atomic
def _raise(event: Event, user: User, flag: Flag, competition_id: int) -> Flag:
    event = Event.objects.locked(event.pk)
    require_may_flag(event, user)
    _require_not_final(event)
    accused = event.registrations.entrants().filter(entry=flag.version.entry_id).first()
    if accused is None or competition_id != event.competition_id:
        raise RefusedError("Only an entrant's side of one of this competition's games can be flagged.")
    same_side = {"game": flag.game, "evaluation_game": flag.evaluation_game, "version": flag.version}
    if event.flags.filter(raised_by=user, **same_side).exists():
        raise RefusedError("You have already flagged this side of this game.")
    if membership := event.membership_of(user):
        team = membership.registration.memberships.values("user")
        if event.flags.filter(raised_by__in=team, verdict=Flag.Verdict.OPEN).count() >= OPEN_FLAG_LIMIT:
            raise RefusedError(f"{OPEN_FLAG_LIMIT} of your flags still wait for a judge. Wait for a verdict.")
    flag.event, flag.registration, flag.raised_by = event, accused, user
    flag.save()
    audit.record(event, user, "flagged", f"{flag}. {flag.reason}", flag.created_at, private=True)
    # Neither the reason nor the accused's name, which stay on the judges' pages.
    judges = (event.organisers() | User.objects.filter(pk__in=event.judges.all())).exclude(pk=user.pk)
    audit.tell(
        judges, event, "a flagged game waits for a judge", path=reverse("events:flags", args=[event.slug])
    )
    if flag.version.manifest.get("requirements"):
        gather_packages.enqueue(flag.pk)
    return flag


def flags_for(event: Event, viewer: Viewer) -> QuerySet[Flag]:
    if not (viewer.is_authenticated and event.is_judged_by(viewer)):
        raise PermissionDenied("Only this competition's judges can see flagged games.")
    return event.flags.select_related("registration__entrant", "version", "raised_by").order_by("-pk")


def may_read(viewer: Viewer, version: Version) -> bool:
    """A judge who is no organiser reads a version only while a flag on it can still be decided."""
    if not viewer.is_authenticated:
        return False
    undecided = version.flags.filter(verdict=Flag.Verdict.OPEN).exclude(event__phase=Event.Phase.CANCELLED)
    before_them = undecided.filter(Q(event__judges=viewer) | Q(event__competition__organisers=viewer))
    return version.entry.competition.is_organised_by(viewer) or before_them.exists()


def note_reading(flag: Flag, judge: User, now: datetime) -> None:
    detail = f"The source of {flag.registration}, version {flag.version.number}."
    audit.note_reading(flag.event, judge, detail, now)


@transaction.atomic
def decide(flag: Flag, judge: User, verdict: Flag.Verdict, finding: str, now: datetime) -> None:
    """The verdict is on the version, so it settles every open flag on it."""
    event = Event.objects.locked(flag.event_id)
    if not flags_for(event, judge).filter(pk=flag.pk, verdict=Flag.Verdict.OPEN).exists():
        raise RefusedError("This flag has already been decided.")
    _require_not_final(event)
    settled = event.flags.filter(version=flag.version_id, verdict=Flag.Verdict.OPEN)
    raisers = User.objects.filter(pk__in=settled.values("raised_by")).exclude(pk=judge.pk)
    audit.tell(raisers, event, "your flag is decided", f"{flag.registration} is {verdict.value}. {finding}")
    settled.update(verdict=verdict, finding=finding)
    discard_packages.enqueue(flag.version_id)
    if verdict is Flag.Verdict.DISQUALIFIED:
        flag.registration.refresh_from_db()
        if flag.registration.status == Status.DISQUALIFIED:
            audit.record(event, judge, "disqualified", f"{flag.registration}, once more. {finding}", now)
        else:
            set_status(event, judge, flag.registration, Status.DISQUALIFIED, finding, now)
    else:
        audit.record(
            event,
            judge,
            "cleared",
            f"{flag.registration}, version {flag.version.number}. {finding}",
            now,
            concerns=[flag.registration_id],
        )
        changed(event)


def _require_not_final(event: Event) -> None:
    if event.is_final:
        raise RefusedError(f"This competition is {event.phase}.")
