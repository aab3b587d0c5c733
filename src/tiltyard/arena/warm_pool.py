"""Loaded agents between games. They are frozen, and a game that takes one has it to itself."""

import threading
from collections.abc import Callable
from typing import NamedTuple

from tiltyard.sandbox.base import Sandbox
from tiltyard.sandbox.spec import Runtime


class Parked(NamedTuple):
    key: str
    sandbox: Sandbox
    runtime: Runtime
    forks: bool
    digests: frozenset[str]
    expires_at: float


class WarmPool:
    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._lock = threading.Lock()
        # The one that has been idle for longest is first.
        self._parked: list[Parked] = []

    def __len__(self) -> int:
        return len(self._parked)

    def holds(self, key: str) -> bool:
        with self._lock:
            return any(parked.key == key for parked in self._parked)

    def take(self, key: str) -> Parked | None:
        with self._lock:
            found = next((parked for parked in reversed(self._parked) if parked.key == key), None)
            if found:
                self._parked.remove(found)
            return found

    def put(self, parked: Parked) -> None:
        with self._lock:
            self._parked.append(parked)
            evicted = self._parked.pop(0) if len(self._parked) > self._limit else None
        if evicted:
            evicted.sandbox.destroy()

    def expire(self, now: float) -> None:
        self.discard(lambda parked: parked.expires_at <= now)

    def discard(self, unwanted: Callable[[Parked], bool]) -> None:
        with self._lock:
            leaving = [parked for parked in self._parked if unwanted(parked)]
            self._parked = [parked for parked in self._parked if parked not in leaving]
        for parked in leaving:
            parked.sandbox.destroy()
