"""Reading the files that people save, and where Tiltyard keeps its own."""

import os
import re
from pathlib import Path

import platformdirs

from tiltyard.faults import InputError

KB = 1024
MB = 1024 * KB

# Offered a second code page, the detector takes a lone Western accent for Hebrew or Russian.
_ENCODINGS = (
    "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be", "cp1252",
)  # fmt: skip
_UNPACK = "Unpack it, and give the file that is inside."
_SAVE_AS_TEXT = "Save it as plain text."
_NOT_TEXT = {
    b"PK\3\4": ("a zip archive, or an Office document", "Unpack it, or save it as plain text."),
    b"\x1f\x8b": ("a gzip archive", _UNPACK),
    b"BZh91AY": ("a bzip2 archive", _UNPACK),
    b"\xfd7zXZ": ("an xz archive", _UNPACK),
    b"\x28\xb5\x2f\xfd": ("a Zstandard archive", _UNPACK),
    # The frame that pzstd begins with, as lichess's databases do.
    b"\x50\x2a\x4d\x18": ("a Zstandard archive", _UNPACK),
    b"7z\xbc\xaf": ("a 7z archive", _UNPACK),
    b"Rar!\x1a": ("a RAR archive", _UNPACK),
    b"\xd0\xcf\x11\xe0": ("an Office document", _SAVE_AS_TEXT),
    b"{\\rtf1": ("a rich text document", _SAVE_AS_TEXT),
    b"%PDF-": ("a PDF document", _SAVE_AS_TEXT),
}
_ESCAPES_AND_CONTROLS = re.compile(
    r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?"
    r"|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)


def cache_dir() -> Path:
    """Holds runtimes and bundles. Anything in it can be made again."""
    chosen = os.environ.get("TILTYARD_CACHE")
    return Path(chosen).resolve() if chosen else platformdirs.user_cache_path("tiltyard", appauthor=False)


def decode_text(raw: bytes, encoding: str | None = None) -> str:
    """Text with Unix line ends and no byte order mark, whichever editor saved it."""
    text = raw.decode(encoding or encoding_of(raw), errors="replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(raw: bytes) -> str:
    # Loading the detector would add a tenth of a second to every command.
    if raw.isascii() and b"\0" not in raw:
        return "utf-8"
    import chardet

    found = chardet.detect(raw, max_bytes=len(raw), include_encodings=_ENCODINGS, compat_names=False)
    return found["encoding"] or "cp1252"


def read_text(path: Path, limit_bytes: int) -> str:
    return text_of(read_bytes(path, limit_bytes), str(path))


def text_of(raw: bytes, source: str) -> str:
    """As `decode_text`, but what is not text is refused by name."""
    for start, (what, fix) in _NOT_TEXT.items():
        if raw.startswith(start):
            raise InputError(f"{source}: this is {what}. {fix}")
    if raw[257:263] in (b"ustar\0", b"ustar "):
        raise InputError(f"{source}: this is a tar archive. {_UNPACK}")
    # DOS ends a file with Ctrl-Z, and a power cut may leave zeros.
    text = decode_text(raw).rstrip("\0\x1a")
    if "\0" in text[:KB]:
        raise InputError(f"{source}: this is not a text file. {_SAVE_AS_TEXT}")
    return text


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            raw = file.read(limit_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    if len(raw) > limit_bytes:
        raise InputError(f"{path}: larger than the limit of {format_size(limit_bytes)}.")
    return raw


def format_size(size_bytes: int) -> str:
    if size_bytes >= MB:
        return f"{round(size_bytes / MB, 1):g} MB"
    return f"{round(size_bytes / KB, 1):g} KB" if size_bytes >= KB else f"{size_bytes} bytes"


def printable(text: str) -> str:
    """The text without terminal escapes and control characters. Tabs and line breaks stay."""
    return _ESCAPES_AND_CONTROLS.sub("", text)
