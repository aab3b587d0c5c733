"""JSON lines on descriptors that the agent's own reading and printing cannot touch."""

from __future__ import annotations

import os
import sys
from json import JSONDecoder, JSONEncoder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Bound now, in case the agent patches the json module.
_decode = JSONDecoder().raw_decode
_encode = JSONEncoder().encode
_MOVE_ONLY = {"move"}
OUTPUT_MARK = b"\x1e"


class Wire:
    def __init__(self, read_end: int, write_end: int) -> None:
        self.read_end = read_end
        self.write_end = write_end
        self._pending = b""
        self._output: int | None = None

    def mark_output(self) -> None:
        """Where the wire and the output are copied apart, a mark shows how much came before each message."""
        self._output = os.dup(2)

    @classmethod
    def take_standard_streams(cls) -> Wire:
        """Afterwards stdin is empty, and stdout is stderr."""
        wire = cls(os.dup(0), os.dup(1))
        empty = os.open(os.devnull, os.O_RDONLY)
        os.dup2(empty, 0)
        os.close(empty)
        os.dup2(2, 1)
        if sys.platform == "win32":
            import msvcrt

            for descriptor in (wire.read_end, wire.write_end):
                msvcrt.setmode(descriptor, os.O_BINARY)
        return wire

    def receive(self) -> dict[str, Any] | None:
        """None once the referee has gone."""
        while b"\n" not in self._pending:
            try:
                chunk = os.read(self.read_end, 65536)
            except ConnectionError:
                return None
            if not chunk:
                return None
            self._pending += chunk
        line, _, self._pending = self._pending.partition(b"\n")
        message: dict[str, Any] = _decode(line.decode())[0]
        return message

    def send(self, message: dict[str, Any]) -> None:
        # A string is encoded far sooner than an object is, and the agent's clock is running.
        text = f'{{"move":{_encode(message["move"])}}}' if message.keys() == _MOVE_ONLY else _encode(message)
        line = text.encode() + b"\n"
        try:
            if self._output is not None:
                os.write(self._output, OUTPUT_MARK)
            while line:
                line = line[os.write(self.write_end, line) :]
        except ConnectionError:
            os._exit(0)

    def switch_to(self, descriptor: int) -> None:
        for end in (self.read_end, self.write_end):
            os.dup2(descriptor, end, inheritable=False)
        os.close(descriptor)
