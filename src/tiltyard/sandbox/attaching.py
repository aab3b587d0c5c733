"""A wire to a child process's standard input and output, on any system."""

import io
import os
import socket
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from typing import IO

from tiltyard.sandbox import portability


def attach(
    spawn: Callable[[int], "subprocess.Popen[bytes]"],
) -> tuple["subprocess.Popen[bytes]", socket.socket, io.RawIOBase]:
    """The process, its wire and its output. `spawn` is given its stdin and stdout, and pipes its stderr."""
    wire, their_wire = socket.socketpair()
    with ExitStack() as undo:
        undo.enter_context(wire)
        undo.enter_context(their_wire)
        if portability.passes_descriptors():
            process = spawn(their_wire.fileno())
            their_wire.close()
            assert process.stderr is not None
            output = _unblocked(process.stderr)
        else:
            process = spawn(subprocess.PIPE)
            output = _bridge(process, their_wire)
        undo.pop_all()
    return process, wire, output


def _unblocked(pipe: IO[bytes]) -> io.RawIOBase:
    assert isinstance(pipe, io.RawIOBase) and sys.platform != "win32"
    os.set_blocking(pipe.fileno(), False)
    return pipe


def _bridge(process: "subprocess.Popen[bytes]", wire: socket.socket) -> io.RawIOBase:
    """Windows can wait on sockets but not on pipes, so threads copy between the two."""
    stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
    assert stdin and stdout and stderr
    ours, theirs = socket.socketpair()
    with suppress(OSError):
        wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    _pump(wire.recv, stdin.write, [stdin.close, wire.close])
    _pump(stdout.read, wire.sendall, [stdout.close, partial(wire.shutdown, socket.SHUT_WR)])
    _pump(stderr.read, theirs.sendall, [stderr.close, theirs.close])
    with ours:
        ours.setblocking(False)
        return ours.makefile("rb", buffering=0)


def _pump(
    read: Callable[[int], bytes], write: Callable[[bytes], object], closers: Sequence[Callable[[], None]]
) -> None:
    def copy() -> None:
        with suppress(OSError, ValueError):
            while chunk := read(65536):
                write(chunk)
        for close in closers:
            with suppress(OSError):
                close()

    threading.Thread(target=copy, name="pipe-bridge", daemon=True).start()
