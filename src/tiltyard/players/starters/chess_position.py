"""Chess for the search: which moves to try first, and what a position is worth."""

from collections.abc import Iterable

import chess

VALUES = {chess.PAWN: 100, chess.KNIGHT: 310, chess.BISHOP: 330, chess.ROOK: 500, chess.QUEEN: 900}
# From 0 in a corner to 6 in the middle.
CENTRALITY = [min(square % 8, 7 - square % 8) + min(square // 8, 7 - square // 8) for square in range(64)]
CENTRE_BONUS = {chess.PAWN: 3, chess.KNIGHT: 8, chess.BISHOP: 5, chess.ROOK: 1, chess.QUEEN: 1}


class Position:
    def __init__(self, fen: str) -> None:
        self.board = chess.Board(fen)

    def evaluate(self) -> int:
        """In centipawns, for the side to move. This is the first thing to improve."""
        return self._worth(self.board.turn) - self._worth(not self.board.turn)

    def _worth(self, colour: bool) -> int:
        board = self.board
        is_endgame = (board.occupied_co[not colour] & ~board.pawns).bit_count() <= 3
        total = 0
        for piece, value in VALUES.items():
            for square in chess.scan_forward(board.pieces_mask(piece, colour)):
                total += value + CENTRE_BONUS[piece] * CENTRALITY[square]
                if piece == chess.PAWN and is_endgame:
                    total += 12 * (square // 8 if colour == chess.WHITE else 7 - square // 8)
        # The king hides while there are pieces to fear, and then comes out.
        return total + (10 if is_endgame else -10) * CENTRALITY[board.king(colour) or 0]

    def moves(self) -> list[chess.Move]:
        return self._best_first(self.board.legal_moves)

    def captures(self) -> list[chess.Move]:
        return self._best_first(self.board.generate_legal_captures())

    def _best_first(self, moves: Iterable[chess.Move]) -> list[chess.Move]:
        """The most valuable victim, taken by the least valuable attacker."""
        piece_at = self.board.piece_type_at
        return sorted(moves, key=lambda move: (-(piece_at(move.to_square) or 0), piece_at(move.from_square)))

    def is_lost(self) -> bool:
        return self.board.is_checkmate()

    def push(self, move: chess.Move) -> None:
        self.board.push(move)

    def pop(self) -> None:
        self.board.pop()

    def key(self) -> str:
        return self.board.epd()

    def uci(self, move: chess.Move) -> str:
        return move.uci()
