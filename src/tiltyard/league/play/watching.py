"""Telling a game's worker that someone is watching. Until then it keeps the moves to itself."""

import contextlib
import time
from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db import OperationalError, transaction

from tiltyard.league import database
from tiltyard.league.play.models import Game

WATCH_LASTS = timedelta(seconds=20)
# A worker answers in a fraction of this, so it is only ever waited out for one that is lost.
_PATIENCE = timedelta(seconds=1.5)
_ASK_EVERY_S = 0.05
_MOVING = ("status", "watched_until", "is_behind", "finished_at")


def watch(games: Iterable[Game]) -> None:
    """Writes about twice in WATCH_LASTS for each game, however many are watching."""
    live = [game for game in games if not game.is_over]
    if not live:
        return
    now = database.now()
    if due := [game.pk for game in live if not game.is_watched(now + WATCH_LASTS / 2)]:
        # A database that cannot be written to, as on a full disk, still shows what it has.
        with contextlib.suppress(OperationalError), transaction.atomic():
            # Waiting for many rows could deadlock. Callers ask again for as long as it matters.
            free = Game.objects.filter(pk__in=due).select_for_update(skip_locked=True)
            Game.objects.filter(pk__in=free.values("pk")).update(watched_until=now + WATCH_LASTS)


def catch_up(games: Sequence[Game]) -> None:
    """Watches the games, waits for the moves that their workers have kept, and reloads those that had any."""
    watch(games)
    late = behind = list(filter(is_awaited, games))
    deadline = time.monotonic() + _PATIENCE.total_seconds()
    while behind and time.monotonic() < deadline:
        database.release()
        time.sleep(_ASK_EVERY_S)
        again = Game.objects.filter(pk__in=[game.pk for game in behind]).only(*_MOVING)
        behind = list(filter(is_awaited, again))
        watch(behind)
    for game in late:
        with contextlib.suppress(Game.DoesNotExist):
            game.refresh_from_db()


def is_awaited(game: Game) -> bool:
    """Whether moves are still to come from its worker, as they are for a moment after a game is stopped."""
    return game.is_behind and (game.finished_at is None or database.now() < game.finished_at + _PATIENCE)
