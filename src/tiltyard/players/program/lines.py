"""The line protocol. docs/programs.md describes it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from tiltyard.files import printable
from tiltyard.games import Termination, get_game
from tiltyard.players.base import EntrantFault, Reply, Request
from tiltyard.players.connection import Connection, Garbled, HungUp, Silence
from tiltyard.players.process import ProcessPlayer

# The owner reads this in the output, and the advice looks for it there.
UNFLUSHED = "[It sent a line only once its input was closed.]"
STRAY = "[It printed this to standard output when no answer was due:]"
_LEAVING_S = 0.1


class LineConnection(Connection):
    """A message is {"line": its text}."""

    marks_output = False

    def encode(self, message: Mapping[str, object]) -> bytes:
        return str(message["text"]).encode()

    def decode(self, line: bytes) -> dict[str, Any]:
        return {"line": line.decode(errors="replace").strip()}


class LinePlayer(ProcessPlayer):
    connection_type = LineConnection
    can_fork = False

    def move(self, request: Request) -> Reply:
        assert self._connection is not None
        if stray := self._connection.take_unread().strip():
            self._output.add(b"%s %s\n" % (STRAY.encode(), stray))
        return super().move(request)

    def message(self, request: Request) -> Mapping[str, object]:
        lines = [
            f"seat {request.colour.seat}",
            *([] if request.clock_ms is None else [f"time_left_ms {request.clock_ms}"]),
            f"increment_ms {request.increment_ms}",
            *(f"view {line}" for line in request.fen.splitlines()),
            "move " + "\nmove ".join(request.legal_moves(get_game(self.setup.game))),
            "go\n",
        ]
        return {"text": "\n".join(lines)}

    def read_reply(self, answer: dict[str, Any], charged_s: float) -> Reply:
        return Reply(answer["line"], charged_s=charged_s)

    def confirm_ready(self, answer: dict[str, Any], left_s: float) -> None:
        if answer["line"] != "ready":
            said = printable(answer["line"])[:20]
            raise EntrantFault(Termination.MALFORMED_REPLY, f"printed {said!r} in place of `ready`")

    def look_into_silence(self) -> None:
        if self._close_input():
            self._output.add(f"{UNFLUSHED}\n".encode())

    def leave(self) -> None:
        if self._ready and not self._out_of_step:
            self.resume()
            self._close_input()
            self.suspend()

    def _close_input(self) -> bool:
        """Whether it then sent a line."""
        assert self._connection is not None
        self._connection.close_input()
        self._out_of_step = True
        self.delay_s += _LEAVING_S
        with suppress(Silence, HungUp, Garbled):
            return bool(self._connection.wait(_LEAVING_S, self.seat.rules.reply_bytes))
        return False
