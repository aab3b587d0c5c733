"""Which database a storage belongs to. Its clean-up would delete the bundles of any other."""

import logging
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from django.db import transaction

from tiltyard.faults import InputError, PlatformFault
from tiltyard.league import database
from tiltyard.league.identity import marker
from tiltyard.league.identity.models import Site
from tiltyard.league.operations import stored, tables

log = logging.getLogger(__name__)


def places() -> str:
    return f"Database: {database.place()}\nStorage: {marker.storage_place()}"


def refuse_new_site_on_used_storage() -> None:
    """Before the first migration, so that the database stays empty for a restore."""
    with database.sole_migrator():
        if not tables.applied_migrations():
            with reaching_storage():
                is_used = marker.in_storage() or stored.entrants_files()
            if is_used:
                raise _mismatch(
                    "This database is empty, but the storage holds a site's files. "
                    "Correct database_url, or restore a backup."
                )


def settle(now: datetime, *, take: bool = False) -> None:
    """When the site starts. One that is new, or from before ids, gets its id here."""
    with database.sole_migrator(), reaching_storage():
        if take:
            take_storage(now)
            return
        ours = marker.in_database()
        try:
            found = marker.in_storage()
        except OSError as error:
            if not ours:
                raise
            # Pages need no storage, and all that changes it looks at the id first.
            log.error("the bundles' storage cannot be reached: %s", error)
            return
        if found and found != ours:
            raise _mismatch("The storage belongs to another database. Check database_url and --config.")
        if not found:
            _require_own_files(has_id=bool(ours))
            marker.write(ours or _new_identity(now))


def take_storage(now: datetime) -> None:
    """Under a new id, so that the database that had the storage, or any copy of this one, has it no more."""
    with transaction.atomic():
        marker.write(_new_identity(now))


@contextmanager
def reaching_storage() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PlatformFault(f"The bundles' storage cannot be used: {error}") from None


def _require_own_files(*, has_id: bool) -> None:
    held, named = stored.entrants_files(), stored.referenced()
    if held and not held & named:
        raise _mismatch("The database names none of the files in the storage. Check database_url.")
    # Where an id has gone missing, even files that could be fetched again are a sign.
    if not held and (named if has_id else stored.irreplaceable()):
        raise _mismatch("The site's bundles are not in the storage. Mount it, or check storage_dir and s3.")


def _new_identity(now: datetime) -> str:
    identity = uuid.uuid4().hex
    Site.objects.update_or_create(pk=1, defaults={"identity": identity, "took_storage_at": now})
    return identity


def _mismatch(problem: str) -> InputError:
    return InputError(
        f"{problem}\n{places()}\nIf these two do belong together, start once with --take-storage. "
        f"After {stored.PROBATION.days} days, stored files that this database does not name are then deleted."
    )
