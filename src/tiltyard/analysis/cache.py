"""Keeps evaluations between runs. Each is written as it is found, so an interrupted analysis resumes."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

from tiltyard.analysis.evaluation import Evaluation
from tiltyard.faults import PlatformFault
from tiltyard.files import cache_dir

_SCHEMA = """
CREATE TABLE IF NOT EXISTS evaluations (
    engine TEXT, depth INTEGER, fen TEXT, centipawns INTEGER NOT NULL, mate INTEGER, line TEXT NOT NULL,
    PRIMARY KEY (engine, depth, fen)
) WITHOUT ROWID
"""
_SELECT = "SELECT centipawns, mate, line FROM evaluations WHERE engine = ? AND depth = ? AND fen = ?"


class Cache(Protocol):
    def read(self, engine: str, depth: int, fens: Collection[str]) -> dict[str, Evaluation]: ...

    def write(self, engine: str, depth: int, fen: str, evaluation: Evaluation) -> None: ...


class FileCache:
    """An SQLite file that any number of processes may share."""

    def __init__(self, path: Path | None = None) -> None:
        # The number changes with the table, or with any engine setting that changes a value.
        self._path = path or cache_dir() / "analysis-1.sqlite3"

    def read(self, engine: str, depth: int, fens: Collection[str]) -> dict[str, Evaluation]:
        with self._open() as database:
            database.execute("BEGIN")
            rows = {fen: database.execute(_SELECT, (engine, depth, fen)).fetchone() for fen in fens}
        return {fen: Evaluation(row[0], row[1], tuple(row[2].split())) for fen, row in rows.items() if row}

    def write(self, engine: str, depth: int, fen: str, evaluation: Evaluation) -> None:
        row = (engine, depth, fen, evaluation.centipawns, evaluation.mate, " ".join(evaluation.line))
        with self._open() as database:
            database.execute("INSERT OR IGNORE INTO evaluations VALUES (?, ?, ?, ?, ?, ?)", row)

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, timeout=60)) as database, database:
                # Anything lost with the machine's power can be analysed again.
                database.execute("PRAGMA synchronous = OFF")
                database.execute(_SCHEMA)
                yield database
        except (sqlite3.Error, OSError) as error:
            raise PlatformFault(
                f"The analysis cache {self._path} cannot be used: {error}. "
                "Delete it, or set TILTYARD_CACHE to a folder that you can write to."
            ) from None
