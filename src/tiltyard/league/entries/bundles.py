"""Bundles are kept in Django's storage, and each machine unpacks those that it needs into a local store."""

import logging
import tempfile
import zipfile
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from tiltyard.faults import PlatformFault
from tiltyard.intake.agent import Agent, Bundle
from tiltyard.intake.store import BundleStore, files_in
from tiltyard.league import hooks

if TYPE_CHECKING:
    from tiltyard.league.entries.models import Version

log = logging.getLogger(__name__)


def local_store() -> BundleStore:
    return BundleStore(settings.DATA_DIR / "bundles")


def storage_name(digest: str) -> str:
    return f"bundles/{digest}.zip"


def is_stored(digest: str) -> bool:
    return default_storage.exists(storage_name(digest))


def size_of(bundle: Bundle | None) -> int:
    return sum(path.stat().st_size for path in files_in(bundle.path).values()) if bundle else 0


def publish(bundle: Bundle) -> None:
    """Makes the bundle available to every machine."""
    name = storage_name(bundle.digest)
    try:
        with tempfile.TemporaryFile(dir=settings.DATA_DIR) as packed:
            with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
                for relative, path in files_in(bundle.path).items():
                    archive.write(path, relative)
            if default_storage.exists(name):
                if default_storage.size(name) == packed.tell():
                    return
                # A process was killed while it wrote this one.
                default_storage.delete(name)
            saved = default_storage.save(name, File(packed))
    except OSError as error:
        raise PlatformFault(f"The bundle {bundle.digest[:12]} could not be stored: {error}") from error
    if saved != name:
        # Another process stored the same files meanwhile.
        default_storage.delete(saved)


def fetch(digest: str) -> Bundle:
    store = local_store()
    if store.has(digest):
        return store.get(digest)
    with store.scratch() as folder:
        try:
            with default_storage.open(storage_name(digest)) as packed, zipfile.ZipFile(packed) as archive:
                archive.extractall(folder)
        except Exception as error:
            # Each storage back end has exceptions of its own.
            raise PlatformFault(
                f"The bundle {digest[:12]} could not be read from storage: {error}"
            ) from error
        bundle = store.keep(folder)
    if bundle.digest != digest:
        raise PlatformFault(f"The bundle {digest[:12]} is damaged in storage.")
    return bundle


def discard(digest: str) -> None:
    """Removes the files, whoever names them. `versions.release` first asks whether anyone does."""
    default_storage.delete(storage_name(digest))
    local_store().remove(digest)


def load_agent(version: "Version") -> Agent:
    if version.pruned_at or not version.contract:
        raise PlatformFault(f"The files of version {version.pk} are not kept.")
    hooks.loading_version(version)
    code, data = (fetch(digest) if digest else None for digest in (version.code_digest, version.data_digest))
    return Agent.model_validate(version.manifest | {"name": version.entry.name, "code": code, "data": data})
