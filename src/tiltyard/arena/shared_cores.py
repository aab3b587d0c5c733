"""Games that have no clock and only wait for a server share a core, so that the server is kept busy."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tiltyard.arena.leases import Lease, Leases
from tiltyard.referee.game import Stopped

GAMES_PER_CORE = 16
_MEMORY_MB = GAMES_PER_CORE * 256
_RETRY_S = 0.05


@dataclass(eq=False)
class _Share:
    lease: Lease
    release: ExitStack
    games: int = 1


class SharedCores:
    def __init__(self, leases: Leases) -> None:
        self._leases = leases
        self._shares: list[_Share] = []
        self._lock = threading.Lock()
        self._door = threading.Lock()

    @property
    def capacity(self) -> int:
        return GAMES_PER_CORE * self._leases.capacity(1, _MEMORY_MB)

    @contextmanager
    def lease(self, should_stop: Callable[[], bool]) -> Iterator[Lease]:
        while not self._door.acquire(timeout=_RETRY_S):
            if should_stop():
                raise Stopped
        try:
            share = self._join() or self._open(should_stop)
        finally:
            self._door.release()
        try:
            yield share.lease
        finally:
            with self._lock:
                share.games -= 1
                if not share.games:
                    self._shares.remove(share)
                    share.release.close()

    def _join(self) -> _Share | None:
        # Otherwise a steady stream of such games would keep the core for ever.
        if self._leases.someone_waits():
            return None
        with self._lock:
            share = next((share for share in self._shares if share.games < GAMES_PER_CORE), None)
            if share:
                share.games += 1
            return share

    def _open(self, should_stop: Callable[[], bool]) -> _Share:
        release = ExitStack()
        share = _Share(release.enter_context(self._leases.lease(1, _MEMORY_MB, should_stop)), release)
        with self._lock:
            self._shares.append(share)
        return share
