"""Locks that every Tiltyard on this machine sees, whoever runs it. The system frees them when we die."""

import os
import sys
import tempfile
from pathlib import Path

from tiltyard.faults import PlatformFault


def try_lock(name: str, shared: bool = False) -> int | None:
    """The descriptor that holds the lock until it is closed, or None if someone else has it."""
    default = tempfile.gettempdir() if sys.platform == "win32" else "/tmp"
    path = Path(os.environ.get("TILTYARD_LEASE_DIR") or default, f"tiltyard-{name}.lock")
    try:
        return try_lock_file(path, shared)
    except OSError as error:
        raise PlatformFault(
            f"{path}: {error.strerror}. Set TILTYARD_LEASE_DIR to a folder of yours."
        ) from None


def try_lock_file(path: Path, shared: bool = False) -> int | None:
    """Like `try_lock`. Raises OSError if the file cannot be made."""
    descriptor = _open(path)
    try:
        _lock(descriptor, shared)
    except OSError:
        os.close(descriptor)
        return None
    return descriptor


if sys.platform == "win32":
    import msvcrt

    def _open(path: Path) -> int:
        path.parent.mkdir(parents=True, exist_ok=True)
        return os.open(path, os.O_RDWR | os.O_CREAT)

    def _lock(descriptor: int, shared: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _open(path: Path) -> int:
        """Never for writing: the file may be another user's, in a folder that anyone can write to."""
        flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
        try:
            return os.open(path, flags)
        except FileNotFoundError:
            path.parent.mkdir(parents=True, exist_ok=True)
        try:
            descriptor = os.open(path, flags | os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            return os.open(path, flags)
        os.fchmod(descriptor, 0o444)
        return descriptor

    def _lock(descriptor: int, shared: bool) -> None:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
