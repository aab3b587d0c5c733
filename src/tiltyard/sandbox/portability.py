"""What this system can do. Tests turn these off to take the paths that Windows takes."""

import os
import socket
import sys
from collections.abc import Iterable
from contextlib import suppress


def passes_descriptors() -> bool:
    return hasattr(socket, "send_fds")


def allowed_cores() -> list[int]:
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    return list(range(os.cpu_count() or 1))


def pin_thread(cores: Iterable[int]) -> None:
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setaffinity(0, cores)
