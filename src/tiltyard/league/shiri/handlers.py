"""Compiling ShiRi while her opponent is still choosing the terms."""

import contextlib

from tiltyard.faults import TiltyardError
from tiltyard.intake.resolve import house_agent
from tiltyard.league.jobs import supervisor
from tiltyard.league.shiri import jobs
from tiltyard.players.base import Seat
from tiltyard.rulesets import load_rules


@jobs.prepare_shiri.handler()
def prepare_shiri() -> None:
    """Only a head start: the game deals with whatever goes wrong here. One build serves both games."""
    with contextlib.suppress(TiltyardError):
        supervisor(for_entrants=False).prepare(Seat(house_agent("shiri"), load_rules("agl-shiri")), "chess")
