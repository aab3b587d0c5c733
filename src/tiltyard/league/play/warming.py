"""Starting an owner's agents before they are asked to play."""

import contextlib

from django.conf import settings
from django.core.cache import cache

from tiltyard.faults import TiltyardError
from tiltyard.league.entries.entering import seat_rules, why_not_play
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Entry, Viewer
from tiltyard.league.jobs import supervisor
from tiltyard.league.play.jobs import warm_entry
from tiltyard.players.base import Seat

_ASK_EVERY_S = 120


def warm_for(viewer: Viewer) -> None:
    """Cheap enough for every page view."""
    if not viewer.is_authenticated or not settings.SITE.limits.warm_sandboxes:
        return
    entries = Entry.objects.in_league().filter(entrant__user=viewer, current__isnull=False)
    for entry_id, version_id in entries.values_list("pk", "current_id"):
        if cache.add(f"warm:{version_id}", True, _ASK_EVERY_S):
            warm_entry.enqueue(entry_id, owner=f"user:{viewer.pk}")


def warm(entry: Entry) -> None:
    """Only a head start. Whatever goes wrong here is found, and dealt with, by the game."""
    rules = seat_rules(entry, entry.competition.rule_set())
    if entry.current and rules.warm and not why_not_play(entry):
        with contextlib.suppress(TiltyardError):
            supervisor().warm(Seat(load_agent(entry.current), rules), entry.game.key)
