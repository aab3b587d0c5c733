"""The files in storage, and which of them the database still names."""

import contextlib
import logging
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.core.files.storage import default_storage

from tiltyard.league.entries.bundles import storage_name
from tiltyard.league.entries.models import Version

log = logging.getLogger(__name__)
# A file is stored before the row that names it is committed.
GRACE = timedelta(days=1)


def names(folder: str = "") -> Iterator[str]:
    with contextlib.suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (f"{folder}{name}" for name in files)
        for name in folders:
            yield from names(f"{folder}{name}/")


def kept_digests() -> set[str]:
    pairs = Version.objects.filter(pruned_at=None).values_list("code_digest", "data_digest")
    return {digest for pair in pairs for digest in pair if digest}


def referenced() -> set[str]:
    uploads = Version.objects.exclude(upload="").values_list("upload", flat=True)
    return {*map(storage_name, kept_digests()), *uploads}


def remove_unreferenced(now: datetime) -> list[str]:
    """Removes the bundles and uploads that a crash left without a row. Returns their names."""
    strays = {*names("bundles/"), *names("uploads/")} - referenced()
    old = {name for name in strays if _is_older(name, now - GRACE)}
    # Asked again, because someone may just have uploaded the same files.
    removed = sorted(old - referenced())
    for name in removed:
        default_storage.delete(name)
        log.info("removed %s, which no version names", name)
    return removed


def _is_older(name: str, moment: datetime) -> bool:
    with contextlib.suppress(OSError):
        return default_storage.get_modified_time(name) < moment
    return False
