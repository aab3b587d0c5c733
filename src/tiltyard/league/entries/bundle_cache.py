"""A worker's unpacked bundles: checked against their hashes, and kept within a size.

A job holds each bundle that it loads until it ends, and a bundle that is held is never evicted.
"""

import logging
import os
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass

from tiltyard.files import MB
from tiltyard.intake.store import BundleStore, files_in, hash_folder, outline_of
from tiltyard.league.jobs.context import this_job, this_worker

log = logging.getLogger(__name__)
# Files whose sizes and times have not changed are read again only this often.
_TRUST_S = 3600
# A bundle that was just admitted is not in storage yet, and this may be its only copy.
_NEW_S = 3600
_SETTLED_S = 60
_SPARE_DISK_BYTES = 64 * MB

_lock = threading.RLock()
_holders: Counter[str] = Counter()
_times_damaged: Counter[str] = Counter()
_verified: dict[str, tuple[int, float]] = {}
_sizes: dict[str, int] = {}


@dataclass(frozen=True)
class Cache:
    store: BundleStore

    def hold(self, digest: str) -> None:
        job = this_job.get()
        if job is not None and digest not in job.bundles:
            with _lock:
                _holders[digest] += 1
                job.bundles[digest] = _times_damaged[digest]
            job.cleanup.callback(_let_go, digest)

    def has_intact(self, digest: str, *, thorough: bool = False) -> bool:
        """A damaged copy is removed, with any warm agent that loaded it."""
        if not self.store.has(digest):
            return False
        folder = self.store.root / digest
        with suppress(OSError):
            outline = outline_of(folder)
            known, checked_at = _verified.get(digest, (None, 0))
            if known == outline and time.monotonic() - checked_at < _TRUST_S and not thorough:
                return True
            if hash_folder(folder) == digest:
                _verified[digest] = outline, time.monotonic()
                return True
        log.warning("this worker's copy of the bundle %s is damaged", digest[:12])
        _times_damaged[digest] += 1
        self._remove(digest)
        return False

    def note_use(self, digest: str) -> None:
        """The job now has a sound copy: damage that was found until here did not touch it."""
        if job := this_job.get():
            job.bundles[digest] = _times_damaged[digest]
        with suppress(OSError):
            os.utime(self.store.root / digest)

    def find_spoiled(self, *, thorough: bool) -> str | None:
        """A bundle of this job's that has been damaged since it was loaded, or, if `thorough`, removed."""
        job = this_job.get()
        for digest, times in job.bundles.items() if job else ():
            is_intact = self.has_intact(digest, thorough=thorough)
            if _times_damaged[digest] != times or (thorough and not is_intact):
                return digest
        return None

    def make_room(self, more_bytes: int, limit_bytes: int, is_stored: Callable[[str], bool]) -> None:
        """Evicts the least recently used. What running jobs need stays, even beyond the limit."""
        self.store.root.mkdir(parents=True, exist_ok=True)
        sizes = {digest: self._size(digest) for digest in self.store.digests()}
        short_on_disk = more_bytes + _SPARE_DISK_BYTES - shutil.disk_usage(self.store.root).free
        excess = max(sum(sizes.values()) + more_bytes - limit_bytes, short_on_disk)
        for digest in sorted(sizes, key=self._idle_s, reverse=True) if excess > 0 else ():
            if excess > 0 and (self._idle_s(digest) > _NEW_S or is_stored(digest)) and self._evict(digest):
                excess -= sizes[digest]

    def keep_only(self, stored: Container[str]) -> None:
        """What has been removed from storage, perhaps through another worker, goes here too."""
        for digest in self.store.digests():
            # One that has played here was in storage once.
            if digest not in stored and self._idle_s(digest) > (
                _SETTLED_S if digest in _verified else _NEW_S
            ):
                self._evict(digest)
        self.store.sweep(time.time())

    def _evict(self, digest: str) -> bool:
        with _lock:
            if _holders[digest]:
                return False
            self._remove(digest)
            return True

    def _remove(self, digest: str) -> None:
        if this_worker.supervisor:
            this_worker.supervisor.discard_warm(digest)
        self.store.remove(digest)
        _verified.pop(digest, None)
        _sizes.pop(digest, None)

    def _size(self, digest: str) -> int:
        if digest not in _sizes:
            with suppress(OSError):
                _sizes[digest] = sum(
                    path.stat().st_size for path in files_in(self.store.root / digest).values()
                )
        return _sizes.get(digest, 0)

    def _idle_s(self, digest: str) -> float:
        with suppress(OSError):
            return time.time() - (self.store.root / digest).stat().st_mtime
        return 0


def _let_go(digest: str) -> None:
    with _lock:
        _holders[digest] -= 1
        if not _holders[digest]:
            del _holders[digest]
