"""Taking a backup of a running site, and restoring one into an empty site."""

import contextlib
import importlib.metadata
import os
import shutil
import zipfile
import zlib
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from tiltyard.faults import InputError, PlatformFault
from tiltyard.league import database, folder
from tiltyard.league.config import FILE_NAME, config_path
from tiltyard.league.identity import marker
from tiltyard.league.operations import owning, stored, tables
from tiltyard.league.operations.archive import MANIFEST, SECRET_KEY, Manifest, members

_SNAPSHOTS = 3


def back_up(path: Path) -> Manifest:
    """The file appears whole, or not at all."""
    database.require_reachable()
    if not tables.applied_migrations():
        raise InputError(f"There is no site in {database.place()}. Give the site's --data and --config.")
    with owning.reaching_storage():
        found = marker.in_storage()
    if found and found != marker.in_database_of_any_age():
        raise InputError(
            "This storage belongs to another database, so no backup was written. "
            "Give the site's --data and --config."
        )
    draft = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        draft.touch(mode=0o600, exist_ok=False)
        with draft.open("r+b") as file:
            with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                manifest = _fill(archive)
                archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except (OSError, DatabaseError) as error:
        raise PlatformFault(f"No backup was written to {path}: {error}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
    return manifest


def _fill(archive: zipfile.ZipFile) -> Manifest:
    """Storage is copied before the snapshot and again inside it, since files come and go meanwhile."""
    archive.writestr(f"site/{SECRET_KEY}", settings.SECRET_KEY)
    own_files = {path.name: path for path in settings.DATA_DIR.glob("*.toml")} | {FILE_NAME: config_path()}
    for name, path in own_files.items():
        if path.is_file():
            archive.writestr(f"site/{name}", path.read_bytes())
    copied: set[str] = set()
    _copy_new_files(archive, copied)
    # Refuses a database that is newer than this code.
    database.is_up_to_date()
    for tries_left in reversed(range(_SNAPSHOTS)):
        with tables.snapshot() as migrations:
            taken_at = timezone.now()
            needed = stored.irreplaceable()
            _copy_new_files(archive, copied)
            missing = sorted(needed - copied)
            if marker.in_storage() != marker.in_database_of_any_age():
                missing.append(marker.NAME)
            if missing and tries_left:
                continue
            rows = {}
            for name, table in tables.tables_at(migrations).items():
                with archive.open(f"tables/{name}.jsonl", "w", force_zip64=True) as file:
                    rows[name] = tables.write(table, file)
            break
    return Manifest(
        tiltyard=importlib.metadata.version("tiltyard"),
        taken_at=taken_at,
        migrations=list(migrations),
        rows=rows,
        files=len(copied),
        missing=missing,
    )


def _copy_new_files(archive: zipfile.ZipFile, copied: set[str]) -> None:
    for name in sorted(set(stored.names()) - copied):
        with contextlib.suppress(FileNotFoundError), default_storage.open(name) as source:
            if not _is_whole(name, source):
                continue
            source.seek(0)
            with archive.open(f"storage/{name}", "w", force_zip64=True) as target:
                shutil.copyfileobj(source, target)
            copied.add(name)


def _is_whole(name: str, file: IO[bytes]) -> bool:
    if not name.endswith(".zip"):
        return not name.endswith(folder.DRAFT)
    if not name.startswith("bundles/"):
        # An upload is not unpacked here: intake has yet to limit it.
        return zipfile.is_zipfile(file)
    try:
        with zipfile.ZipFile(file) as bundle:
            # One that is cut short can pass for a zip that it holds, such as a model's weights.
            is_outermost = all(first.header_offset == 0 for first in bundle.infolist()[:1])
            return is_outermost and bundle.testzip() is None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        return False


def restore(path: Path, manifest: Manifest, *, take_storage: bool = False) -> None:
    """Jobs and games that were running are taken back from their workers, as after a power cut."""
    database.require_reachable()
    known = tables.tables_at(manifest.migrations)
    if connection.introspection.table_names():
        raise InputError(f"There is already a site in {database.place()}. Restore into an empty one.")
    if not take_storage:
        _require_unused_storage(path)
    try:
        with zipfile.ZipFile(path) as archive, database.sole_migrator():
            _restore_files(archive)
            tables.migrate_to(manifest.migrations)
            tables.load((known[name], archive.open(f"tables/{name}.jsonl")) for name in manifest.rows)
            _restore_site_files(archive)
            call_command("migrate", interactive=False, verbosity=0)
            owning.take_storage(timezone.now())
    except BaseException as error:
        with contextlib.suppress(DatabaseError):
            _drop_tables()
        if isinstance(error, OSError | DatabaseError):
            raise PlatformFault(f"The backup could not be restored: {error}") from None
        raise


def _require_unused_storage(path: Path) -> None:
    """The backup's own files may be there, from a restore that failed."""
    with owning.reaching_storage(), zipfile.ZipFile(path) as archive:
        is_used = marker.in_storage() or stored.entrants_files() - set(members(archive, "storage"))
    if is_used:
        raise InputError(
            f"A site already uses {marker.storage_place()}. For a trial, set another storage_dir or "
            "s3.prefix. To replace that site, stop it and add --take-storage."
        )


def _restore_files(archive: zipfile.ZipFile) -> None:
    for name, info in members(archive, "storage").items():
        if default_storage.exists(name) and default_storage.size(name) == info.file_size:
            with default_storage.open(name) as present:
                if _is_whole(name, present):
                    continue
        with archive.open(info) as file:
            default_storage.save(name, File(file))


def _restore_site_files(archive: zipfile.ZipFile) -> None:
    """The old settings are put beside the new ones: they may name the database that is being left."""
    for name, info in members(archive, "site").items():
        target = settings.DATA_DIR / Path(name).name
        if name == FILE_NAME:
            target = target.with_name(f"{FILE_NAME}.restored")
        elif name != SECRET_KEY and target.exists():
            continue
        target.touch(mode=0o600)
        target.write_bytes(archive.read(info))


def _drop_tables() -> None:
    """The database was empty, and must be so again for the next try."""
    cascade = " CASCADE" if database.is_postgresql() else ""
    with connection.constraint_checks_disabled(), transaction.atomic(), connection.cursor() as cursor:
        for name in connection.introspection.table_names():
            cursor.execute(f"DROP TABLE {connection.ops.quote_name(name)}{cascade}")
