"""Objects and descriptors between two of our own processes. Never give one end to an agent: it unpickles."""

import os
import pickle
import socket
import struct
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

from tiltyard.sandbox.portability import passes_descriptors

_HEADER = struct.Struct("!I")
_MOST_DESCRIPTORS = 8

Spawned = tuple["subprocess.Popen[bytes]", socket.socket]


def spawn_module(module: str, prefix: Sequence[str] = (), **options: Any) -> Spawned:
    """Runs one of our modules, with the other end of the socket as its standard input."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [*prefix, sys.executable, "-P", "-m", module]
        return subprocess.Popen(command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, **options), ours


class Channel:
    def __init__(self, connection: socket.socket) -> None:
        self.socket = connection

    def send(self, message: object, descriptors: Sequence[int] = ()) -> None:
        body = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        header = _HEADER.pack(len(body))
        if sys.platform != "win32" and descriptors:
            socket.send_fds(self.socket, [header], descriptors)
            self.socket.sendall(body)
        else:
            self.socket.sendall(header + body)

    def receive(self) -> tuple[Any, list[int]]:
        """Raises EOFError once the other end has closed."""
        descriptors: list[int] = []
        header = b""
        if sys.platform != "win32" and passes_descriptors():
            header, descriptors, _, _ = socket.recv_fds(self.socket, _HEADER.size, _MOST_DESCRIPTORS)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        (size,) = _HEADER.unpack(header + self._read(_HEADER.size - len(header)))
        return pickle.loads(self._read(size)), descriptors

    def close(self) -> None:
        self.socket.close()

    def _read(self, size: int) -> bytes:
        parts = []
        while size:
            part = self.socket.recv(size)
            if not part:
                raise EOFError
            parts.append(part)
            size -= len(part)
        return b"".join(parts)
