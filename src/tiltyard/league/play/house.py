"""House agents play whenever a core would be idle, so that there is always something to watch."""

import secrets
from datetime import datetime, timedelta

from django.conf import settings

from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.entering import house_version, sparring_kind
from tiltyard.league.entries.models import Competition
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.play.creating import Side, create_game
from tiltyard.league.play.models import Game

_PACE_S = 1.0
# After a fault another is likely, and after giving way to a user's work more of it is.
_REST_AFTER_S = {"cancelled": 60, "stopped": 10}
_NEED_CORES = (Queue.GAMES, Queue.VALIDATION, Queue.ANALYSIS, Queue.SERVING)


def start_house_game(now: datetime) -> Game | None:
    """At most one of each game at a time, in turn."""
    if not settings.SITE.house_games:
        return None
    house_games = Game.objects.filter(kind=Game.Kind.HOUSE)
    playing = list(house_games.filter(finished_at=None).values_list("game_type", flat=True))
    other_work = Job.objects.filter(queue__in=_NEED_CORES, due_at__lte=now).count()
    names = list(catalogue.offered())
    free_types = [name for name in names if name not in playing]
    if not free_types or len(playing) + other_work >= Worker.objects.total_cores(now):
        return None
    last = house_games.filter(finished_at__isnull=False).order_by("finished_at").last()
    if last:
        if _is_resting(last, now):
            return None
        done = names.index(last.game_type) + 1 if last.game_type in names else 0
        free_types.sort(key=lambda name: name in names[:done])
    rules = (
        Competition.objects.league()
        .rule_set()
        .changed(clock="180+1", ponder=False, warm=False, ply_cap=200, ply_cap_result="material")
    )
    best = sparring_kind(free_types[0])
    kinds = secrets.choice(((best, "random"), ("random", best), (best, best)))
    white, black = (Side(house_version(kind, free_types[0]), None, _PACE_S) for kind in kinds)
    return create_game(white, black, kind=Game.Kind.HOUSE, rules=rules)


def _is_resting(last: Game, now: datetime) -> bool:
    rest = timedelta(seconds=_REST_AFTER_S.get(last.termination, 0))
    # A restart cancels too, and must not leave the home page empty.
    same_run = Worker.objects.alive(now).filter(started_at__lte=last.created_at)
    return last.finished_at is not None and now < last.finished_at + rest and same_run.exists()
