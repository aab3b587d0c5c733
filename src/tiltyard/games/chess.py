"""Chess for the referee: endings, notation and FENs, around the moves in chess_board.py."""

from typing import TYPE_CHECKING

from tiltyard.faults import InputError
from tiltyard.games.base import Colour, DrawRules, Ending, Result, Termination
from tiltyard.games.chess_board import NAMES, SQUARES, Board
from tiltyard.games.fen_games import FenPosition, fen_game

if TYPE_CHECKING:
    import chess

_START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
_VALUES = {"p": 1, "n": 3, "b": 3, "r": 5, "q": 9}
_SHAPES = {"p": "pawn", "n": "knight", "b": "bishop", "r": "rook", "q": "queen", "k": "king"}
_COLOURS = tuple(Colour)
_LONGEST_FEN = 120


class ChessPosition(FenPosition):
    def __init__(self, fen: str) -> None:
        self._board = board = Board(fen)
        self._occurrences = {board.epd: 1}
        self._repeats = 1
        self._is_dead = not any(map(self.can_win, Colour))

    @property
    def turn(self) -> Colour:
        return _COLOURS[self._board.side]

    def fen(self) -> str:
        return self._board.fen()

    def legal_moves(self) -> list[str]:
        return list(self._board.legal_moves())

    def is_legal(self, move: str) -> bool:
        return self._board.is_legal(move)

    def is_capture(self, move: str) -> bool:
        return self._board.is_capture(move)

    def notation(self, move: str) -> str:
        after = self._board.copy()
        after.push(move)
        return self._describe(move) + ("" if not after.in_check else "+" if after.has_move() else "#")

    def push(self, move: str) -> None:
        board = self._board
        board.push(move)
        if not board.quiet_plies:
            self._occurrences.clear()
            self._is_dead = "P" not in board.squares and not any(map(self.can_win, Colour))
        self._repeats = self._occurrences[board.epd] = self._occurrences.get(board.epd, 0) + 1

    def ending(self, draws: DrawRules) -> Ending | None:
        board = self._board
        if not board.has_move():
            if not board.in_check:
                return _draw(Termination.STALEMATE, f"{self.turn.label} is stalemated.")
            winner = self.turn.other
            return Ending(Result.win_for(winner), Termination.CHECKMATE, f"{winner.label} gave mate.")
        if self._is_dead:
            return _draw(Termination.INSUFFICIENT_MATERIAL, "Neither side has the material to mate.")
        if self._repeats >= draws.repetitions:
            kind = Termination.THREEFOLD_REPETITION if self._repeats < 5 else Termination.FIVEFOLD_REPETITION
            return _draw(kind, f"The same position occurred {self._repeats} times.")
        if board.quiet_plies >= draws.quiet_plies:
            kind = Termination.FIFTY_MOVES if draws.quiet_plies < 150 else Termination.SEVENTYFIVE_MOVES
            return _draw(kind, f"{draws.quiet_plies // 2} moves passed without a capture or a pawn move.")
        return None

    def material_lead(self) -> int:
        count = self._board.squares.count
        return sum(value * (count(piece.upper()) - count(piece)) for piece, value in _VALUES.items())

    def can_win(self, colour: Colour) -> bool:
        """Whether its material could mate, with the other side's help."""
        squares = self._board.squares
        pieces = "".join(squares) if colour is Colour.WHITE else "".join(squares).swapcase()
        if any(piece in pieces for piece in "PRQ"):
            return True
        if "N" in pieces:
            return pieces.count("N") > 1 or any(piece in pieces for piece in "Bpnbr")
        shades = {(square // 8 + square) % 2 for square, piece in enumerate(squares) if piece in "Bb"}
        return "B" in pieces and (len(shades) > 1 or "p" in pieces or "n" in pieces)

    def _describe(self, move: str) -> str:
        """In SAN, but for the sign of a check."""
        board, origin, target = self._board, move[:2], move[2:4]
        piece, takes = board.squares[SQUARES[origin]], "x" * board.is_capture(move)
        if piece in "Pp":
            return f"{takes and origin[0]}{takes}{target}{move[4:] and '='}{move[4:].upper()}"
        if piece in "Kk" and abs(SQUARES[origin] - SQUARES[target]) == 2:
            return "O-O" if target[0] == "g" else "O-O-O"
        alike = (name for name, other in zip(NAMES, board.squares, strict=True) if other == piece)
        rivals = [name for name in alike if name != origin and board.is_legal(name + target)]
        needs_rank = any(rival[0] == origin[0] for rival in rivals)
        needs_file = any(rival[1] == origin[1] for rival in rivals) if needs_rank else bool(rivals)
        return f"{piece.upper()}{origin[0] * needs_file}{origin[1] * needs_rank}{takes}{target}"


def _draw(termination: Termination, reason: str) -> Ending:
    return Ending(Result.DRAW, termination, reason)


def is_chess960(board: "chess.Board") -> bool:
    """Whether it castles as only Chess960 does. A single odd right is more likely left over from editing."""
    if not board.has_chess960_castling_rights():
        return False
    shuffled = board.copy()
    shuffled.chess960 = True
    return shuffled.is_valid() and board.castling_rights.bit_count() > 1


def _parse_fen(fen: str) -> ChessPosition:
    fen = " ".join(fen.split())
    if fen == _START:
        return ChessPosition(fen)
    # It is slow to import, and only a position that someone wrote needs checking.
    import chess

    if len(fen) > _LONGEST_FEN:
        raise InputError(f"Not a chess FEN: it has more than {_LONGEST_FEN} characters.")
    try:
        board = chess.Board(fen)
    except ValueError as error:
        raise InputError(f"Not a chess FEN: {error}.") from None
    if is_chess960(board):
        raise InputError(f"This is a Chess960 position, which Tiltyard does not play: {fen!r}.")
    status = board.status()
    if status != chess.STATUS_VALID:
        causes = ", ".join(str(flag.name).lower().replace("_", " ") for flag in status)
        raise InputError(f"The position {fen!r} is impossible: {causes}.")
    return ChessPosition(board.fen())


CHESS = fen_game(
    "Chess",
    _parse_fen,
    (
        _START,
        "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3",
        "8/8/8/3k4/8/3K4/8/7R w - - 0 1",
    ),
    {
        letter: (shape, colour)
        for colour, case in (("white", str.upper), ("black", str.lower))
        for letter, shape in zip(map(case, _SHAPES), _SHAPES.values(), strict=True)
    },
)
