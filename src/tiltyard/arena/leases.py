"""Leases on this machine's cores, so that no two pieces of work share one, even across commands.

Work waits in the order that it came. The first in line holds a host-wide turnstile while it waits, so a
command cannot take back the core that it has just freed, and background work can tell that it should go.
"""

import os
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import psutil

from tiltyard.arena.host_locks import try_lock
from tiltyard.files import MB
from tiltyard.referee.game import Stopped
from tiltyard.sandbox.portability import allowed_cores

_RETRY_S = 0.02
_MEMORY_SHARE = 0.85


@dataclass(frozen=True)
class Lease:
    cores: tuple[int, ...]


class Leases:
    def __init__(self, most_cores: int | None = None) -> None:
        cores = allowed_cores()
        # With cores to spare, the first is left to the platform.
        self._cores = cores[1:] if len(cores) > 2 and (most_cores or 0) < len(cores) else cores
        self.core_count = min(len(self._cores), most_cores or len(cores))
        self.memory_mb = int(psutil.virtual_memory().total * _MEMORY_SHARE / MB)
        self._turnstile = f"queue-{zlib.crc32(str(cores).encode()):08x}"
        self._changed = threading.Condition()
        self._line: list[object] = []
        self._held_cores = 0
        self._held_mb = 0

    def capacity(self, cores: int, memory_mb: int) -> int:
        return max(1, min(self.core_count // cores, self.memory_mb // max(1, memory_mb)))

    def someone_waits(self) -> bool:
        """Looks twice, because work that finds a free core also passes through the turnstile."""
        if not self._turnstile_is_held():
            return False
        time.sleep(_RETRY_S)
        return self._turnstile_is_held()

    @contextmanager
    def lease(
        self,
        cores: int,
        memory_mb: int,
        should_stop: Callable[[], bool],
        *,
        spare: int = 0,
        background: bool = False,
        on_wait: Callable[[], None] = lambda: None,
    ) -> Iterator[Lease]:
        """Waits for `cores`, and adds up to `spare` that are free. Raises Stopped if told to stop first."""
        cores = min(cores, self.core_count)
        held = self._acquire(cores, spare, memory_mb, background, should_stop, on_wait)
        try:
            yield Lease(tuple(held))
        finally:
            with self._changed:
                for descriptor in held.values():
                    os.close(descriptor)
                self._held_cores -= len(held)
                self._held_mb -= memory_mb
                self._changed.notify_all()

    def _acquire(
        self,
        cores: int,
        spare: int,
        memory_mb: int,
        background: bool,
        should_stop: Callable[[], bool],
        on_wait: Callable[[], None],
    ) -> dict[int, int]:
        ticket, turnstile, has_waited = object(), None, False
        with ExitStack() as leaving:
            if not background:
                with self._changed:
                    self._line.append(ticket)
                leaving.callback(self._leave_line, ticket)
            while not should_stop():
                with self._changed:
                    if background:
                        may_try = not self._line and not self._turnstile_is_held()
                    else:
                        if turnstile is None and self._line[0] is ticket:
                            turnstile = try_lock(self._turnstile)
                            if turnstile is not None:
                                leaving.callback(os.close, turnstile)
                        may_try = turnstile is not None
                    if may_try and (held := self._try_take(cores, spare, memory_mb)):
                        return held
                    woken = self._changed.wait(_RETRY_S)
                if not woken and not has_waited:
                    has_waited = True
                    on_wait()
        raise Stopped

    def _leave_line(self, ticket: object) -> None:
        with self._changed:
            self._line.remove(ticket)
            self._changed.notify_all()

    def _try_take(self, cores: int, spare: int, memory_mb: int) -> dict[int, int]:
        # Work that is too large for the machine may still run alone.
        if self._held_cores and self._held_mb + memory_mb > self.memory_mb:
            return {}
        most = min(cores + spare * (len(self._line) <= 1), self.core_count - self._held_cores)
        held: dict[int, int] = {}
        with ExitStack() as undo:
            for core in self._cores:
                if len(held) < most and (descriptor := try_lock(f"core-{core}")) is not None:
                    held[core] = descriptor
                    undo.callback(os.close, descriptor)
            if len(held) < cores:
                return {}
            undo.pop_all()
        self._held_cores += len(held)
        self._held_mb += memory_mb
        return held

    def _turnstile_is_held(self) -> bool:
        descriptor = try_lock(self._turnstile, shared=True)
        if descriptor is not None:
            os.close(descriptor)
        return descriptor is None
