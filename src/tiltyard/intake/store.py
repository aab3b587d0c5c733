"""Immutable folders, named by the hash of their contents.

A bundle appears and disappears by one rename, so any number of processes may share a store without a lock.
"""

import contextlib
import hashlib
import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path

from tiltyard.faults import PlatformFault
from tiltyard.files import cache_dir
from tiltyard.intake.agent import Bundle

_DIGEST = re.compile(r"[0-9a-f]{64}")
_SCRATCH = ".scratch-"
_BUILDS = ".builds"
_DAY_S = 86_400
_CACHE_KEEPS_S = 30 * _DAY_S


class BundleStore:
    def __init__(self, root: Path) -> None:
        self.root = Path(root).resolve()

    def has(self, digest: str) -> bool:
        return bool(_DIGEST.fullmatch(digest)) and (self.root / digest).is_dir()

    def get(self, digest: str) -> Bundle:
        if not self.has(digest):
            raise PlatformFault(f"The bundle {digest[:12]} is missing from {self.root}.")
        return Bundle(digest=digest, path=self.root / digest)

    def digests(self) -> list[str]:
        return sorted(path.name for path in self.root.glob("*") if _DIGEST.fullmatch(path.name))

    def add(self, files: Mapping[str, bytes]) -> Bundle:
        """Stores a few small files whose names we chose ourselves."""
        with self.scratch() as folder:
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content)
            return self.keep(folder)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """An empty folder that `keep` can turn into a bundle. Otherwise it is removed."""
        folder = self._scratch_path()
        try:
            folder.mkdir(parents=True)
            yield folder
        except OSError as error:
            raise PlatformFault(f"Cannot write to {self.root}: {error.strerror or error}.") from error
        finally:
            _remove_tree(folder)

    def keep(self, folder: Path) -> Bundle:
        digest = hash_folder(folder)
        final = self.root / digest
        if not final.is_dir():
            _seal(folder)
            try:
                folder.rename(final)
            except OSError:
                # Another process has just stored the same files.
                if not final.is_dir():
                    raise
        with contextlib.suppress(PermissionError):
            os.utime(final)
            # Only now, because macOS will not rename a read-only folder.
            final.chmod(0o555)
        return Bundle(digest=digest, path=final)

    def remove(self, digest: str) -> None:
        if not self.has(digest):
            return
        _remove_tree(self.root / _BUILDS / digest)
        doomed = self._scratch_path()
        with contextlib.suppress(FileNotFoundError):
            (self.root / digest).chmod(0o755)
            (self.root / digest).rename(doomed)
        _remove_tree(doomed)

    def sweep(self, now: float, *, bundles_older_than_s: float | None = None) -> None:
        """Removes what killed processes left behind and, if asked, bundles not handed in for so long."""
        for path in self.root.glob("*"):
            with contextlib.suppress(OSError):
                age_s = now - path.stat().st_mtime
                if path.name.startswith(_SCRATCH) and age_s > _DAY_S:
                    _remove_tree(path)
                elif bundles_older_than_s is not None and age_s > bundles_older_than_s:
                    self.remove(path.name)

    def _scratch_path(self) -> Path:
        return self.root / f"{_SCRATCH}{uuid.uuid4().hex}"


def default_store() -> BundleStore:
    """The command line's store. It is a cache, so it forgets what has not played for a month."""
    store = BundleStore(cache_dir() / "bundles")
    store.sweep(time.time(), bundles_older_than_s=_CACHE_KEEPS_S)
    return store


def builds_of(bundle: Bundle) -> Path:
    """Builds hold its source, so they go when it does."""
    return bundle.path.parent / _BUILDS / bundle.digest


def files_in(folder: Path) -> dict[str, Path]:
    """Every file by its relative name, in an order that is the same on every system."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return dict(sorted((path.relative_to(folder).as_posix(), path) for path in found))


def outline_of(folder: Path) -> int:
    """Differs once a file is added, removed or written to. No file is read."""
    stats = ((name, path.stat()) for name, path in files_in(folder).items())
    return hash(tuple((name, each.st_size, each.st_ino, each.st_ctime_ns) for name, each in stats))


def hash_folder(folder: Path) -> str:
    """Covers names and contents, and neither times nor modes. Records name bundles by it for ever."""
    whole = hashlib.sha256(b"tiltyard bundle 1\0")
    for name, path in files_in(folder).items():
        with path.open("rb") as file:
            whole.update(name.encode() + b"\0" + hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()


def _seal(folder: Path) -> None:
    for parent, folders, names in os.walk(folder, topdown=False):
        for name in names:
            path = Path(parent, name)
            # After a power cut, a bundle's name must not stand for half-written files.
            with path.open("r+b") as file:
                os.fsync(file.fileno())
            path.chmod(0o444)
        for name in folders:
            Path(parent, name).chmod(0o555)


def _remove_tree(folder: Path) -> None:
    for parent, _, names in os.walk(folder):
        # POSIX wants the folder writable; Windows wants the file writable too.
        for name in [".", *(names if os.name == "nt" else ())]:
            with contextlib.suppress(OSError):
                Path(parent, name).chmod(0o755)
    shutil.rmtree(folder, ignore_errors=True)
