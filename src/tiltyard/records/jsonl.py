"""Game records as JSON lines: one finished game a line, in any order."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from tiltyard.faults import InputError
from tiltyard.files import MB, decode_text, format_size, read_text
from tiltyard.records.game import GameRecord

LINE_LIMIT_BYTES = 64 * MB
_CONVERTED_LIMIT_BYTES = 512 * MB


def to_line(record: GameRecord) -> str:
    """A move's empty output and notes are left out: they would be a third of the file."""
    unsaid: dict[Any, set[str]] = {"__all__": {"output", "notes"}}
    if any(move.output or move.notes for move in record.moves):
        unsaid = {
            ply: {name for name in ("output", "notes") if not getattr(move, name)}
            for ply, move in enumerate(record.moves)
        }
    return record.model_dump_json(exclude={"moves": unsaid}, ensure_ascii=True) + "\n"


def append(path: Path, record: GameRecord) -> None:
    """The game is on the disk when this returns. A line that was cut off is ended first."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(to_line(record).encode())
            return
        with path.open("a+b") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 1, 0))
            separator = b"" if file.read(1) in (b"", b"\n") else b"\n"
            file.write(separator + to_line(record).encode())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}).") from None


def read(path: Path) -> list[GameRecord]:
    return list(scan(path))


def scan(path: Path, on_problem: Callable[[str], None] | None = None) -> Iterator[GameRecord]:
    """One game at a time. Blank lines and records that were cut off are passed over.

    Any other bad line raises InputError, unless there is `on_problem` to tell.
    """
    return (record for record, _ in scan_lines(path, on_problem))


def scan_lines(
    path: Path, on_problem: Callable[[str], None] | None = None
) -> Iterator[tuple[GameRecord, str]]:
    """Each game beside its line, which may hold keys that this version does not know."""
    for number, line in enumerate(_lines(path), 1):
        # After a power cut, a file may end in zeros.
        line = line.strip(" \t\r\n\0\ufeff")
        if not line:
            continue
        try:
            yield GameRecord.model_validate_json(line), line
        except ValidationError as error:
            cut_off = _is_cut_off(line, error)
            problem = f"{path}, line {number}: {'the record is cut off.' if cut_off else _explain(error)}"
            if on_problem:
                on_problem(problem)
            elif not cut_off:
                raise InputError(problem) from None


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as file:
            if 0 in file.peek(4)[:4]:
                # UTF-16, as PowerShell writes it, cannot be split at a byte.
                yield from read_text(path, _CONVERTED_LIMIT_BYTES).split("\n")
                return
            while line := file.readline(LINE_LIMIT_BYTES + 1):
                if len(line) > LINE_LIMIT_BYTES:
                    raise InputError(f"{path}: a line is longer than {format_size(LINE_LIMIT_BYTES)}.")
                yield from decode_text(line).removesuffix("\n").split("\n")
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def _is_cut_off(line: str, error: ValidationError) -> bool:
    problem = error.errors()[0]
    return (
        line.startswith("{") and problem["type"] == "json_invalid" and "EOF while parsing" in problem["msg"]
    )


def _explain(error: ValidationError) -> str:
    problem = error.errors()[0]
    if problem["loc"] == ("format",):
        return "this version of Tiltyard reads only records of format 1. Upgrade it."
    where = ".".join(map(str, problem["loc"]))[:100]
    return f"not a game record ({where + ': ' if where else ''}{problem['msg']}). Repair or delete the line."
