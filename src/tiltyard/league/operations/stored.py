"""The files in storage, and which of them the database still names."""

import contextlib
import logging
from collections.abc import Iterator
from datetime import datetime, timedelta

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet

from tiltyard.league import database
from tiltyard.league.entries.bundles import storage_name
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.pruning import versions_naming
from tiltyard.league.identity import marker
from tiltyard.league.identity.models import Site
from tiltyard.players.champion import CONTRACT as CHAMPION

log = logging.getLogger(__name__)
# A file is stored before the row that names it is committed.
GRACE = timedelta(days=1)
# The time that an organiser has to notice that the wrong database took the storage.
PROBATION = timedelta(days=14)


def names(folder: str = "") -> Iterator[str]:
    with contextlib.suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (f"{folder}{name}" for name in files if f"{folder}{name}" != marker.NAME)
        for name in folders:
            yield from names(f"{folder}{name}/")


def entrants_files() -> set[str]:
    return {*names("bundles/"), *names("uploads/")}


def referenced() -> set[str]:
    return _uploads_and_bundles_of(Version.objects.filter(pruned_at=None))


def irreplaceable() -> set[str]:
    """Not copies of Hub commits, which are let go on purpose, nor a bundle whose upload is still there."""
    from_repos = Q(source=Version.Source.HUB, contract=CHAMPION.name)
    return _uploads_and_bundles_of(Version.objects.filter(pruned_at=None, upload="").exclude(from_repos))


def remove_unreferenced(now: datetime) -> list[str]:
    """Removes the bundles and uploads that a crash left without a row. Returns their names."""
    if not Site.objects.filter(took_storage_at__lt=now - PROBATION).exists():
        return []
    marker.require()
    strays = sorted(entrants_files() - referenced())
    return [name for name in strays if _is_older(name, now - GRACE) and _remove_if_stray(name)]


@transaction.atomic
def _remove_if_stray(name: str) -> bool:
    """Asks again, because someone may just have uploaded the same files."""
    digest = name.removeprefix("bundles/").removesuffix(".zip")
    database.lock([digest])
    if (versions_naming([digest]) | Version.objects.filter(upload=name, pruned_at=None)).exists():
        return False
    default_storage.delete(name)
    log.info("removed %s, which no version names", name)
    return True


def _uploads_and_bundles_of(versions: QuerySet[Version]) -> set[str]:
    """The bundles of these versions, and every upload."""
    pairs = versions.values_list("code_digest", "data_digest")
    bundles = {storage_name(digest) for pair in pairs for digest in pair if digest}
    return bundles | set(Version.objects.exclude(upload="").values_list("upload", flat=True))


def _is_older(name: str, moment: datetime) -> bool:
    with contextlib.suppress(OSError):
        return default_storage.get_modified_time(name) < moment
    return False
