"""Chess, on python-chess."""

from collections import Counter
from collections.abc import Hashable

import chess

from tiltyard.faults import InputError
from tiltyard.games.base import Colour, DrawRules, Ending, Game, Result, Termination

_VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
_LONGEST_FEN = 120


class ChessPosition:
    def __init__(self, board: chess.Board) -> None:
        self._board = board
        self._occurrences: Counter[Hashable] = Counter()
        self._repeats = self._count_occurrence()

    @property
    def turn(self) -> Colour:
        return Colour.WHITE if self._board.turn == chess.WHITE else Colour.BLACK

    def fen(self) -> str:
        return self._board.fen()

    def pieces(self) -> dict[str, str]:
        return {chess.square_name(at): piece.symbol() for at, piece in self._board.piece_map().items()}

    def legal_moves(self) -> list[str]:
        return [move.uci() for move in self._board.legal_moves]

    def is_legal(self, move: str) -> bool:
        try:
            parsed = chess.Move.from_uci(move)
        except ValueError:
            return False
        # python-chess also takes castling written as the king capturing its own rook.
        onto_own_piece = self._board.color_at(parsed.to_square) == self._board.turn
        return not onto_own_piece and parsed.uci() == move and self._board.is_legal(parsed)

    def is_capture(self, move: str) -> bool:
        return self._board.is_capture(chess.Move.from_uci(move))

    def notation(self, move: str) -> str:
        return self._board.san(chess.Move.from_uci(move))

    def push(self, move: str) -> None:
        self._board.push(chess.Move.from_uci(move))
        self._repeats = self._count_occurrence()

    def ending(self, draws: DrawRules) -> Ending | None:
        board = self._board
        if not any(board.generate_legal_moves()):
            if not board.is_check():
                return _draw(Termination.STALEMATE, f"{self.turn.label} is stalemated.")
            winner = self.turn.other
            return Ending(Result.win_for(winner), Termination.CHECKMATE, f"{winner.label} gave mate.")
        if board.is_insufficient_material():
            return _draw(Termination.INSUFFICIENT_MATERIAL, "Neither side has the material to mate.")
        if self._repeats >= draws.repetitions:
            kind = Termination.THREEFOLD_REPETITION if self._repeats < 5 else Termination.FIVEFOLD_REPETITION
            return _draw(kind, f"The same position occurred {self._repeats} times.")
        if board.halfmove_clock >= draws.quiet_plies:
            kind = Termination.FIFTY_MOVES if draws.quiet_plies < 150 else Termination.SEVENTYFIVE_MOVES
            return _draw(kind, f"{draws.quiet_plies // 2} moves passed without a capture or a pawn move.")
        return None

    def material_lead(self) -> int:
        pieces = self._board.pieces
        return sum(
            value * (len(pieces(kind, chess.WHITE)) - len(pieces(kind, chess.BLACK)))
            for kind, value in _VALUES.items()
        )

    def can_win(self, colour: Colour) -> bool:
        return not self._board.has_insufficient_material(
            chess.WHITE if colour is Colour.WHITE else chess.BLACK
        )

    def _count_occurrence(self) -> int:
        """Counting as we go spares python-chess's replay of the whole game at every ply."""
        board = self._board
        if board.halfmove_clock == 0:
            self._occurrences.clear()
        key = (
            (board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings),
            board.occupied_co[chess.WHITE],
            board.turn,
            board.clean_castling_rights(),
            board.ep_square if board.has_legal_en_passant() else None,
        )
        self._occurrences[key] += 1
        return self._occurrences[key]


def _draw(termination: Termination, reason: str) -> Ending:
    return Ending(Result.DRAW, termination, reason)


def _parse_fen(fen: str) -> ChessPosition:
    fen = " ".join(fen.split())
    if len(fen) > _LONGEST_FEN:
        raise InputError(f"Not a chess FEN: it has more than {_LONGEST_FEN} characters.")
    try:
        board = chess.Board(fen)
    except ValueError as error:
        raise InputError(f"Not a chess FEN: {error}.") from None
    status = board.status()
    if status != chess.STATUS_VALID:
        causes = ", ".join(str(flag.name).lower().replace("_", " ") for flag in status)
        raise InputError(f"The position {fen!r} is impossible: {causes}.")
    return ChessPosition(board)


CHESS = Game(
    name="chess",
    title="Chess",
    start_fen=chess.STARTING_FEN,
    check_fens=(
        chess.STARTING_FEN,
        "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3",
        "8/8/8/3k4/8/3K4/8/7R w - - 0 1",
    ),
    parse_fen=_parse_fen,
)
