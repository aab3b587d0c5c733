"""The supervisor's referees. Each is used again, since starting one costs more than a quick game."""

import os
import selectors
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from tiltyard.arena.game_cores import GameCores
from tiltyard.arena.seating import SeatKeeper
from tiltyard.faults import PlatformFault
from tiltyard.games import Colour
from tiltyard.records.events import Event
from tiltyard.referee import process, spawning
from tiltyard.referee.game import Stopped
from tiltyard.referee.messages import Assignment, Call, Finished, Offer, Stop, Wanted
from tiltyard.referee.scoresheet import Fields
from tiltyard.sandbox import portability
from tiltyard.sandbox.channel import Channel

_CHECK_PERIOD_S = 0.05
# A referee that waits on a language model cannot hear a stop, and is killed after this.
_STOP_GRACE_S = 1


class RefereeLink:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        if portability.passes_descriptors():
            self._process, ours = spawning.spawn()
        else:
            ours, theirs = socket.socketpair()
            threading.Thread(target=process.serve, args=[Channel(theirs)], daemon=True).start()
        self._channel = Channel(ours)

    def is_alive(self) -> bool:
        return self._process is None or self._process.poll() is None

    def play(
        self,
        assignment: Assignment,
        keepers: Mapping[Colour, SeatKeeper],
        cores: GameCores | None,
        on_event: Callable[[Event], None],
        should_stop: Callable[[], bool],
    ) -> Fields:
        """If this raises, the referee cannot be used again."""
        self._send(assignment)
        kill_at = None
        with selectors.DefaultSelector() as selector:
            selector.register(self._channel.socket, selectors.EVENT_READ)
            while True:
                if selector.select(_CHECK_PERIOD_S):
                    message = self._receive()
                    if isinstance(message, Finished):
                        return message.fields
                    if isinstance(message, Call):
                        self._answer(message, keepers[message.colour] if message.colour else cores)
                    else:
                        on_event(message)
                elif kill_at is not None and time.monotonic() > kill_at:
                    raise Stopped
                if kill_at is None and should_stop():
                    self._send(Stop())
                    kill_at = time.monotonic() + _STOP_GRACE_S
                if cores and cores.is_newly_wanted():
                    self._send(Wanted())

    def close(self) -> None:
        self._channel.close()
        if self._process:
            self._process.kill()
            self._process.wait()

    def _answer(self, call: Call, callee: SeatKeeper | GameCores | None) -> None:
        try:
            answer = getattr(callee, call.method)(*call.arguments)
        except (PlatformFault, Stopped) as fault:
            answer = fault
        if not call.answered:
            return
        handles = answer.handles if isinstance(answer, Offer) and self._process else ()
        try:
            self._send(answer, handles)
        finally:
            for handle in handles:
                os.close(handle)

    def _send(self, message: object, descriptors: tuple[int, ...] = ()) -> None:
        # A referee that has died shows on the next read.
        with suppress(ConnectionError):
            self._channel.send(message, descriptors)

    def _receive(self) -> Finished | Call | Event:
        try:
            message: Finished | Call | Event = self._channel.receive()[0]
        except (EOFError, OSError):
            raise PlatformFault("The referee's process died.") from None
        return message


class RefereePool:
    def __init__(self) -> None:
        self._idle: list[RefereeLink] = []
        self._lock = threading.Lock()

    def take(self) -> RefereeLink:
        with self._lock:
            while self._idle:
                if (link := self._idle.pop()).is_alive():
                    return link
                link.close()
        try:
            return RefereeLink()
        except OSError as error:
            raise PlatformFault(f"A referee could not be started: {error}.") from None

    def put_back(self, link: RefereeLink) -> None:
        with self._lock:
            self._idle.append(link)

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()
