"""Source and configs as Windows editors save them, made into UTF-8 that Python reads."""

import re
from pathlib import Path

from tiltyard.files import MB, decode_text, encoding_of
from tiltyard.intake.agent import Problem

_SIZE_LIMIT = 32 * MB
_DECLARATION = re.compile(rb"(?:[^\n]*\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)")
# Code is nearly all ASCII, which would drown these words. Western accents stand among Latin letters.
_OTHER_ALPHABET = re.compile(rb"[\xc0-\xff]{3,}|(?<![A-Za-z])[\xc0-\xff]{2}(?![A-Za-z])")
# How likely each is, for a word or two that would fit several. The Gladiator League's rules name Hebrew's.
_CODE_PAGES = {"cp1252": 1, "cp1251": 1, "cp1255": 2}
_NAMES = {"utf-8": None, "utf-8-sig": "UTF-8 with a byte order mark"}


def decode_source(raw: bytes) -> tuple[str, str | None]:
    """The text, and how it was saved if that was not plain UTF-8."""
    encoding = encoding_of(raw)
    if encoding == "cp1252":
        encoding = _code_page_of(b" ".join(_OTHER_ALPHABET.findall(raw)))
    return decode_text(raw, encoding), _NAMES.get(encoding, encoding.replace("utf", "UTF"))


def _code_page_of(words: bytes) -> str:
    import chardet

    found = chardet.detect_all(
        words, True, include_encodings=_CODE_PAGES, empty_input_encoding="cp1252", compat_names=False
    )
    scores = {str(each["encoding"]): each["confidence"] for each in found}
    return max(_CODE_PAGES, key=lambda page: scores.get(page, 0) * _CODE_PAGES[page])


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
