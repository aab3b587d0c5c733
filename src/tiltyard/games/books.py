"""Opening books: EPD, FEN or PGN, told apart by their content."""

import csv
import random
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.files import MB, read_bytes, text_of
from tiltyard.games.base import Game
from tiltyard.games.movetext import WrittenGame, split_games
from tiltyard.games.written_moves import WrittenError, game_of, play_through

BOOK_LIMIT_BYTES = 256 * MB
_PGN_START = re.compile(r'^[ \t]*(?:\[ *\w+\s*"|1 ?\.)', re.MULTILINE)
_WANTED = "Give one FEN or EPD a line, or PGN games."
_HEADING = re.compile(r'"?(?:fen|epd|position)s?"?(?:[,;\t]|$)', re.IGNORECASE)
_LONGEST_LINE = 10_000
_SNIFFED = 100_000
_QUOTED = re.compile(r'"[^"]*"')


def balanced_book(game: Game) -> Path:
    """The book that ships with Tiltyard."""
    return Path(__file__).parent / "openings" / f"{game.name}.epd"


def balanced_openings(game: Game, *, at_most: int | None = None, seed: int | None = None) -> list[str]:
    """For a plug-in, the openings that its file lists."""
    if not game.is_plugin:
        return read_book(balanced_book(game), game, at_most=at_most, seed=seed)
    from tiltyard.games.plugin import openings_of

    openings = openings_of(game.file)
    if seed is not None:
        random.Random(seed).shuffle(openings)
    return openings[:at_most]


def read_book(path: Path, game: Game, *, at_most: int | None = None, seed: int | None = None) -> list[str]:
    """The FEN of each opening. With a seed they are shuffled. Only those that are returned are checked."""
    raw = read_bytes(path, BOOK_LIMIT_BYTES)
    if _is_polyglot(raw):
        raise InputError(f"{path}: This is a Polyglot book, which holds no list of openings. {_WANTED}")
    return parse_book(text_of(raw, str(path)), game, str(path), at_most=at_most, seed=seed)


def _is_polyglot(raw: bytes) -> bool:
    """It has no mark: only entries of 16 bytes, sorted by their first eight. The last four are often 0."""
    entries = [raw[start : start + 16] for start in range(0, min(len(raw), 1024), 16)]
    keys = [entry[:8] for entry in entries]
    unused = any(entry[12:] == bytes(4) and any(entry) for entry in entries)
    return len(raw) % 16 == 0 and keys == sorted(keys) and unused


def parse_book(
    text: str, game: Game, source: str, *, at_most: int | None = None, seed: int | None = None
) -> list[str]:
    game.require_fens("An opening book")
    if text[:100].lstrip().startswith("<"):
        raise InputError(f"{source}: this is a web page. Download the book itself.")
    entries: Iterable[WrittenGame] = (
        split_games(text) if _PGN_START.search(text, 0, _SNIFFED) else _lines(text, game)
    )
    if seed is not None:
        entries = list(entries)
        random.Random(seed).shuffle(entries)
    try:
        fens = [_last_position(entry, game) for entry in islice(entries, at_most)]
    except WrittenError as error:
        raise InputError(f"{source}, line {error.line}: {error}") from None
    if not fens:
        raise InputError(f"{source}: holds no opening. {_WANTED}")
    return fens


def _last_position(entry: WrittenGame, game: Game) -> str:
    if (named := game_of(entry, game)) is not game:
        raise WrittenError(entry.line, f"this opening is for {named.title}, not {game.title}.")
    played = play_through(entry, game)
    for line, what in played.left_out:
        raise WrittenError(line, f"cannot play {what}")
    return played.last_fen


def _lines(text: str, game: Game) -> Iterable[WrittenGame]:
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line.strip(",") and line[0] not in "#;%" and not _HEADING.match(line):
            yield WrittenGame(number, {"FEN": _fen_of(line, game)})


def _fen_of(line: str, game: Game) -> str:
    """EPD puts operations where a FEN has its counters, and may give the counters among them."""
    if line.startswith('"'):
        # A spreadsheet's first cell.
        line = next(csv.reader([line[:_LONGEST_LINE]]))[0]
    size = len(game.start_fen.split())
    fields = re.split("[;,]", line, maxsplit=1)[0].split()
    if size < 6 or len(fields) < 4:
        return " ".join(fields[:size]) or line
    position, rest = fields[:4], fields[4:6]
    if rest and not rest[0][0].isalpha():
        return " ".join(position + [field for field in rest if not field[0].isalpha()])
    operations = _QUOTED.sub("", line)
    counters = [re.search(rf"[\s;]{name}\s+([^\s;]+)", operations) for name in ("hmvc", "fmvn")]
    return " ".join(
        position + [found[1] if found else usual for found, usual in zip(counters, "01", strict=True)]
    )
