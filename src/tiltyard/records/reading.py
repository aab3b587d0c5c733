"""Games from a file, whether it holds our records or PGN."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.files import MB, read_text
from tiltyard.games import GAMES
from tiltyard.records import jsonl
from tiltyard.records.game import GameRecord
from tiltyard.records.pgn.reading import parse_pgn

PGN_LIMIT_BYTES = 256 * MB
_LONGEST_MS = 10**12


def read_games(path: Path, on_problem: Callable[[str], None]) -> Iterator[GameRecord]:
    """Every move of every game that comes back is legal. The other games are reported."""
    start = _first_characters(path)
    if start.startswith(b"<"):
        raise InputError(f"{path}: this is a web page. Give a --jsonl or PGN file.")
    if start.startswith(b'[{"'):
        raise InputError(f"{path}: this is a JSON list. Put one record on each line, as `jq -c '.[]'` does.")
    if not (start.startswith(b'{"') or path.suffix.lower() == ".jsonl"):
        yield from parse_pgn(read_text(path, PGN_LIMIT_BYTES), str(path), on_problem)
        return
    for record in jsonl.scan(path, on_problem):
        try:
            _check_moves(record)
        except InputError as error:
            on_problem(f"{path}: game {record.number} ({record.white} vs {record.black}): {error}")
        else:
            yield record


def _first_characters(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            start = file.read(1024)
    except OSError:
        return b""
    # Whatever the encoding, the ASCII characters are left.
    return re.sub(rb"[^!-~]", b"", start)


def _check_moves(record: GameRecord) -> None:
    """A plug-in is never run for this, so its moves are taken as they stand."""
    if record.plugin is None and record.game not in GAMES:
        raise InputError(f"the record says nothing of its game, {record.game[:40]!r}.")
    position = None if record.plugin else GAMES[record.game].start(record.start_fen)
    for ply, move in enumerate(record.moves, 1):
        if position is None and (move.seat is None or move.shown is None):
            raise InputError(f"ply {ply} has lost its seat or its position.")
        if position and not position.is_legal(move.uci):
            raise InputError(f"ply {ply}, {move.uci[:40]!r}, is not a legal move in {position.fen()}.")
        if not (0 <= move.ms < _LONGEST_MS and 0 <= (move.clock_ms or 0) < _LONGEST_MS):
            raise InputError(f"ply {ply} has an impossible time.")
        if position:
            position.push(move.uci)
    if not all(0 <= failure.ply <= len(record.moves) for failure in record.failures):
        raise InputError("it has a failure at a ply that was never reached.")
