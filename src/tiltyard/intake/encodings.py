"""Source and configs as Windows editors save them, made into UTF-8 that Python reads."""

import codecs
import re
from pathlib import Path

from tiltyard.files import MB, decode_text
from tiltyard.intake.agent import Problem

_SIZE_LIMIT = 32 * MB
_DECLARATION = re.compile(rb"(?:[^\n]*\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
# Hebrew words are runs of these bytes. Western accents stand alone or in pairs.
_HEBREW_WORD = re.compile(rb"[\xe0-\xfa]{3}|(?<![A-Za-z])[\xe0-\xfa]{2}(?![A-Za-z])")


def decode_source(raw: bytes) -> tuple[str, str | None]:
    """The text, and how it was saved if that was not plain UTF-8."""
    if raw.startswith(codecs.BOM_UTF8):
        return decode_text(raw), "UTF-8 with a byte order mark"
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or 0 in raw[:2]:
        return decode_text(raw), "UTF-16"
    try:
        raw.decode()
    except UnicodeDecodeError:
        encoding = "cp1255" if _HEBREW_WORD.search(raw) else "cp1252"
        return decode_text(raw.decode(encoding, errors="replace").encode()), encoding
    return decode_text(raw), None


def rewrite_as_utf8(files: dict[str, Path]) -> list[Problem]:
    warnings = []
    for name, path in files.items():
        if path.stat().st_size > _SIZE_LIMIT:
            continue
        raw = path.read_bytes()
        declared = _DECLARATION.match(raw[:1000])
        if declared and not declared[1].lower().startswith(b"utf"):
            continue
        text, encoding = decode_source(raw)
        if encoding:
            path.write_bytes(text.encode())
            warnings.append(
                Problem(
                    text=f"{name} is saved as {encoding}, and was converted.", fix="Save it as plain UTF-8."
                )
            )
    return warnings[:10]
