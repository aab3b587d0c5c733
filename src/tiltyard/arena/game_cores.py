"""The supervisor's side of one game's cores. The referee asks for them, and hands them back between moves."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace

from tiltyard.arena.leases import Lease, Leases, Want
from tiltyard.arena.seating import SeatKeeper
from tiltyard.games import Colour
from tiltyard.records.events import Event, Paused, Resumed
from tiltyard.referee.game import Stopped

# Quick games would otherwise spend their time in line.
_SHORTEST_HOLD_S = 0.25
_LOOK_PERIOD_S = 0.02
# A shorter wait between moves is not worth an event.
_NOTICEABLE_S = 0.5


class GameCores:
    """The agents are suspended whenever the referee calls one of these."""

    def __init__(
        self, leases: Leases, want: Want, should_stop: Callable[[], bool], on_event: Callable[[Event], None]
    ) -> None:
        self.keepers: Mapping[Colour, SeatKeeper] = {}
        self.cores: tuple[int, ...] = ()
        self._leases = leases
        self._want = want
        self._should_stop = should_stop
        self._on_event = on_event
        self._paused = False
        self._lease: Lease | None = None
        self._spare: Lease | None = None
        self._taken_at = self._looked_at = 0.0
        self._was_wanted = False

    def take(self) -> tuple[int, ...]:
        """Goes to the back of the line, if it had cores. Raises Stopped."""
        self.release()
        want = self._want
        if self.cores:
            want = replace(want, last=self.cores, on_wait=self._pause, patience_s=_NOTICEABLE_S)
        self._lease = self._leases.take(want, self._should_stop)
        self.cores, self._taken_at = self._lease.cores, time.monotonic()
        for colour in self.keepers:
            self.reseat(colour)
        if self._paused:
            self._paused = False
            self._on_event(Resumed())
        return self.cores

    def release(self) -> None:
        if self._lease:
            self._leases.give_back(self._lease)
        self._lease, self._was_wanted = None, False

    def borrow_spare(self, colour: Colour) -> bool:
        self._spare, self._was_wanted = self._leases.take_if_idle(), False
        if self._spare:
            self.keepers[colour].move_to(self._spare.cores)
        return self._spare is not None

    def return_spare(self) -> None:
        if self._spare:
            self._leases.give_back(self._spare)
        self._spare, self._was_wanted = None, False

    def reseat(self, colour: Colour) -> None:
        self.keepers[colour].move_to(seat_cores(self.cores, colour))

    def is_newly_wanted(self) -> bool:
        """Whether to ask the referee to give way."""
        now = time.monotonic()
        if self._was_wanted or now - self._looked_at < _LOOK_PERIOD_S:
            return False
        self._looked_at = now
        if self._spare or (self._lease and now - self._taken_at > _SHORTEST_HOLD_S):
            self._was_wanted = self._leases.someone_waits()
        return self._was_wanted

    def close(self) -> None:
        self.return_spare()
        self.release()

    def _pause(self) -> None:
        if self._want.background:
            raise Stopped
        self._paused = True
        self._on_event(Paused())


def seat_cores(cores: tuple[int, ...], colour: Colour) -> tuple[int, ...]:
    return cores[:1] if colour is Colour.WHITE else cores[-1:]
