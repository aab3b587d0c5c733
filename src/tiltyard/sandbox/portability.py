"""What this system can do. Tests turn these off to take the paths that Windows takes."""

import os
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path


def passes_descriptors() -> bool:
    return hasattr(socket, "send_fds")


def allowed_cores() -> list[int]:
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def memory_bytes() -> int:
    if sys.platform != "win32":
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    import psutil

    return psutil.virtual_memory().total


def pin_thread(cores: Iterable[int], thread: int = 0) -> None:
    """The default is the caller's thread."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setaffinity(thread, cores)


def pin_process(cores: Iterable[int], pid: int) -> None:
    """All of its threads."""
    for thread in Path(f"/proc/{pid}/task").glob("*"):
        pin_thread(cores, int(thread.name))


def keep_apart(pid: int) -> None:
    """Confines a new child to other cores than ours, where the scheduler may leave it for a while."""
    first, *others = allowed_cores()
    if others:
        pin_thread(others, pid)
        pin_thread([first])
        pin_thread([first, *others])
