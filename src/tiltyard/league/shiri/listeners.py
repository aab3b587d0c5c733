"""Telling a game's page that ShiRi is being compiled, which would otherwise look like a wait for a core."""

import contextlib
from concurrent.futures import ThreadPoolExecutor, wait

from django.db import transaction

from tiltyard.league.jobs import pool
from tiltyard.league.play import events, hooks
from tiltyard.league.play.models import Game
from tiltyard.league.play.results import hold
from tiltyard.players.base import Seat
from tiltyard.players.house import SHIRI_KINDS
from tiltyard.referee.spec import GameSpec

COMPILING = (
    "ShiRi is being compiled for this machine. That happens once, and takes about a minute. "
    "No clock runs until the game starts."
)
# If she is compiled already, she is ready well within this.
_QUIET_S = 2


@hooks.around_game.register
def compile_first(game: Game, spec: GameSpec) -> None:
    from tiltyard.referee.game import Stopped

    seat = next(filter(_is_hers, spec.seats.values()), None)
    if seat is None:
        return
    with ThreadPoolExecutor(1) as threads, contextlib.suppress(Stopped):
        prepared = threads.submit(pool(for_entrants=False).prepare, seat, spec.game)
        if wait([prepared], _QUIET_S).not_done:
            _say_waiting(game, reason=COMPILING)
            wait([prepared])
            _say_waiting(game)
        prepared.result()


def _is_hers(seat: Seat) -> bool:
    return seat.agent.options.get("house") in SHIRI_KINDS


@transaction.atomic
def _say_waiting(game: Game, **data: str) -> None:
    if held := hold(game.pk, game.attempt):
        events.append(held, [events.Draft("waiting", data)])
