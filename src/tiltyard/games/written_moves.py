"""Playing through a game as somebody wrote it."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

import chess

from tiltyard.faults import InputError
from tiltyard.games import GAMES
from tiltyard.games.base import Game, Position
from tiltyard.games.chess import CHESS, is_chess960
from tiltyard.games.movetext import WrittenGame

_STANDARD = {"", "?", "fromposition", *(alias.lower() for alias in chess.Board.aliases)}
_NULL_MOVES = ("--", "Z0", "0000", "@@@@")
_SIGNS = str.maketrans("♔♕♖♗♘♙♚♛♜♝♞♟–‑:×", "KQRBNPKQRBNP--xx", "()/")
_CASTLING = re.compile(r"[Oo0](?:-?[Oo0]){1,2}")


class WrittenError(InputError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


@dataclass
class Played:
    start_fen: str
    last_fen: str = ""
    # In UCI.
    moves: list[str] = field(default_factory=list)
    # The line of each thing that was left out, and what it is.
    left_out: list[tuple[int, str]] = field(default_factory=list)
    ends_at_null_move: bool = False


def game_of(written: WrittenGame, untagged: Game = CHESS) -> Game:
    variant = written.tags.get("Variant", "").strip().lower()
    if variant in _STANDARD:
        return CHESS if variant else untagged
    if variant not in GAMES:
        raise WrittenError(written.line, f"the variant {variant[:40]!r} is not one that Tiltyard plays.")
    return GAMES[variant]


def play_through(written: WrittenGame, game: Game, *, may_end_illegally: bool = False) -> Played:
    """Raises WrittenError."""
    fen = written.tags.get("FEN", "").strip()
    try:
        position = game.start((_without_stale_rights(fen) if fen and game is CHESS else fen) or None)
    except InputError as error:
        raise WrittenError(written.line, str(error)) from None
    played = Played(position.fen())
    play, current_fen = _chess_reader(played.start_fen) if game is CHESS else _plain_reader(position)
    for ply, move in enumerate(written.moves, 1):
        excused = may_end_illegally and ply == len(written.moves)
        if move.text in _NULL_MOVES and not excused:
            played.left_out.append(
                (move.line, f"ply {ply}, {move.text!r}, a null move, and all that follows.")
            )
            played.ends_at_null_move = True
            break
        try:
            played.moves.append(play(move.text))
        except ValueError as error:
            if excused:
                break
            # A move that was too damaged to look like one puts the next out of turn.
            blamed = written.strays.get(ply - 1, move)
            ambiguous = blamed is move and isinstance(error, chess.AmbiguousMoveError)
            cause = f"is {'ambiguous' if ambiguous else 'not a legal move'} in {current_fen()}"
            raise WrittenError(blamed.line, f"ply {ply}, {blamed.text[:40]!r}, {cause}.") from None
    for before, stray in written.strays.items():
        if before <= len(played.moves) and not (may_end_illegally and before == len(written.moves)):
            what = "is never closed" if stray.text[0] in "({" else "is not a move"
            played.left_out.append((stray.line, f"ply {before + 1}, {stray.text[:40]!r}, which {what}."))
    played.last_fen = current_fen()
    return played


def _without_stale_rights(fen: str) -> str:
    """Position editors leave castling and en passant as they were. python-chess's reader ignores them too."""
    with suppress(ValueError):
        board = chess.Board(fen)
        if not is_chess960(board):
            return board.fen()
    return fen


_Reader = tuple[Callable[[str], str], Callable[[], str]]


def _chess_reader(start_fen: str) -> _Reader:
    board = chess.Board(start_fen)

    def play(text: str) -> str:
        move = board.parse_san(_as_san(text))
        if not move:
            raise ValueError("a null move")
        board.push(move)
        return move.uci()

    return play, board.fen


def _as_san(text: str) -> str:
    text = text.translate(_SIGNS)
    if _CASTLING.fullmatch(text):
        return "-".join("O" * len(text.replace("-", "")))
    text = re.sub(r"^P|(?<=[-x])[QRBNP](?=[a-h])", "", text)
    return text[0].upper() + text[1:] if text.startswith(tuple("kqrn")) else text


def _plain_reader(position: Position) -> _Reader:
    def play(text: str) -> str:
        move = re.sub(r"[-x]", "", text.translate(_SIGNS))
        if not position.is_legal(move):
            raise ValueError(text)
        position.push(move)
        return move

    return play, position.fen
