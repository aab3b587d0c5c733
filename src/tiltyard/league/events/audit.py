"""The record of who did what to a competition, and the notices that follow from it."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import QuerySet
from django.urls import reverse

from tiltyard.league.accounts.inbox import notify
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Viewer
from tiltyard.league.events.models import AuditEntry, Event

# These are also shown on the competition's overview.
ANNOUNCEMENTS = ("announced", "amended", "cancelled")
_TOLD_TO_ALL = {
    "announced": "an announcement",
    "amended": "it has been amended",
    "cancelled": "it is cancelled",
    "confirmed": "the results are confirmed",
}
_TOLD_TO_THOSE_CONCERNED = {
    "withdrawn": "you are withdrawn",
    "disqualified": "you are disqualified",
    "reinstated": "you are reinstated",
    "corrected": "an organiser has set the result of your game",
    "replayed": "your game is to be played again",
    "cleared": "a judge has cleared your agent",
    "set aside": "a submission of yours is set aside",
    "tried again": "a submission of yours is tried again",
    "joined": "someone has joined your team",
    "left": "someone has left your team",
}


def record(
    event: Event,
    actor: User | None,
    action: str,
    detail: str,
    now: datetime,
    *,
    private: bool = False,
    concerns: Collection[int] = (),
) -> None:
    """`concerns` are the ids of the registrations whose members are told. The actor never is."""
    event.audit.create(
        at=now, actor=actor, by_person=actor is not None, action=action, detail=detail, private=private
    )
    if action in _TOLD_TO_ALL:
        people, headline = User.objects.filter(event_memberships__event=event), _TOLD_TO_ALL[action]
    elif concerns:
        people, headline = members_of(*concerns), _TOLD_TO_THOSE_CONCERNED.get(action, action)
    else:
        return
    others = people.exclude(pk=actor.pk) if actor else people
    tell(others, event, headline, detail, reverse("events:log", args=[event.slug]))


def note_reading(event: Event, reader: User, what: str, now: datetime) -> None:
    """Once for each reader."""
    if not event.audit.filter(actor=reader, action="read", detail=what).exists():
        record(event, reader, "read", what, now, private=True)


def members_of(*registration_ids: int) -> QuerySet[User]:
    return User.objects.filter(event_memberships__registration__in=registration_ids)


def tell(people: QuerySet[User], event: Event, headline: str, text: str = "", path: str = "") -> None:
    notify(people, f"{event}: {headline}", text, path=path or event.get_absolute_url(), about=event)


def visible_to(event: Event, viewer: Viewer) -> QuerySet[AuditEntry]:
    entries = event.audit.select_related("actor")
    return entries if event.is_judged_by(viewer) else entries.filter(private=False)
