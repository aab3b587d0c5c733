"""Telling a full disk from other failures, for the pages and the health check."""

import errno
import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import DatabaseError

from tiltyard.files import MB

# With less than this, the next transaction may not fit.
_LEAST_ROOM = 1 * MB
_FAILURE_COUNTS_FOR_S = 60
_POSTGRESQL_DISK_FULL = "53100"
_full_until = 0.0


def free_bytes() -> int:
    return shutil.disk_usage(settings.DATA_DIR).free


def is_full() -> bool:
    """A quota, or the disk of a database elsewhere, shows only when a write fails."""
    return free_bytes() < _LEAST_ROOM or time.monotonic() < _full_until


def note_failure(error: BaseException | None) -> bool:
    """Whether it was for want of room."""
    global _full_until
    if isinstance(error, DatabaseError) and free_bytes() < _LEAST_ROOM:
        # SQLite may call it an I/O error.
        return True
    while error is not None:
        if (
            getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
            or getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
            or getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
        ):
            _full_until = time.monotonic() + _FAILURE_COUNTS_FOR_S
            return True
        error = error.__cause__ or error.__context__
    return False


@contextmanager
def unless_full() -> Iterator[None]:
    """For a write that a reader can do without."""
    try:
        yield
    except DatabaseError as error:
        if not note_failure(error):
            raise
