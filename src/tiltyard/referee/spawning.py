"""Starts referee processes. It imports little, so that a command can start one before its own imports."""

from tiltyard.sandbox import portability
from tiltyard.sandbox.channel import Spawned, spawn_module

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
    return spawn_module("tiltyard.referee.process", process_group=0)
