"""The janitor: a process that outlives the supervisor, to remove its containers once its pipe closes.

A container's name says which process owns it, so those whose janitor was killed too go at the next start.
"""

import os
import socket
import subprocess
import sys
import time
import zlib
from collections.abc import Callable
from contextlib import suppress

import psutil

from tiltyard.faults import PlatformFault
from tiltyard.sandbox.containers.engine import Engine, own_process_group
from tiltyard.sandbox.containers.groups import Groups

# The engine may still be making a container that was asked for just before its owner died.
_SWEEP_DELAYS_S = (0, 2, 8)


class Janitor:
    def __init__(self, engine: Engine) -> None:
        self.prefix = f"{_host_prefix()}{_process_name(os.getpid())}-{os.urandom(3).hex()}-"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, engine.name, self.prefix],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            **own_process_group(),
        )
        _remove_where(engine, _is_orphan)

    def dismiss(self) -> None:
        if self._process.returncode is None:
            self._process.communicate(b"done")


def remove(groups: Groups) -> None:
    """cgroup v1 cannot kill a frozen process."""
    if groups.freezer_file:
        with suppress(PlatformFault):
            groups.thaw()
    groups.engine.remove(groups.container)


def _remove_where(engine: Engine, is_unwanted: Callable[[str], bool]) -> None:
    for name in filter(is_unwanted, engine.ask("ps", "--all", "--format", "{{.Names}}").split()):
        with suppress(PlatformFault):
            remove(Groups.of(engine, name))


def _host_prefix() -> str:
    """Several machines may share one engine, and each knows only its own processes."""
    return f"tiltyard-{zlib.crc32(socket.gethostname().encode()):08x}-"


def _process_name(pid: int) -> str:
    """With the seconds from boot to its start, which a change to the clock does not move."""
    return f"{pid}.{round(psutil.Process(pid).create_time() - psutil.boot_time())}"


def _is_orphan(container: str) -> bool:
    if not container.startswith(_host_prefix()):
        return False
    try:
        pid, started = map(int, container.removeprefix(_host_prefix()).split("-")[0].split("."))
        return abs(int(_process_name(pid).split(".")[1]) - started) > 2
    except psutil.NoSuchProcess:
        return True
    except (psutil.Error, ValueError):
        return False


def main() -> None:
    engine, prefix = Engine.find(sys.argv[1]), sys.argv[2]
    was_dismissed = sys.stdin.buffer.read()
    for delay_s in _SWEEP_DELAYS_S[: 1 if was_dismissed else None]:
        time.sleep(delay_s)
        with suppress(PlatformFault):
            _remove_where(engine, lambda name: name.startswith(prefix))


if __name__ == "__main__":
    main()
