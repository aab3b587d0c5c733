"""Gives a game a record, even if its referee or its machine is lost."""

import secrets
from collections.abc import Callable
from dataclasses import replace

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.games import get_game
from tiltyard.records.events import Event, Failed, Moved, Started
from tiltyard.records.game import GameRecord
from tiltyard.referee.game import Stopped
from tiltyard.referee.scoresheet import STOPPED, Scoresheet, cancelled
from tiltyard.referee.spec import DEAL_BITS, GameSpec


def recorded(
    spec: GameSpec,
    play: Callable[[GameSpec, Callable[[Event], None]], GameRecord],
    on_event: Callable[[Event], None] | None,
) -> GameRecord:
    """`play` gets the spec with its game and deal fixed, and somewhere to send its events."""
    deal = secrets.randbits(DEAL_BITS) if spec.deal is None else spec.deal
    spec = replace(spec, game=get_game(spec.game).key, deal=deal)
    sheet = Scoresheet(spec)

    def relay(event: Event) -> None:
        if isinstance(event, Moved):
            sheet.moves.append(vars(event.move))
        elif isinstance(event, Started):
            sheet.start = event.shown
        elif isinstance(event, Failed):
            sheet.failures.append(event.failure)
        if on_event:
            on_event(event)

    try:
        return play(spec, relay)
    except Stopped:
        return sheet.record(STOPPED)
    except (PlatformFault, RefusedError) as fault:
        return sheet.record(cancelled(fault))
