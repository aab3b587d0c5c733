"""Reading a game's file, and the options that are written after its name."""

import ast
import hashlib
from pathlib import Path

from pydantic import JsonValue

from tiltyard.faults import InputError
from tiltyard.files import MB, decode_text, read_bytes
from tiltyard.games.base import SHIPPED, GameFile
from tiltyard.games.breakthrough import BREAKTHROUGH
from tiltyard.games.chess import CHESS

FILE_LIMIT_BYTES = MB
OPENSPIEL = "openspiel:"


def read_file(path: Path, options: str = "", name: str | None = None) -> GameFile:
    raw, values = read_bytes(path, FILE_LIMIT_BYTES), _parse_options(options)
    name = name or (path.name if path.stem.lower() in (CHESS.name, BREAKTHROUGH.name) else path.stem)
    return GameFile(
        name=",".join([name, *(f"{key}={value}" for key, value in values.items())]),
        label=path.name if path.parent == SHIPPED else str(path),
        source=decode_text(raw),
        sha256=hashlib.sha256(raw).hexdigest(),
        options=values,
    )


def _parse_options(text: str) -> dict[str, JsonValue]:
    options: dict[str, JsonValue] = {}
    for part in filter(str.strip, text.split(",")):
        key, equals, written = (piece.strip() for piece in part.partition("="))
        if not equals or not key.isidentifier():
            raise InputError(f"{part[:50]!r} is not an option of a game. Write NAME=VALUE, such as size=6.")
        try:
            value = ast.literal_eval({"true": "True", "false": "False"}.get(written, written))
        except (ValueError, SyntaxError, TypeError):
            value = written
        options[key] = value if isinstance(value, bool | int | float | str | None) else written
    return dict(sorted(options.items()))
