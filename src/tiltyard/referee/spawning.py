"""Starts referee processes. It imports little, so that a command can start one before its own imports."""

import socket
import subprocess
import sys

from tiltyard.sandbox import portability

Spawned = tuple["subprocess.Popen[bytes]", socket.socket]
_early: list[Spawned] = []


def give_head_start() -> None:
    """The first referee then loads while the command does, on another core."""
    if portability.passes_descriptors():
        _early.append(spawn())
        portability.keep_apart(_early[-1][0].pid)


def spawn() -> Spawned:
    """The process ends when the socket closes. Its own process group keeps Ctrl-C from it."""
    if _early:
        return _early.pop()
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", "-m", "tiltyard.referee.process"]
        return subprocess.Popen(
            command, stdin=theirs.fileno(), stdout=subprocess.DEVNULL, process_group=0
        ), ours
