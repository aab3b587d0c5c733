"""A chess position's vector."""

import numpy as np

from .bits import Floats, backward_diagonals, forward_diagonals, lowest, without_lowest
from .chess_rules import Board, attacks_from, kind_at
from .compiling import compiled, inlined
from .vectors import add_unit, reach_share

PIECE_KINDS = 12
# Pawn, knight, bishop, rook, queen and king.
_WEIGHTS = np.array([1, 3, 3.2, 5, 9, 2])


@inlined
def _add_piece(board: Board, vector: Floats, piece: int, square: int, share: float) -> None:
    # The side that just moved is the enemy here, so its pieces are the positive ones.
    kind, is_own = kind_at(board, piece), board.own >> piece & 1
    add_unit(vector, kind + 6 * is_own, square, share * _WEIGHTS[kind] * (1 - 2 * is_own))


@compiled
def add_pieces(board: Board, vector: Floats) -> None:
    pieces = occupied = board.own | board.enemy
    while pieces:
        square = lowest(pieces)
        piece = 1 << square
        if piece & board.pawns:
            reach = forward_diagonals(piece) if piece & board.own else backward_diagonals(piece)
        else:
            reach = attacks_from(board, square, occupied)
        _add_piece(board, vector, square, square, 1.0)
        share, reached = reach_share(reach), reach & occupied
        while reached:
            _add_piece(board, vector, lowest(reached), square, share)
            reached = without_lowest(reached)
        pieces = without_lowest(pieces)
