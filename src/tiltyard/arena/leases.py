"""Leases on this machine's cores, so that no two pieces of work share one, even across commands.

Work waits in line. Whoever is first holds a host-wide turnstile while it waits, so a command cannot take
back the core that it has just freed, and other work can tell that it should give way.

Memory has a line of its own. A game keeps its memory while it waits for a core, so whoever waits for
memory must not stand in its way.
"""

import os
import threading
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from tiltyard.arena.host_locks import try_lock
from tiltyard.files import MB
from tiltyard.referee.game import Stopped
from tiltyard.sandbox.portability import allowed_cores, memory_bytes

_RETRY_S = 0.02
_MEMORY_SHARE = 0.85


class Lease(NamedTuple):
    cores: tuple[int, ...]
    locks: tuple[int, ...] = ()
    gives_way: bool = False


@dataclass(eq=False)
class Want:
    cores: int
    # Taken as well, if they are free.
    spare: int = 0
    # It hands its cores over between moves, whenever others wait.
    gives_way: bool = False
    # It joins no line, and takes only what nobody else wants.
    background: bool = False
    # The cores that it had last. It takes them again if it can, and lets games that have yet to begin pass.
    last: Sequence[int] = ()
    # Called once, when it has waited for `patience_s`.
    on_wait: Callable[[], None] = field(default=lambda: None)
    patience_s: float = _RETRY_S


class Leases:
    """Whatever waits raises Stopped if it is told to stop first."""

    def __init__(self, most_cores: int | None = None) -> None:
        cores = allowed_cores()
        # With cores to spare, the first is left to the platform.
        self._cores = cores[1:] if len(cores) > 2 and (most_cores or 0) < len(cores) else cores
        self.core_count = min(len(self._cores), most_cores or len(cores))
        self.memory_mb = int(memory_bytes() * _MEMORY_SHARE / MB)
        self._turnstile_name = f"queue-{zlib.crc32(str(cores).encode()):08x}"
        self._turnstile: int | None = None
        self._changed = threading.Condition()
        self._line: list[Want] = []
        self._memory_line: list[object] = []
        self._held_cores = 0
        # Those whose work will not give way.
        self._kept_cores = 0
        self._held_mb = 0

    def capacity(self, cores: int, memory_mb: int) -> int:
        return max(1, min(self.core_count // cores, self.memory_mb // max(1, memory_mb)))

    def someone_waits(self) -> bool:
        """For a core. Looks twice, because work that finds a free one also passes through the turnstile."""
        with self._changed:
            if self._line:
                return True
        if not self._turnstile_is_held():
            return False
        time.sleep(_RETRY_S)
        return self._turnstile_is_held()

    def is_contended(self) -> bool:
        return bool(self._memory_line) or self.someone_waits()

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
        """Cores and memory for the whole of some work."""
        want = Want(cores, spare, gives_way=background, background=background, on_wait=on_wait)
        with self.reserve(memory_mb, want, should_stop):
            lease = self.take(want, should_stop)
            try:
                yield lease
            finally:
                self.give_back(lease)

    @contextmanager
    def reserve(self, memory_mb: int, want: Want, should_stop: Callable[[], bool]) -> Iterator[None]:
        def is_reserved() -> bool:
            is_next = self._memory_line[:1] in ([], [want])
            # Work that is too large for the machine may still run alone.
            fits = not self._held_mb or self._held_mb + memory_mb <= self.memory_mb
            if is_ours := not memory_mb or (is_next and fits):
                self._held_mb += memory_mb
            return is_ours

        with self._changed, ExitStack() as leaving:
            if not want.background:
                self._memory_line.append(want)
                leaving.callback(self._memory_line.remove, want)
            self._wait_for(is_reserved, want, should_stop)
        try:
            yield
        finally:
            with self._changed:
                self._held_mb -= memory_mb
                self._changed.notify_all()

    def take(self, want: Want, should_stop: Callable[[], bool]) -> Lease:
        want.cores = min(want.cores, self.core_count)
        taken: list[Lease] = []
        if should_stop():
            raise Stopped

        def is_taken() -> bool:
            if self._is_next(want) and (lease := self._try_take(want)):
                taken.append(lease)
            return bool(taken)

        with self._changed, ExitStack() as leaving:
            if not want.background:
                self._join_line(want)
                leaving.callback(self._leave_line, want)
            self._wait_for(is_taken, want, should_stop)
        return taken[0]

    def take_if_idle(self) -> Lease | None:
        """One core that nobody wants."""
        want = Want(1, gives_way=True, background=True)
        with self._changed:
            return self._try_take(want) if self._is_next(want) else None

    def give_back(self, lease: Lease) -> None:
        with self._changed:
            for descriptor in lease.locks:
                os.close(descriptor)
            self._held_cores -= len(lease.cores)
            self._kept_cores -= 0 if lease.gives_way else len(lease.cores)
            self._changed.notify_all()

    def _wait_for(self, done: Callable[[], bool], want: Want, should_stop: Callable[[], bool]) -> None:
        """The caller holds the condition, which is let go for its callbacks too."""
        tell_at: float | None = time.monotonic() + want.patience_s
        while not done():
            self._changed.wait(_RETRY_S)
            self._changed.release()
            try:
                if should_stop():
                    raise Stopped
                if tell_at is not None and time.monotonic() >= tell_at:
                    tell_at = None
                    want.on_wait()
            finally:
                self._changed.acquire()

    def _join_line(self, want: Want) -> None:
        passes = want.gives_way and not want.last
        place = next((at for at, other in enumerate(self._line) if passes and other.last), len(self._line))
        self._line.insert(place, want)

    def _leave_line(self, want: Want) -> None:
        self._line.remove(want)
        if self._turnstile is not None:
            os.close(self._turnstile)
            self._turnstile = None
        self._changed.notify_all()

    def _is_next(self, want: Want) -> bool:
        if want.background:
            return not self._line and not self._turnstile_is_held()
        # A move or two costs nothing to work that must wait for a long job to end anyway.
        soon_free = self.core_count - self._kept_cores
        ahead = self._line[: self._line.index(want)]
        if not all(want.gives_way and other.cores > soon_free for other in ahead):
            return False
        if self._turnstile is None:
            self._turnstile = try_lock(self._turnstile_name)
        return self._turnstile is not None

    def _try_take(self, want: Want) -> Lease | None:
        most = min(want.cores + want.spare * (len(self._line) <= 1), self.core_count - self._held_cores)
        if most < want.cores:
            return None
        held: dict[int, int] = {}
        with ExitStack() as undo:
            for core in dict.fromkeys([*want.last, *self._cores]):
                if len(held) < most and (descriptor := try_lock(f"core-{core}")) is not None:
                    held[core] = descriptor
                    undo.callback(os.close, descriptor)
            if len(held) < want.cores:
                return None
            undo.pop_all()
        self._held_cores += len(held)
        self._kept_cores += 0 if want.gives_way else len(held)
        return Lease(tuple(held), tuple(held.values()), want.gives_way)

    def _turnstile_is_held(self) -> bool:
        descriptor = try_lock(self._turnstile_name, shared=True)
        if descriptor is not None:
            os.close(descriptor)
        return descriptor is None
