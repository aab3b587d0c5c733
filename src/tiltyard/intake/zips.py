"""Lists a zip, whichever tool made it. A link that stays inside counts as a copy of its target."""

import bz2
import contextlib
import copy
import functools
import io
import lzma
import posixpath
import re
import stat
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from tiltyard.files import KB, MB
from tiltyard.intake.listing import DEPTH_LIMIT, Listing, Member, is_junk

_ENCRYPTED, _UTF8_NAMES = 0x1, 0x800
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error, EOFError, OSError, ValueError,
    OverflowError, NotImplementedError, MemoryError,
)  # fmt: skip
_OTHER_ARCHIVES = {b"7z\xbc\xaf": "a .7z archive", b"Rar!": "a RAR archive", b"\x1f\x8b": "a gzip file"}
# Room in the index for each allowed file, with its folder and the junk beside it.
_INDEX_BYTES_PER_FILE = 512
_LINK_LIMIT = 200


class _Archive(io.BufferedReader):
    """zipfile takes in the whole index with one read, before we can count anything. This bounds it."""

    def __init__(self, path: Path, listing: Listing) -> None:
        super().__init__(io.FileIO(path))
        self._listing = listing

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > 2 * MB + self._listing.max_files * _INDEX_BYTES_PER_FILE:
            raise self._listing.too_many()
        return super().read(size)


@contextlib.contextmanager
def list_zip(path: Path, listing: Listing) -> Iterator[None]:
    """The listing's files can be read until the block ends."""
    try:
        file = _Archive(path, listing)
    except OSError as error:
        raise listing.refuse(f"it cannot be read ({error.strerror}).") from None
    with file:
        start = file.read(4)
        try:
            archive = zipfile.ZipFile(file)
        except _DAMAGE:
            raise listing.refuse(_why_not_a_zip(start, path)) from None
        _list(archive, listing)
        yield


def _why_not_a_zip(start: bytes, path: Path) -> str:
    if start.startswith(b"PK"):
        return "not a zip that can be read: it is damaged or cut off. Make it again."
    for magic, kind in _OTHER_ARCHIVES.items():
        if start.startswith(magic):
            return f"not a zip, but {kind}. Make it again in the zip format."
    if path.suffix == ".py":
        return "not a zip, but one Python file. Give the folder that holds it."
    return "not a zip. Give a zip or a folder."


def _list(archive: zipfile.ZipFile, listing: Listing) -> None:
    entries = [(_decode_name(info), info) for info in archive.infolist()]
    named = [(listing.split(name), info) for name, info in entries if not name.endswith(("/", "\\"))]
    environments = {tuple(parts[:-1]) for parts, _ in named if parts[1:][-1:] == ["pyvenv.cfg"]}
    links: dict[str, str] = {}
    for parts, info in named:
        inside_environment = any(tuple(parts[:depth]) in environments for depth in range(1, 4))
        if not parts or any(map(is_junk, parts)) or inside_environment:
            continue
        name = "/".join(parts)
        if info.flag_bits & _ENCRYPTED:
            raise listing.refuse(f"{name} is encrypted. Make the zip again without a password.")
        if info.compress_type not in _METHODS:
            raise listing.refuse(f"{name} is compressed by an unusual method. Make the zip with Deflate.")
        # Entries may share their bytes, so without this the size limit would not bound the work.
        if info.compress_size > 2 * info.file_size + KB:
            raise listing.refuse(f"{name} is damaged. Make the zip again.")
        listing.add(name, Member(info.file_size, functools.partial(_chunks, archive, info, name, listing)))
        if stat.S_ISLNK(info.external_attr >> 16):
            if len(links) >= _LINK_LIMIT:
                raise listing.refuse(f"it has more than {_LINK_LIMIT:,} links. Replace them with files.")
            links[name] = _link_target(name, listing)
            del listing.files[name]
    _copy_links(links, listing)


def _decode_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & _UTF8_NAMES:
        # Finder writes UTF-8 without saying so.
        with contextlib.suppress(UnicodeError):
            name = name.encode("cp437").decode()
    # Finder also splits accents off their letters, which no editor does to the source that opens the file.
    return unicodedata.normalize("NFC", name)


def _link_target(name: str, listing: Listing) -> str:
    written = unicodedata.normalize("NFC", listing.read(name, KB).decode(errors="replace")).replace("\\", "/")
    target = posixpath.normpath(posixpath.join(posixpath.dirname(name), written))
    if target.partition("/")[0] in ("", "..") or re.match("[A-Za-z]:", written):
        raise listing.refuse(f"the link {name} leaves the folder. Put a copy of its target in its place.")
    return target


def _copy_links(links: dict[str, str], listing: Listing) -> None:
    """In rounds: a link waits for any link that lies on its target's path, or inside its target."""
    for _ in range(DEPTH_LIMIT):
        ready = [name for name, target in links.items() if not any(_overlap(target, link) for link in links)]
        for name in ready:
            target = links.pop(name)
            found = {path: member for path, member in listing.files.items() if _overlap(target, path)}
            if not found or any(len(path) < len(target) for path in found):
                raise listing.refuse(f"the link {name} leads nowhere. Remove it.")
            for path, member in found.items():
                listing.add(name + path.removeprefix(target), member)
        if not ready:
            break
    if links:
        raise listing.refuse(f"the link {next(iter(links))} goes round in a circle. Remove it.")


def _overlap(target: str, path: str) -> bool:
    return target in (path, ".") or path.startswith(f"{target}/") or target.startswith(f"{path}/")


def _chunks(archive: zipfile.ZipFile, info: zipfile.ZipInfo, name: str, listing: Listing) -> Iterator[bytes]:
    # zipfile bounds the output of Deflate alone. LZMA can grow 7,000-fold, so it gets small bites.
    size = 4 * KB if info.compress_type == zipfile.ZIP_LZMA else MB
    try:
        if info.compress_type == zipfile.ZIP_BZIP2:
            yield from _bzip2_chunks(archive, info)
            return
        with archive.open(info) as file:
            while chunk := file.read(size):
                yield chunk
    except _DAMAGE:
        raise listing.refuse(f"{name} is damaged. Make the zip again.") from None


def _bzip2_chunks(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    """A few KB of bzip2 can hold gigabytes, so the raw stream goes through bz2's own bounded reader."""
    raw = copy.copy(info)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, info.compress_size
    del raw.CRC
    with archive.open(raw) as stream, bz2.open(stream) as file:
        while chunk := file.read(MB):
            yield chunk
