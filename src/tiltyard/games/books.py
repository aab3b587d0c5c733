"""Opening books: EPD, FEN or PGN, told apart by their content."""

import random
import re
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.files import MB, read_text
from tiltyard.games.base import Game
from tiltyard.games.movetext import WrittenError, WrittenGame, play_through, split_games

BOOK_LIMIT_BYTES = 256 * MB
_PGN_START = re.compile(r'^[ \t]*(?:\[\w+ +"|1 ?\.)', re.MULTILINE)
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
    return parse_book(read_text(path, BOOK_LIMIT_BYTES), game, str(path), at_most=at_most, seed=seed)


def parse_book(
    text: str, game: Game, source: str, *, at_most: int | None = None, seed: int | None = None
) -> list[str]:
    game.require_fens("An opening book")
    entries: Iterable[WrittenGame] = (
        split_games(text) if _PGN_START.search(text, 0, _SNIFFED) else _lines(text, game)
    )
    if seed is not None:
        entries = list(entries)
        random.Random(seed).shuffle(entries)
    try:
        fens = [play_through(entry, game)[2] for entry in islice(entries, at_most)]
    except WrittenError as error:
        raise InputError(f"{source}, line {error.line}: {error}") from None
    if not fens:
        raise InputError(f"{source}: holds no opening. Give one FEN or EPD a line, or PGN games.")
    return fens


def _lines(text: str, game: Game) -> Iterable[WrittenGame]:
    for number, line in enumerate(text.split("\n"), 1):
        line = line.strip()
        if line and line[0] not in "#;%":
            yield WrittenGame(number, {"FEN": _fen_of(line, game)})


def _fen_of(line: str, game: Game) -> str:
    """EPD puts operations where a FEN has its counters, and may give the counters among them."""
    if len(line) > 2 and line[0] == line[-1] == '"':
        line = line[1:-1]
    size = len(game.start_fen.split())
    fields = line.partition(";")[0].split()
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
