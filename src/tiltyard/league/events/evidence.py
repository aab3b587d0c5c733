"""What a judge reads: a version's files, and those that its requirements installed."""

import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from tiltyard.faults import PlatformFault
from tiltyard.files import KB, decode_text, format_size, printable
from tiltyard.league.entries.bundles import storage_name
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Version
from tiltyard.league.events.models import Flag
from tiltyard.league.jobs import supervisor
from tiltyard.players.base import Seat

SHOWN_LIMIT = 512 * KB


@dataclass(frozen=True)
class Exhibit:
    name: str
    size_bytes: int

    @property
    def size(self) -> str:
        return format_size(self.size_bytes)


def packages_name(version_id: int) -> str:
    return f"judging/{version_id}.zip"


def archives(flag: Flag) -> dict[str, str]:
    """The name in storage of each part that there is to read."""
    version = flag.version
    names = {
        "source": version.code_digest and storage_name(version.code_digest),
        "data": version.data_digest and storage_name(version.data_digest),
        "packages": packages_name(version.pk) if flag.packages else "",
    }
    return {part: name for part, name in names.items() if name and default_storage.exists(name)}


def list_files(archive_name: str) -> list[Exhibit]:
    with _opened(archive_name) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename)
    return [Exhibit(each.filename, int(each.comment or each.file_size)) for each in members]


def read_file(archive_name: str, name: str) -> str | None:
    """The first SHOWN_LIMIT bytes, or None if it is not text. Raises KeyError if there is no such file."""
    with _opened(archive_name) as archive, archive.open(name) as file:
        raw = file.read(SHOWN_LIMIT)
    text = decode_text(raw) if len(raw) < SHOWN_LIMIT else raw.decode(errors="replace")
    return None if "\0" in text else printable(text)


def pack_packages(version: Version) -> list[str]:
    """On a worker. Stores as much of each file as is shown, and names each package."""
    entry = version.entry
    seat = Seat(load_agent(version), entry.rule_set())
    # Wheels are only unpacked, so none of the entrant's code runs.
    layer = supervisor(for_entrants=False).install_requirements(seat, entry.game.key)
    if not layer:
        return []
    with tempfile.TemporaryFile(dir=settings.DATA_DIR) as packed:
        with zipfile.ZipFile(packed, "w") as archive:
            for path in layer.rglob("*"):
                if path.is_file() and not path.is_symlink():
                    member = zipfile.ZipInfo(path.relative_to(layer).as_posix())
                    member.comment = str(path.stat().st_size).encode()
                    with path.open("rb") as file:
                        archive.writestr(member, file.read(SHOWN_LIMIT), zipfile.ZIP_DEFLATED)
        default_storage.delete(packages_name(version.pk))
        default_storage.save(packages_name(version.pk), File(packed))
    return sorted(path.stem.replace("-", " ", 1) for path in layer.glob("*.dist-info"))


@contextmanager
def _opened(archive_name: str) -> Iterator[zipfile.ZipFile]:
    try:
        with default_storage.open(archive_name) as packed, zipfile.ZipFile(packed) as archive:
            yield archive
    except (OSError, zipfile.BadZipFile) as error:
        raise PlatformFault(f"{archive_name} could not be read from storage: {error}") from error
