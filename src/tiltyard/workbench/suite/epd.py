"""Reads a suite in EPD, as loosely as real ones are written."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import chess

from tiltyard.faults import InputError
from tiltyard.files import MB, decode_text, printable, read_bytes, text_of
from tiltyard.games import Game
from tiltyard.games.chess import CHESS, is_chess960

FILE_LIMIT = 16 * MB
MOST_POSITIONS = 100_000
_LONGEST_LINE = 10_000
_ERRORS_SHOWN = 5
_OPERATION = re.compile(r'(?:[^;"]|"[^"]*"?)+')
_TYPOGRAPHY = str.maketrans("“”„–—−×", '"""---x', "\u200b\ufeff")
# These begin a new operation even where the semicolon before them was forgotten.
_OPCODES = re.compile(r"(?i:bm|am|id|pv|dm|ce|acd|acn|acs|hmvc|fmvn)|c[09]")
_COMMENT_AFTER_MOVES = re.compile(r"\s(?:#|//).*")


@dataclass(frozen=True)
class Puzzle:
    id: str
    fen: str
    # In UCI: the moves to find, and those to avoid.
    best: tuple[str, ...]
    avoid: tuple[str, ...]

    def is_solved_by(self, move: str | None) -> bool:
        return move is not None and move not in self.avoid and (move in self.best or not self.best)


def read_suite(path: Path, game: Game) -> tuple[list[Puzzle], list[int]]:
    """The puzzles, and the numbers of the lines that have a position but neither `bm` nor `am`."""
    game.require_fens("A suite")
    puzzles, unscored, errors = [], [], []
    # Some published suites end every line in a NUL, which `read_text` takes for a sign of a binary file.
    text = text_of(
        decode_text(read_bytes(path, FILE_LIMIT)).replace("\0\n", "\n").encode(errors="replace"), str(path)
    )
    for number, line in enumerate(text.split("\n"), 1):
        line = printable(line).translate(_TYPOGRAPHY).strip()
        if not line.strip(" \t,;") or line.startswith(("#", ";", "%", "//")):
            continue
        try:
            puzzle = _read_line(line, number, game)
        except InputError as error:
            errors.append(f"{path}, line {number}: {error}")
        else:
            puzzles.append(puzzle) if puzzle.best or puzzle.avoid else unscored.append(number)
        if len(errors) >= _ERRORS_SHOWN:
            break
        if len(puzzles) > MOST_POSITIONS:
            raise InputError(f"{path}: holds more than {MOST_POSITIONS:,} positions. Split it.")
    if errors:
        raise InputError("\n".join([*errors, "Correct such lines, or put # before them."]))
    if not puzzles:
        raise InputError(f"{path}: no position has a move to find or avoid. End each line as in `bm Nf3;`.")
    return puzzles, unscored


def _read_line(line: str, number: int, game: Game) -> Puzzle:
    if len(line) > _LONGEST_LINE:
        raise InputError(f"it has more than {_LONGEST_LINE:,} characters.")
    if line[0] == line[-1] == '"':
        # As a spreadsheet saves a cell that holds quotes.
        line = line[1:-1].replace('""', '"')
    size = 4 if game is CHESS else len(game.start_fen.split())
    found = re.match(rf"((?:[^\s;]+\s+){{{size - 1}}}[^\s;]+)((?:\s+\d+\b){{0,2}})(.*)", line)
    if found is None:
        raise InputError(f"{line[:60]!r} does not begin with a position.")
    operations = _operations(found[3])
    counters = [operations.get(name, usual).strip() for name, usual in (("hmvc", "0"), ("fmvn", "1"))]
    counters[: len(found[2].split())] = found[2].split()
    fen = game.start(_tidied(f"{found[1]} {' '.join(counters)}") if game is CHESS else found[1]).fen()
    best, avoid = (_moves(opcode, operations.get(opcode, ""), fen, game) for opcode in ("bm", "am"))
    return Puzzle(operations.get("id", "").strip().strip('"')[:100] or f"line {number}", fen, best, avoid)


def _tidied(fen: str) -> str:
    """Without the castling and en passant rights that cannot be, as python-chess reads them."""
    with suppress(ValueError):
        board = chess.Board(fen)
        return fen if is_chess960(board) else board.fen()
    return fen


def _operations(text: str) -> dict[str, str]:
    operations: dict[str, str] = {}
    for operation in _OPERATION.findall(text):
        opcode = ""
        for word in re.findall(r'"[^"]*"?|[^\s"]+', operation):
            may_end = opcode in ("bm", "am") or operations.get(opcode, "").endswith('"')
            if not opcode or (may_end and _OPCODES.fullmatch(word)):
                opcode = word.lower().rstrip(":")
            else:
                operations[opcode] = f"{operations.get(opcode, '')} {word}"
    return operations


def _moves(opcode: str, text: str, fen: str, game: Game) -> tuple[str, ...]:
    words = re.findall(r'[^\s,/"]+', _COMMENT_AFTER_MOVES.sub("", text))
    moves = []
    for word in words:
        # Without a move number, and without marks such as "!" and "e.p.".
        bare = re.sub(r"^\d*\.+|(?:e\.?p\.?)?[+#!?]*$", "", word)
        if bare and bare != "or":
            if (move := _as_uci(bare, fen, game)) is None:
                raise InputError(f"{opcode} {word[:20]} is not one legal move in {fen}.")
            moves.append(move)
    return tuple(dict.fromkeys(moves))


def _as_uci(written: str, fen: str, game: Game) -> str | None:
    position = game.start(fen)
    if position.is_legal(plain := re.sub("[-x=]", "", written)):
        return plain
    if game is CHESS:
        with suppress(ValueError):
            move = chess.Board(fen).parse_san(written.upper() if written[0] == "o" else written)
            return move.uci() if move else None
    return None
