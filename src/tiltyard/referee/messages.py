"""What a supervisor and a referee say to each other, beside events."""

import io
import os
import socket
from collections.abc import Sequence
from typing import Any, NamedTuple

from tiltyard.games import Colour
from tiltyard.games.base import GameFacts, GameFile
from tiltyard.players.launch import Loan
from tiltyard.referee.scoresheet import Fields
from tiltyard.referee.spec import GameSpec
from tiltyard.sandbox.base import Sandbox


class Assignment(NamedTuple):
    spec: GameSpec
    # A plug-in as the supervisor read it, since its file may have changed.
    plugin: tuple[GameFile, GameFacts] | None
    cores: tuple[int, ...]
    wants_events: bool
    # Whether the game hands its cores back between moves. If not, they belong to something longer-lived.
    gives_way: bool
    # Where the referee may wait while the game has none.
    every_core: tuple[int, ...]


class Stop:
    """May arrive at any time, even just after the game that it was meant for."""


class Wanted:
    """Other work waits for a core. Like Stop, it may arrive late."""


class Finished(NamedTuple):
    fields: Fields


class Call(NamedTuple):
    """A method of one seat's Host, or of the game's cores. The answer is its result, or what it raised."""

    colour: Colour | None
    method: str
    arguments: tuple[object, ...] = ()
    # Without an answer, it can be sent while a clock runs.
    answered: bool = True


class Offer(NamedTuple):
    """A Loan on its way. The handles are duplicates, which whoever accepts it must close."""

    handles: tuple[int, ...]
    output_is_pipe: bool
    terms: dict[str, Any]

    @staticmethod
    def of(sandbox: Sandbox, **terms: object) -> "Offer":
        is_pipe = isinstance(sandbox.output, io.FileIO)
        output = (os.dup if is_pipe else socket.dup)(sandbox.output.fileno())
        handles = socket.dup(sandbox.wire.fileno()), output
        return Offer(handles, is_pipe, {"freezer": sandbox.freezer, "relayed": sandbox.relayed, **terms})

    def accept(self, received: Sequence[int] = ()) -> Loan:
        """Another process knows the handles by the numbers that it `received`."""
        wire, output = received or self.handles
        if self.output_is_pipe:
            return Loan(socket.socket(fileno=wire), io.FileIO(output), **self.terms)
        with socket.socket(fileno=output) as stream:
            stream.setblocking(False)
            return Loan(socket.socket(fileno=wire), stream.makefile("rb", buffering=0), **self.terms)
