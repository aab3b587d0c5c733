"""What ShiRi knows of exchanges at chess: which capture to play out, and what kind of move a move is."""

import numpy as np

from .bits import Words, forward_diagonals, lowest, without_lowest
from .chess_rules import (
    KING,
    KNIGHT,
    PAWN,
    ROOK,
    Board,
    attackers,
    attacks_from,
    checkers,
    kind_at,
    list_some_moves,
)
from .compiling import compiled, inlined
from .moves import KIND_BITS, NO_MOVE, unpack

# In pawns. No exchange is worth the king.
_VALUES = np.array([1, 3, 3, 5, 9, 100])
_UNBOUNDED = 1000


@inlined
def _cheapest(board: Board, pieces: int) -> int:
    """The square of the least valuable of these pieces."""
    minors = board.knights | board.diagonals & ~board.straights
    for kind in (board.pawns, minors, board.straights & ~board.diagonals, board.straights):
        if pieces & kind:
            return lowest(pieces & kind)
    return lowest(pieces)


@inlined
def _captured(board: Board, move: int) -> int:
    origin, target, _ = unpack(move)
    takes = board.enemy >> target | board.passing >> target & board.pawns >> origin
    return int(_VALUES[kind_at(board, target)]) if takes & 1 else 0


@compiled
def exchange(board: Board, move: int) -> int:
    """The pawns that a move wins, if each side takes on its square for as long as that pays."""
    origin, target, promotion = unpack(move)
    occupied, takers = (board.own | board.enemy) & ~(1 << origin | 1 << target), board.enemy
    prize = _VALUES[promotion if promotion else kind_at(board, origin)]
    # All three are for the side that may take next.
    balance, floor, ceiling = (
        -_captured(board, move) - (prize - 1 if promotion else 0),
        -_UNBOUNDED,
        _UNBOUNDED,
    )
    while True:
        floor = max(floor, balance)
        able = attackers(board, target, occupied) & takers if floor < min(ceiling, balance + prize) else 0
        if not able:
            return int(min(floor, ceiling) * (-1 if takers == board.enemy else 1))
        square = _cheapest(board, able)
        balance, floor, ceiling = -(balance + prize), -ceiling, -floor
        prize, takers = _VALUES[kind_at(board, square)], takers ^ board.own ^ board.enemy
        occupied ^= 1 << square


@inlined
def is_pressed(board: Board) -> bool:
    return checkers(board) != 0


@compiled
def forcing_move(board: Board, moves: Words) -> int:
    """The capture or promotion that wins most, if it loses nothing. In check, the best way out."""
    in_check = is_pressed(board)
    best, best_gain = NO_MOVE, -16 * _UNBOUNDED if in_check else 0
    for index in range(list_some_moves(board, moves, not in_check)):
        gain = 16 * exchange(board, moves[index]) + _captured(board, moves[index])
        if gain > best_gain:
            best, best_gain = moves[index], gain
    return best


@compiled
def endangered(board: Board) -> int:
    """The mover's pieces that are attacked by a lesser one, or attacked and not defended."""
    found, pieces = checkers(board) and board.own & board.kings, board.own & ~board.kings
    while pieces:
        square = lowest(pieces)
        near = attackers(board, square, board.own | board.enemy)
        if near & board.enemy:
            least = _VALUES[kind_at(board, _cheapest(board, near & board.enemy))]
            found |= (not near & board.own or least < _VALUES[kind_at(board, square)]) << square
        pieces = without_lowest(pieces)
    return found


@inlined
def _threatens(board: Board, kind: int, target: int, after: Board) -> bool:
    """Whether the piece lands where it attacks a greater one."""
    if kind == PAWN:
        return forward_diagonals(1 << target) & board.enemy & ~board.pawns != 0
    greater = after.straights & (after.diagonals if kind == ROOK else -1) if KNIGHT <= kind <= ROOK else 0
    return attacks_from(after, target ^ 56, after.own | after.enemy) & after.own & greater != 0


@compiled
def describe(board: Board, move: int, after: Board, endangered: int) -> int:
    origin, target, _ = unpack(move)
    kind, gain = kind_at(board, origin), exchange(board, move)
    traits = max(-2, min(gain, 2)) + 2
    traits = traits * 2 + (_captured(board, move) > 0)
    traits = traits * 2 + is_pressed(after)
    traits = traits * 2 + (kind != KING and _threatens(board, kind, target, after))
    if endangered & board.kings:
        peril = 4
    elif endangered >> origin & 1:
        peril = 3
    else:
        peril = (endangered != 0) + (endangered & ~board.pawns != 0)
    return (traits * 5 + peril) << KIND_BITS | kind
