"""Compiling ShiRi while her opponent is still choosing the terms."""

import contextlib

from django.core.cache import cache

from tiltyard.faults import TiltyardError
from tiltyard.intake.resolve import house_agent
from tiltyard.league.jobs import Queue, job, supervisor
from tiltyard.players.base import Seat
from tiltyard.rulesets import load_rules

_ASK_EVERY_S = 600


def ask_to_prepare() -> None:
    """Cheap enough for every page view."""
    if cache.add("prepare-shiri", True, _ASK_EVERY_S):
        prepare_shiri.enqueue()


@job(Queue.BACKGROUND, retries=0)
def prepare_shiri() -> None:
    """Only a head start: the game deals with whatever goes wrong here. One build serves both games."""
    with contextlib.suppress(TiltyardError):
        supervisor(for_entrants=False).prepare(Seat(house_agent("shiri"), load_rules("agl-shiri")), "chess")
