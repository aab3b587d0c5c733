"""Bundles are kept in Django's storage, and each machine unpacks those that it needs into a local store."""

import contextlib
import logging
import shutil
import tempfile
import zipfile
from collections.abc import Collection, Iterator
from pathlib import Path

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from tiltyard.faults import PlatformFault
from tiltyard.files import MB
from tiltyard.intake.agent import Bundle
from tiltyard.intake.store import BundleStore, files_in, hash_folder
from tiltyard.league import database
from tiltyard.league.entries.bundle_cache import Cache
from tiltyard.league.identity import marker
from tiltyard.league.jobs.context import this_worker

log = logging.getLogger(__name__)


class NotHereNow(PlatformFault):
    """The disk or the network failed, and not the bundle, so another worker or a later try may do better."""


def local_store() -> BundleStore:
    return BundleStore((this_worker.folder or settings.DATA_DIR) / "bundles")


def storage_name(digest: str) -> str:
    return f"bundles/{digest}.zip"


def is_stored(digest: str) -> bool:
    """Raises NotHereNow if the storage is away, so False means that the bundle itself is gone."""
    with _reaching_storage():
        if default_storage.exists(storage_name(digest)):
            return True
        marker.require()
    return False


def require_storage() -> None:
    with _reaching_storage():
        marker.require()


@contextlib.contextmanager
def _reaching_storage() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise NotHereNow(f"The bundles' storage cannot be reached: {error}") from error


def size_of(bundle: Bundle | None) -> int:
    return sum(path.stat().st_size for path in files_in(bundle.path).values()) if bundle else 0


def publish(bundle: Bundle) -> None:
    """Makes the bundle available to every machine. It stays if a version names it already."""
    name = storage_name(bundle.digest)
    require_storage()
    # A removal that looked before the version named it must be over first.
    database.lock([bundle.digest])
    try:
        if hash_folder(bundle.path) != bundle.digest:
            # The store had a damaged copy already, and kept that.
            local_store().remove(bundle.digest)
            raise PlatformFault(f"This machine's copy of the bundle {bundle.digest[:12]} is damaged.")
        with tempfile.TemporaryFile(dir=settings.DATA_DIR) as packed:
            with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
                for relative, path in files_in(bundle.path).items():
                    archive.write(path, relative)
            if not (default_storage.exists(name) and default_storage.size(name) == packed.tell()):
                default_storage.save(name, File(packed))
    except OSError as error:
        raise NotHereNow(f"The bundle {bundle.digest[:12]} could not be stored: {error}") from error


def hold_published(digests: Collection[str]) -> None:
    """In the transaction that names bundles which were published before it."""
    database.lock(digests)
    if not all(map(is_stored, digests)):
        raise NotHereNow("A bundle was removed just after it was stored.")


def fetch(digest: str) -> Bundle:
    """This machine's copy, checked against its hash."""
    cache = Cache(local_store())
    cache.hold(digest)
    if not cache.has_intact(digest):
        _download(digest, cache)
        # Notes how the files look now. If they are wrong already, they go, and `get` raises.
        cache.has_intact(digest)
    cache.note_use(digest)
    return cache.store.get(digest)


def fetch_upload(name: str, target: Path) -> None:
    with _reaching_storage():
        try:
            with default_storage.open(name) as stored, target.open("wb") as copy:
                shutil.copyfileobj(stored, copy)
        except FileNotFoundError:
            marker.require()
            raise PlatformFault(f"The upload {name} is missing from storage.") from None


def _download(digest: str, cache: Cache) -> None:
    try:
        with default_storage.open(storage_name(digest)) as packed, zipfile.ZipFile(packed) as archive:
            _make_room(cache, sum(info.file_size for info in archive.infolist()))
            with cache.store.scratch() as folder:
                archive.extractall(folder)
                bundle = cache.store.keep(folder)
    except FileNotFoundError:
        require_storage()
        raise PlatformFault(
            f"The bundle {digest[:12]} could not be read from storage: it is missing."
        ) from None
    except (OSError, PlatformFault) as error:
        raise NotHereNow(f"The bundle {digest[:12]} could not be fetched: {error}") from error
    except (zipfile.BadZipFile, EOFError, NotImplementedError, RuntimeError, ValueError) as error:
        raise PlatformFault(f"The bundle {digest[:12]} is damaged in storage: {error}") from error
    if bundle.digest != digest:
        raise PlatformFault(f"The bundle {digest[:12]} is damaged in storage.")


def _make_room(cache: Cache, more_bytes: int) -> None:
    # Only the worker knows which bundles are in use.
    if this_worker.supervisor:
        cache.make_room(more_bytes, settings.SITE.workers.cache_mb * MB, is_stored)


def confirm_intact(*, blaming: bool) -> None:
    """Before a job's verdict. One that would blame an entrant reads every byte of their files again."""
    if digest := Cache(local_store()).find_spoiled(thorough=blaming):
        raise PlatformFault(
            f"This worker's copy of the bundle {digest[:12]} was damaged while it was in use."
        )


def tidy_cache() -> None:
    cache = Cache(local_store())
    if cache.store.digests():
        with contextlib.suppress(OSError, NotHereNow):
            marker.require()
            cache.keep_only({name.removesuffix(".zip") for name in default_storage.listdir("bundles")[1]})
            _make_room(cache, 0)


def discard(digest: str) -> None:
    """Removes the files, whoever names them. The caller has locked the digest, and asked who does."""
    with _reaching_storage():
        marker.require()
        default_storage.delete(storage_name(digest))
    local_store().remove(digest)
