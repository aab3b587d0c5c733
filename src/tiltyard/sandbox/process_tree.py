"""Stand-ins for control groups, on any system. They slow a careless agent, and do not hold a hostile one."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import psutil

_MB = 1024 * 1024
_LISTING_LIFE_S = 0.5
_WATCH_PERIOD_S = 0.1


class ProcessTree:
    """A process and its descendants. It is also their freezer."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._members: list[psutil.Process] = []
        self._listed_at = float("-inf")
        with suppress(psutil.Error):
            self._members = [psutil.Process(pid)]
        self._born = self._members[0].create_time() if self._members else None

    def __getstate__(self) -> tuple[int, float | None]:
        return self._pid, self._born

    def __setstate__(self, state: tuple[int, float | None]) -> None:
        ProcessTree.__init__(self, state[0])
        if self._born != state[1]:
            self._members = []

    def members(self, life_s: float = 0) -> list[psutil.Process]:
        """Listing reads every process on the machine, so a recent list may stand. Orphans stay on it."""
        if time.monotonic() - self._listed_at >= life_s:
            members = [member for member in self._members if member.is_running()]
            with suppress(psutil.Error, IndexError):
                members += [child for child in members[0].children(recursive=True) if child not in members]
            self._members, self._listed_at = members, time.monotonic()
        return self._members

    def freeze(self) -> None:
        _apply(psutil.Process.suspend, self.members(_LISTING_LIFE_S))

    def thaw(self) -> None:
        _apply(psutil.Process.resume, self.members(float("inf")))

    def kill(self) -> None:
        _apply(psutil.Process.kill, self.members())

    def move_to(self, cores: Sequence[int]) -> None:
        """macOS cannot pin a process to a core."""
        _apply(lambda member: getattr(member, "cpu_affinity", list)(list(cores)), self.members())

    def memory_mb(self) -> float:
        sizes: list[int] = []
        _apply(lambda member: sizes.append(member.memory_info().rss), self.members(_LISTING_LIFE_S))
        return max(sizes, default=0) / _MB


def _apply(action: Callable[[psutil.Process], object], members: Iterable[psutil.Process]) -> None:
    for member in members:
        with suppress(psutil.Error, OSError, ValueError):
            action(member)


class MemoryWatch:
    """Kills a tree soon after one of its processes passes the limit."""

    def __init__(self, pid: int, limit_mb: int) -> None:
        self.peak_mb = 0.0
        self.tripped = False
        self._tree = ProcessTree(pid)
        self._limit_mb = limit_mb
        self._stopped = threading.Event()
        threading.Thread(target=self._watch, name="memory-watch", daemon=True).start()

    def sample(self) -> float:
        self.peak_mb = max(self.peak_mb, self._tree.memory_mb())
        return self.peak_mb

    def stop(self) -> None:
        self._stopped.set()

    def _watch(self) -> None:
        while not self._stopped.wait(_WATCH_PERIOD_S):
            if self.sample() > self._limit_mb:
                self.tripped = True
                self._tree.kill()
                return
