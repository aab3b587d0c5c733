"""What ShiRi knows of chess beyond its rules: playout moves, a score and the vector."""

import numpy as np

from .bits import (
    Floats,
    Words,
    backward_diagonals,
    below,
    chance,
    count,
    flip_ranks,
    forward_diagonals,
    lowest,
    squares,
    without_lowest,
)
from .chess_rules import (
    QUEEN,
    Board,
    attacks_from,
    checkers,
    enemy_attackers,
    kind_at,
    list_moves,
    list_some_moves,
)
from .compiling import compiled, inlined
from .moves import NO_MOVE, unpack
from .vectors import add_unit, reach_share

PIECE_KINDS = 12
# Pawn, knight, bishop, rook, queen and king.
_VALUES = np.array([1, 3, 3.2, 5, 9, 2])
# From 0 in a corner to 6 in the centre.
_CENTRALITY = np.array([min(at % 8, 7 - at % 8) + min(at // 8, 7 - at // 8) for at in range(64)])
_PAWN_ADVANCE = np.array([0, 0, 0.02, 0.06, 0.14, 0.35, 0.7, 0])
_CENTRE = squares((27, 28, 35, 36))
_SHELTERS = squares((0, 1, 2, 6, 7))
_ENDGAME_PIECES = 3


@inlined
def _gain(board: Board, move: int) -> float:
    """What a capture or promotion wins, if the piece is lost whenever it can be taken."""
    origin, target, promotion = unpack(move)
    mover = kind_at(board, origin)
    gain = _VALUES[kind_at(board, target)] if not promotion or board.enemy >> target & 1 else 0.0
    if enemy_attackers(board, target, (board.own | board.enemy) ^ 1 << origin):
        return float(gain - _VALUES[mover])
    return float(gain + (_VALUES[QUEEN] - 1 if promotion == QUEEN else 0.0))


@compiled
def playout_move(board: Board, capture_rate: float, may_stop: bool, dice: Words, moves: Words) -> int:
    """Often the best capture or promotion, if one pays. A playout does not stop while one does."""
    if may_stop or chance(dice, capture_rate):
        best, best_gain = NO_MOVE, 0.25 if may_stop else -0.25
        for index in range(list_some_moves(board, moves, True)):
            gain = _gain(board, moves[index])
            if gain > best_gain:
                best, best_gain = moves[index], gain
        if best != NO_MOVE or (may_stop and not checkers(board)):
            return best
    total = list_moves(board, moves)
    return moves[below(dice, total)] if total else NO_MOVE


@inlined
def _worth(board: Board, side: int, flip: int) -> float:
    """Material, and enough about squares to develop, push pawns and corner a king."""
    occupied = board.own | board.enemy
    pawns = flip_ranks(board.pawns & side) if flip else board.pawns & side
    worth = count(pawns) + 0.15 * count(pawns & _CENTRE)
    for rank in range(2, 7):
        worth += _PAWN_ADVANCE[rank] * count(pawns & 255 << 8 * rank)
    pieces = side & ~(board.pawns | board.kings)
    while pieces:
        square = lowest(pieces)
        kind = kind_at(board, square)
        freedom = count(attacks_from(board, square, occupied) & ~side)
        worth += _VALUES[kind] + freedom * (0.015 if kind == QUEEN else 0.04)
        pieces = without_lowest(pieces)
    king = lowest(board.kings & side) ^ flip
    hunters = occupied & ~(side | board.pawns | board.kings)
    if count(hunters) + count(hunters & board.diagonals & board.straights) > _ENDGAME_PIECES:
        return float(worth + 0.3 * (_SHELTERS >> king & 1) - 0.3 * (king // 8))
    return float(worth + 0.1 * _CENTRALITY[king])


@compiled
def lead(board: Board) -> float:
    ahead = _worth(board, board.own, 0) - _worth(board, board.enemy, 56)
    weaker = board.enemy if ahead > 0 else board.own
    if abs(ahead) > 3 and count(weaker & ~board.pawns) <= 2:
        own, enemy = lowest(board.kings & board.own), lowest(board.kings & board.enemy)
        nearness = 14 - abs(own // 8 - enemy // 8) - abs(own % 8 - enemy % 8)
        cornered = 6 - _CENTRALITY[lowest(board.kings & weaker)]
        ahead += np.sign(ahead) * (0.15 * nearness + 0.25 * cornered)
    return ahead


@inlined
def _add_piece(board: Board, vector: Floats, piece: int, square: int, share: float) -> None:
    # The side that just moved is the enemy here, so its pieces are the positive ones.
    kind, is_own = kind_at(board, piece), board.own >> piece & 1
    add_unit(vector, kind + 6 * is_own, square, share * _VALUES[kind] * (1 - 2 * is_own))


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
