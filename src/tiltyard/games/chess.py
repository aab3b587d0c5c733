"""Chess, on python-chess."""

import re
from functools import lru_cache

import chess

from tiltyard.faults import InputError
from tiltyard.games.base import Colour, DrawRules, Ending, Result, Termination
from tiltyard.games.fen_games import FenPosition, fen_game
from tiltyard.games.picture import Piece

_VALUES = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
_CASTLING_ROOKS = {"K": chess.BB_H1, "Q": chess.BB_A1, "k": chess.BB_H8, "q": chess.BB_A8}
# The rank and file through each square, and its diagonals.
_LINES = [
    (chess.BB_RANK_ATTACKS[at][0] | chess.BB_FILE_ATTACKS[at][0], chess.BB_DIAG_ATTACKS[at][0])
    for at in chess.SQUARES
]
_BITBOARDS = {
    symbol: f"{chess.piece_name(chess.Piece.from_symbol(symbol).piece_type)}s" for symbol in "PNBRQKpnbrqk"
}
_COLOURS = {chess.WHITE: Colour.WHITE, chess.BLACK: Colour.BLACK}
_LONGEST_FEN = 120
_LONGEST_MOVE = 5


class ChessPosition(FenPosition):
    """Takes short cuts for plain moves, and leaves every other case to python-chess.

    Its general code for a move, a FEN and an ending takes longer than all the rest of a quick ply.
    The board's move stack is not kept up.
    """

    def __init__(self, board: chess.Board) -> None:
        self._board = board
        self._read_board()
        self._occurrences: dict[str, int] = {}
        self._note_position()

    @property
    def turn(self) -> Colour:
        return _COLOURS[self._board.turn]

    def fen(self) -> str:
        return f"{self._epd} {self._board.halfmove_clock} {self._board.fullmove_number}"

    def legal_moves(self) -> list[str]:
        return [move.uci() for move in self._board.legal_moves]

    def is_legal(self, move: str) -> bool:
        if len(move) > _LONGEST_MOVE or not (parsed := _parse_move(move)):
            return False
        board = self._board
        if self._free & chess.BB_SQUARES[parsed.from_square] and parsed.to_square != board.ep_square:
            return board.is_pseudo_legal(parsed)
        # python-chess also takes castling written as the king capturing its own rook.
        return board.color_at(parsed.to_square) != board.turn and board.is_legal(parsed)

    def is_capture(self, move: str) -> bool:
        return self._board.is_capture(chess.Move.from_uci(move))

    def notation(self, move: str) -> str:
        return self._board.san(chess.Move.from_uci(move))

    def push(self, move: str) -> None:
        board, parsed = self._board, _parse_move(move)
        assert parsed is not None
        moved = self._squares[parsed.from_square]
        if (
            parsed.promotion
            or parsed.to_square == board.ep_square
            or (moved in "Kk" and board.castling_rights)
        ):
            board.push(parsed)
            self._read_board()
        else:
            self._move_piece(parsed.from_square, parsed.to_square)
        self._note_position()

    def ending(self, draws: DrawRules) -> Ending | None:
        board = self._board
        if not self._has_plain_move() and not any(board.generate_legal_moves()):
            if not board.is_check():
                return _draw(Termination.STALEMATE, f"{self.turn.label} is stalemated.")
            winner = self.turn.other
            return Ending(Result.win_for(winner), Termination.CHECKMATE, f"{winner.label} gave mate.")
        if not board.pawns and board.is_insufficient_material():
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

    def _has_plain_move(self) -> bool:
        """Whether a free pawn can step, or one free piece can move. That settles most positions."""
        board = self._board
        pawns, pieces = self._free & board.pawns, self._free & ~board.pawns
        if (pawns << 8 if board.turn == chess.WHITE else pawns >> 8) & ~board.occupied:
            return True
        return bool(pieces and board.attacks_mask(chess.msb(pieces)) & ~board.occupied_co[board.turn])

    def _note_position(self) -> None:
        """Counting as we go spares python-chess's replay of the whole game at every ply."""
        board = self._board
        turn = "w" if board.turn == chess.WHITE else "b"
        passed = board.ep_square
        en_passant = chess.SQUARE_NAMES[passed] if passed and board.has_legal_en_passant() else "-"
        placement = "/".join(self._ranks)
        self._epd = f"{placement} {turn} {_castling_field(board.castling_rights)} {en_passant}"
        if board.halfmove_clock == 0:
            self._occurrences.clear()
        self._repeats = self._occurrences[self._epd] = self._occurrences.get(self._epd, 0) + 1
        self._free = _free_pieces(board)

    def _read_board(self) -> None:
        self._squares = ["."] * 64
        for colour, symbols in ((chess.WHITE, "PNBRQK"), (chess.BLACK, "pnbrqk")):
            for kind, symbol in zip(chess.PIECE_TYPES, symbols, strict=True):
                for square in chess.scan_reversed(self._board.pieces_mask(kind, colour)):
                    self._squares[square] = symbol
        # As the FEN has them.
        self._ranks = [_shorten("".join(self._squares[first : first + 8])) for first in range(56, -1, -8)]

    def _move_piece(self, origin: chess.Square, target: chess.Square) -> None:
        board, squares, mover = self._board, self._squares, self._board.turn
        moved, taken = squares[origin], squares[target]
        squares[origin], squares[target] = ".", moved
        for first in (origin & ~7, target & ~7):
            self._ranks[7 - first // 8] = _shorten("".join(squares[first : first + 8]))
        arrival = chess.BB_SQUARES[target]
        both = chess.BB_SQUARES[origin] | arrival
        if taken != ".":
            setattr(board, _BITBOARDS[taken], getattr(board, _BITBOARDS[taken]) ^ arrival)
            board.occupied_co[not mover] ^= arrival
        setattr(board, _BITBOARDS[moved], getattr(board, _BITBOARDS[moved]) ^ both)
        board.occupied_co[mover] ^= both
        board.occupied = board.occupied_co[chess.WHITE] | board.occupied_co[chess.BLACK]
        if board.castling_rights:
            board.castling_rights &= ~both
        is_pawn = moved in "Pp"
        board.ep_square = (origin + target) // 2 if is_pawn and abs(origin - target) == 16 else None
        board.halfmove_clock = 0 if is_pawn or taken != "." else board.halfmove_clock + 1
        board.fullmove_number += mover == chess.BLACK
        board.turn = not mover


def _free_pieces(board: chess.Board) -> chess.Bitboard:
    """Some of the mover's pieces that cannot be pinned, and none in check. python-chess judges the rest."""
    own, enemy = board.occupied_co[board.turn], board.occupied_co[not board.turn]
    king = (board.kings & own).bit_length() - 1
    straight, diagonal = _LINES[king]
    aimed = (straight & (board.rooks | board.queens) | diagonal & (board.bishops | board.queens)) & enemy
    knights = chess.BB_KNIGHT_ATTACKS[king] & board.knights
    pawns = chess.BB_PAWN_ATTACKS[board.turn][king] & board.pawns
    if (knights | pawns) & enemy or (aimed and board.is_check()):
        return 0
    return own & ~(board.kings | straight | diagonal if aimed else board.kings)


@lru_cache(maxsize=4096)
def _shorten(rank: str) -> str:
    return re.sub(r"\.+", lambda run: str(len(run[0])), rank)


@lru_cache(maxsize=16)
def _castling_field(rights: chess.Bitboard) -> str:
    return "".join(letter for letter, rook in _CASTLING_ROOKS.items() if rights & rook) or "-"


@lru_cache(maxsize=4096)
def _parse_move(move: str) -> chess.Move | None:
    try:
        parsed = chess.Move.from_uci(move)
    except ValueError:
        return None
    return parsed if parsed.uci() == move else None


def _draw(termination: Termination, reason: str) -> Ending:
    return Ending(Result.DRAW, termination, reason)


def is_chess960(board: chess.Board) -> bool:
    """Whether it castles as only Chess960 does. A single odd right is more likely left over from editing."""
    if not board.has_chess960_castling_rights():
        return False
    shuffled = board.copy()
    shuffled.chess960 = True
    return shuffled.is_valid() and chess.popcount(board.castling_rights) > 1


def _parse_fen(fen: str) -> ChessPosition:
    fen = " ".join(fen.split())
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
    return ChessPosition(board)


CHESS = fen_game(
    "Chess",
    _parse_fen,
    (
        chess.STARTING_FEN,
        "r1bqkbnr/pppp1ppp/2n5/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R w KQkq - 2 3",
        "8/8/8/3k4/8/3K4/8/7R w - - 0 1",
    ),
    {
        symbol: Piece.model_validate({"shape": name[:-1], "colour": "white" if symbol.isupper() else "black"})
        for symbol, name in _BITBOARDS.items()
    },
)
