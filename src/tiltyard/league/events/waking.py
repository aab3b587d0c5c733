"""Telling the director that something changed."""

from django.db.models import F

from tiltyard.league.events.jobs import direct
from tiltyard.league.events.models import Event
from tiltyard.league.jobs import Priority


def wake(event_id: int) -> None:
    direct.enqueue(event_id, priority=Priority.LIVE)


def changed(event: Event) -> None:
    """Call it in the transaction of any change to an event's rows."""
    Event.objects.filter(pk=event.pk).update(revision=F("revision") + 1)
    wake(event.pk)
