"""Lines to and from one sandbox, with a fair stopwatch. All that arrives is untrusted."""

import io
import json
import select
import socket
from collections.abc import Callable, Mapping
from contextlib import suppress
from time import perf_counter
from typing import Any

from pydantic_core import to_json

from tiltyard.faults import PlatformFault
from tiltyard.files import KB, MB
from tiltyard.inside.wire import OUTPUT_MARK
from tiltyard.players.output import Output

# We wait in slices, because only a wait that overruns shows that we, not the agent, were held up.
SLICE_S = 0.025
TOLERATED_LATENESS_S = 0.010
STALL_S = 0.25
# No clock runs while we wait for relayed output, so an agent that withholds its marks gets this much in all.
OUTPUT_PATIENCE_S = 2.0

_decode = json.JSONDecoder().raw_decode
_CHUNK_BYTES = 64 * KB
_READABLE = getattr(select, "POLLIN", 1)


class _SelectingPoll:
    """As much of `select.poll` as is used here, for Windows."""

    def __init__(self) -> None:
        self._descriptors: list[int] = []

    def register(self, descriptor: int, events: int) -> None:
        self._descriptors.append(descriptor)

    def unregister(self, descriptor: int) -> None:
        self._descriptors.remove(descriptor)

    def poll(self, timeout_ms: float) -> list[tuple[int, int]]:
        return [
            (ready, _READABLE) for ready in select.select(self._descriptors, [], [], timeout_ms / 1000)[0]
        ]


def _poll_for(*descriptors: int) -> _SelectingPoll:
    """Without `selectors`, whose own work would be on the agent's clock."""
    poll: _SelectingPoll = getattr(select, "poll", _SelectingPoll)()
    for descriptor in descriptors:
        poll.register(descriptor, _READABLE)
    return poll


class Silence(Exception):
    """The time is up."""


class HungUp(Exception):
    """The other end is closed."""


class Garbled(Exception):
    """The message says what was wrong with the line."""


class Connection:
    # Whether the other end marks its output before each message, where the two are relayed apart.
    marks_output = True

    def __init__(
        self,
        wire: socket.socket,
        stream: io.RawIOBase,
        output: Output,
        tend: Callable[[], None],
        relayed: bool = False,
    ) -> None:
        self.wire = wire
        # What the last `ask` or `wait` cost the agent, even if it raised.
        self.charged_s = 0.0
        self._stream = stream
        self._output = output
        self._tend = tend
        self._pending = b""
        self._hung_up = False
        self._stream_open = True
        self._was_quiet = False
        self._relayed = relayed
        self._marks_due = 0
        self._patience_s = OUTPUT_PATIENCE_S
        wire.setblocking(False)
        self._wire_number = wire.fileno()
        self._either = _poll_for(self._wire_number, stream.fileno())

    @property
    def waited_for_output_s(self) -> float:
        return OUTPUT_PATIENCE_S - max(0, self._patience_s)

    def ask(self, message: Mapping[str, object], limit_s: float, limit_bytes: int) -> dict[str, Any]:
        line = self.encode(message)
        self._pending = b""
        # The agent may have printed the mark's character itself.
        if self._marks_due < 0:
            self._marks_due = 0
        return self._exchange(line, limit_s, limit_bytes)

    def encode(self, message: Mapping[str, object]) -> bytes:
        return to_json(message) + b"\n"

    def decode(self, line: bytes) -> dict[str, Any]:
        try:
            message, end = _decode(text := line.decode())
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict) or end < len(text):
            raise Garbled("sent a reply that is not a JSON object")
        return message

    def tell(self, message: Mapping[str, object]) -> None:
        """Only for a few bytes, which never have to wait."""
        self._send(self.encode(message))

    def take_unread(self) -> bytes:
        """What came when nothing was asked."""
        self._receive(_CHUNK_BYTES)
        unread, self._pending = self._pending, b""
        return unread

    def close_input(self) -> None:
        with suppress(OSError):
            self.wire.shutdown(socket.SHUT_WR)

    def wait(self, limit_s: float, limit_bytes: int) -> dict[str, Any]:
        return self._exchange(b"", limit_s, limit_bytes)

    def poll(self, limit_bytes: int) -> dict[str, Any] | None:
        """A message that has already arrived."""
        self._receive(limit_bytes)
        return self._take_message(limit_bytes)

    def is_closed(self) -> bool:
        try:
            return self._hung_up or not self.wire.recv(1, socket.MSG_PEEK)
        except BlockingIOError:
            return False
        except OSError:
            return True

    def drain_output(self) -> None:
        """Takes at most one full pipe, so that a flood cannot hold us here."""
        for _ in range(MB // _CHUNK_BYTES + 1):
            if not self._read_output():
                return

    def finish_reading(self) -> None:
        """Reads what was printed before the last reply, unless the wait for it showed that nothing was."""
        if self._relayed or not self._was_quiet:
            self.read_all_output()
        self._was_quiet = False

    def read_all_output(self) -> None:
        """With what is still being relayed."""
        if self._relayed:
            self._await_output()
        self.drain_output()

    def _await_output(self) -> None:
        """Until the last message's mark has come, or the end of the output if the agent has gone."""
        deadline = perf_counter() + self._patience_s
        output = _poll_for(self._stream.fileno())
        while self._stream_open and (self._marks_due > 0 or self._hung_up) and self._patience_s > 0:
            output.poll(self._patience_s * 1000)
            self._read_output()
            self._patience_s = deadline - perf_counter()

    def _exchange(self, unsent: bytes, limit_s: float, limit_bytes: int) -> dict[str, Any]:
        self.charged_s = 0.0
        self._was_quiet = quiet = False
        tended = mark = perf_counter()
        while True:
            if unsent:
                unsent = self._send(unsent)
            elif (message := self._take_message(limit_bytes)) is not None:
                self._was_quiet = quiet
                return message
            if self.charged_s >= limit_s:
                # A reply that is waiting always counts before a flag does.
                if (message := self.poll(limit_bytes)) is not None:
                    self.charged_s = limit_s
                    return message
                raise Silence
            left_s = limit_s - self.charged_s
            slice_s = 0.001 if unsent else SLICE_S
            slice_s = left_s if left_s < slice_s else slice_s
            ready = self._either.poll(slice_s * 1000)
            now = perf_counter()
            quiet = len(ready) == 1
            for number, _ in ready:
                self._receive(limit_bytes) if number == self._wire_number else self._read_output()
            if (elapsed_s := now - mark) <= slice_s + TOLERATED_LATENESS_S:
                self.charged_s += elapsed_s if elapsed_s < left_s else left_s
            else:
                self._charge_overrun(elapsed_s, slice_s, left_s)
            mark = now
            if now - tended >= SLICE_S and b"\n" not in self._pending:
                self._tend()
                tended = now

    def _charge_overrun(self, elapsed_s: float, slice_s: float, left_s: float) -> None:
        if b"\n" not in self._pending:
            if elapsed_s > max(STALL_S, left_s):
                raise PlatformFault(f"The referee stalled for {elapsed_s:.1f} s, past a deadline.")
            self.charged_s += slice_s

    def _send(self, data: bytes) -> bytes:
        try:
            return data[self.wire.send(data) :]
        except BlockingIOError:
            return data
        except OSError:
            self._hung_up = True
            return b""

    def _receive(self, limit_bytes: int) -> None:
        if len(self._pending) > limit_bytes:
            return
        try:
            chunk = self.wire.recv(limit_bytes + 2 if limit_bytes < _CHUNK_BYTES else _CHUNK_BYTES)
        except BlockingIOError:
            return
        except OSError:
            chunk = b""
        self._pending += chunk
        self._hung_up = not chunk

    def _take_message(self, limit_bytes: int) -> dict[str, Any] | None:
        line, newline, rest = self._pending.partition(b"\n")
        if len(line) > limit_bytes:
            raise Garbled(f"sent a reply of more than {limit_bytes} bytes")
        if not newline:
            if self._hung_up:
                raise HungUp
            return None
        self._pending = rest
        self._marks_due += self.marks_output
        return self.decode(line)

    def _read_output(self) -> bool:
        if not self._stream_open:
            return False
        try:
            chunk = self._stream.read(_CHUNK_BYTES)
        except OSError:
            chunk = b""
        if chunk and self._relayed:
            self._marks_due -= chunk.count(OUTPUT_MARK)
            self._output.add(chunk.replace(OUTPUT_MARK, b""))
        elif chunk:
            self._output.add(chunk)
        elif chunk is not None:
            self._stream_open = False
            self._either.unregister(self._stream.fileno())
        return bool(chunk)
