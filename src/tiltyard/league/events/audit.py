"""The record of who did what to a competition."""

from datetime import datetime

from django.db.models import QuerySet

from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Viewer
from tiltyard.league.events.models import AuditEntry, Event

# These are also shown on the competition's overview.
ANNOUNCEMENTS = ("announced", "amended", "cancelled")


def record(
    event: Event, actor: User | None, action: str, detail: str, now: datetime, *, private: bool = False
) -> None:
    event.audit.create(
        at=now, actor=actor, by_person=actor is not None, action=action, detail=detail, private=private
    )


def visible_to(event: Event, viewer: Viewer) -> QuerySet[AuditEntry]:
    entries = event.audit.select_related("actor")
    return entries if event.is_judged_by(viewer) else entries.filter(private=False)
