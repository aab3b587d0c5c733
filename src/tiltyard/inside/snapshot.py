"""Snapshots: the loaded agent stays as it is, and forks a copy of itself for each game."""

import _random
import gc
import os
import select
import signal
import socket
import stat
import sys
from contextlib import suppress
from typing import Any

from .scratch import Scratch
from .wire import Wire

assert sys.platform != "win32", "a snapshot is never asked for where there is no fork"

_POLL_S = 0.02
# A page that the copy writes to exists twice, and both count against the limit.
_MOST_MEMORY_SHARE = 0.45


def serve_copies(wire: Wire, ready: dict[str, Any], isolated: bool, memory_mb: int) -> None:
    """Returns in each copy, on its own wire. If forking is unsound, says why, and returns at once."""
    scratch = Scratch([os.environ["TMPDIR"], *(["/dev/shm"] if isolated else [])])
    if obstacle := _obstacle(wire, scratch, memory_mb):
        wire.send(ready | {"forks": obstacle})
        return
    scratch.remember()
    offsets = {fd: os.lseek(fd, 0, os.SEEK_CUR) for fd, mode in _descriptors(wire) if stat.S_ISREG(mode)}
    generators = _random_generators()
    # The collector would touch every object, and so copy every page.
    gc.freeze()
    control = socket.socket(fileno=os.dup(wire.read_end))
    wire.send(ready | {"forks": True})
    copy = None
    while (descriptor := _await_game(control, copy, isolated)) is not None:
        scratch.restore()
        for fd, offset in offsets.items():
            os.lseek(fd, offset, os.SEEK_SET)
        copy = os.fork()
        if copy == 0:
            control.close()
            wire.switch_to(descriptor)
            _reseed(generators)
            wire.send(ready)
            return
        os.close(descriptor)
    os._exit(0)


def _await_game(control: socket.socket, copy: int | None, isolated: bool) -> int | None:
    """The next game's wire. The last copy is gone by then; if it crashes first, so do we, in the same way."""
    while not select.select([control], [], [], _POLL_S if copy else None)[0]:
        pid, status = os.waitpid(copy or 0, os.WNOHANG)
        if pid and (code := os.waitstatus_to_exitcode(status)):
            if code < 0:
                with suppress(OSError):
                    signal.signal(-code, signal.SIG_DFL)
                os.kill(os.getpid(), -code)
            os._exit(code)
        if pid:
            _end_others(None, isolated)
            copy = None
    descriptors = socket.recv_fds(control, 1, 1)[1]
    _end_others(copy, isolated)
    return descriptors[0] if descriptors else None


def _end_others(copy: int | None, isolated: bool) -> None:
    with suppress(ProcessLookupError):
        # Process 1 is ours only in a process namespace of our own, where -1 reaches no further.
        if isolated and os.getpid() < 10:
            os.kill(-1, signal.SIGKILL)
        elif copy:
            os.kill(copy, signal.SIGKILL)
    if copy:
        os.waitpid(copy, 0)


def _obstacle(wire: Wire, scratch: Scratch, memory_mb: int) -> str | None:
    threading = sys.modules.get("threading")
    threads = len(_listing("/proc/self/task")) or (threading.active_count() if threading else 1)
    if threads > 1:
        return "it has threads running after its import, which a copy would lose"
    if _has_children():
        return "it has processes running after its import"
    if any(stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode) for _, mode in _descriptors(wire)):
        return "it holds a pipe or socket, which copies would share"
    if _shares_memory():
        return "it holds shared memory, which copies would share"
    if _private_memory_mb() > _MOST_MEMORY_SHARE * memory_mb:
        return "it uses so much of its memory that a copy might not fit beside it"
    return "its import left too much in scratch space" if scratch.is_too_large() else None


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _private_memory_mb() -> float:
    with suppress(OSError), open("/proc/self/status") as status:  # noqa: PTH123
        return sum(int(line.split()[1]) for line in status if line.startswith("RssAnon:")) / 1024
    return 0


def _shares_memory() -> bool:
    with suppress(OSError), open("/proc/self/maps") as maps:  # noqa: PTH123
        return any(line.split()[1] in ("rw-s", "rwxs") for line in maps)
    return False


def _descriptors(wire: Wire) -> list[tuple[int, int]]:
    """Those that the agent opened, each with its file mode."""
    ours = {(info.st_dev, info.st_ino) for info in map(os.fstat, (2, wire.read_end))}
    found = []
    for fd in map(int, _listing("/dev/fd")):
        with suppress(OSError):
            info = os.fstat(fd)
            if (info.st_dev, info.st_ino) not in ours:
                found.append((fd, info.st_mode))
    return found


def _listing(folder: str) -> list[str]:
    with suppress(OSError):
        return [entry.name for entry in os.scandir(folder)]
    return []


def _random_generators() -> list[Any]:
    kinds: list[type] = [_random.Random]
    if numpy_random := sys.modules.get("numpy.random"):
        kinds.append(numpy_random.BitGenerator)
    if generator := getattr(sys.modules.get("torch"), "Generator", None):
        kinds.append(generator)
    # Objects that the agent froze are not listed.
    gc.unfreeze()
    return [thing for thing in gc.get_objects() if issubclass(type(thing), tuple(kinds))]


def _reseed(generators: list[Any]) -> None:
    """numba reseeds its own after a fork."""
    for generator in generators:
        if hasattr(generator, "seed"):
            generator.seed()
        else:
            generator.state = type(generator)().state
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    if default := getattr(sys.modules.get("torch"), "default_generator", None):
        default.seed()
