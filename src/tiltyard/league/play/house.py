"""House agents play whenever a core would be idle, so that there is always something to watch."""

import secrets
from datetime import datetime

from django.conf import settings

from tiltyard.games import GAMES
from tiltyard.league.entries.entering import house_version
from tiltyard.league.entries.models import Competition
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.play.creating import Side, create_game
from tiltyard.league.play.models import Game

_PAIRS = (("greedy", "random"), ("random", "greedy"), ("greedy", "greedy"))
_PACE_S = 1.0
_REST_AFTER_FAULT_S = 60
_NEED_CORES = (Queue.GAMES, Queue.VALIDATION, Queue.ANALYSIS, Queue.SERVING)


def start_house_game(now: datetime) -> Game | None:
    """At most one of each game at a time, in turn."""
    if not settings.SITE.house_games:
        return None
    house_games = Game.objects.filter(kind=Game.Kind.HOUSE)
    playing = list(house_games.filter(finished_at=None).values_list("game_type", flat=True))
    other_work = Job.objects.filter(queue__in=_NEED_CORES, due_at__lte=now).count()
    free_types = [name for name in GAMES if name not in playing]
    if not free_types or len(playing) + other_work >= Worker.objects.total_cores(now):
        return None
    last = house_games.filter(finished_at__isnull=False).order_by("finished_at").last()
    if last and last.finished_at:
        if last.termination == "cancelled" and (now - last.finished_at).total_seconds() < _REST_AFTER_FAULT_S:
            # A restart also cancels, and should not leave the home page empty.
            since = Worker.objects.alive(now).filter(started_at__lt=last.created_at)
            if since.exists():
                return None
        free_types.sort(key=lambda name: name == last.game_type)
    rules = (
        Competition.objects.league()
        .rule_set()
        .changed(clock="180+1", ponder=False, warm=False, ply_cap=200, ply_cap_result="material")
    )
    white, black = (
        Side(house_version(kind, free_types[0]), None, _PACE_S) for kind in secrets.choice(_PAIRS)
    )
    return create_game(white, black, kind=Game.Kind.HOUSE, rules=rules)
