"""Reading a version's files. The caller has asked `Entry.is_open_to` first."""

import contextlib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass

from django.core.files.storage import default_storage

from tiltyard.files import KB, decode_text, printable
from tiltyard.league.entries.bundles import NotHereNow, is_stored, storage_name
from tiltyard.league.entries.models import Version

SHOWN_BYTES = 512 * KB


@dataclass(frozen=True)
class SourceFile:
    name: str
    size_bytes: int
    # None if it is not text, or was not asked for. Otherwise at most its first SHOWN_BYTES.
    text: str | None = None

    @property
    def is_cut(self) -> bool:
        return self.size_bytes > SHOWN_BYTES


def has_files(version: Version) -> bool:
    try:
        return bool(version.code_digest) and version.pruned_at is None and is_stored(version.code_digest)
    except NotHereNow:
        return False


def list_files(version: Version) -> list[SourceFile]:
    if not has_files(version):
        return []
    with _open(version) as archive:
        return [SourceFile(member.filename, member.file_size) for member in archive.infolist()]


def read_file(version: Version, name: str) -> SourceFile | None:
    if not has_files(version):
        return None
    with _open(version) as archive:
        if name not in archive.namelist():
            return None
        with archive.open(name) as file:
            raw = file.read(SHOWN_BYTES)
        text = None if b"\0" in raw else printable(decode_text(raw))
        return SourceFile(name, archive.getinfo(name).file_size, text)


def read_source(version: Version, suffixes: tuple[str, ...], limit_bytes: int) -> dict[str, str]:
    """The files that end so, the smallest first, until the limit is used up. Raises if storage is away."""
    if version.pruned_at or not (version.code_digest and is_stored(version.code_digest)):
        return {}
    texts = {}
    with _open(version) as archive:
        for member in sorted(archive.infolist(), key=lambda each: each.file_size):
            if member.filename.endswith(suffixes) and limit_bytes > 0:
                with archive.open(member) as file:
                    texts[member.filename] = printable(decode_text(file.read(limit_bytes)))
                limit_bytes -= member.file_size
    return texts


@contextlib.contextmanager
def _open(version: Version) -> Iterator[zipfile.ZipFile]:
    """Reads the archive in storage, so that a web process needs no copy of the bundle."""
    with (
        default_storage.open(storage_name(version.code_digest)) as packed,
        zipfile.ZipFile(packed) as archive,
    ):
        yield archive
