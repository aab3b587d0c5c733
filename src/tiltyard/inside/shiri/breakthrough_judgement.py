"""What ShiRi knows of Breakthrough beyond its rules: exchanges, kinds of move, and a score in pieces."""

import numpy as np

from .bits import (
    NOT_FILE_A,
    NOT_FILE_H,
    RANKS,
    Words,
    backward_diagonals,
    count,
    flip_ranks,
    forward_diagonals,
    lowest,
    shift_down,
    squares,
    without_lowest,
)
from .breakthrough import Board
from .compiling import compiled, inlined
from .moves import KIND_BITS, NO_MOVE, pack, unpack

# By rank: what a piece adds by standing there, and more if it cannot be taken with profit.
_ADVANCED = np.array([0, 0, 0.04, 0.1, 0.18, 0.3, 0.3])
_SECURE = np.array([0, 0, 0.02, 0.08, 0.25, 0.7, 0.7])
_EDGES = ~(NOT_FILE_A & NOT_FILE_H)
# Four pieces on these squares guard the whole second rank.
_KEEPERS = squares((1, 2, 5, 6))
_ON_EDGE, _KEEPER, _GUARDED_GATE, _GUARDED_APPROACH, _ABREAST = -0.1, 0.12, 0.2, 0.06, 0.03
_RUNAWAY, _TEMPO = 8.0, 0.05


@inlined
def _hanging(own: int, enemy: int) -> int:
    """Our pieces that more of theirs attack than ours defend."""
    left, right = (own & NOT_FILE_A) << 7, (own & NOT_FILE_H) << 9
    from_left, from_right = shift_down(enemy & NOT_FILE_H, 7), shift_down(enemy & NOT_FILE_A, 9)
    return own & ((from_left | from_right) & ~(left | right) | from_left & from_right & ~(left & right))


@inlined
def _prey(board: Board) -> int:
    return flip_ranks(_hanging(flip_ranks(board.enemy), flip_ranks(board.own)))


@inlined
def endangered(board: Board) -> int:
    return _hanging(board.own, board.enemy)


@inlined
def is_pressed(board: Board) -> bool:
    return board.enemy & RANKS[1] != 0


@inlined
def forcing_move(board: Board, moves: Words) -> int:
    """Takes a piece that is about to win, or else the foremost that hangs."""
    wanted = board.enemy & RANKS[1] & forward_diagonals(board.own) if is_pressed(board) else _prey(board)
    if not wanted:
        return NO_MOVE
    target = lowest(wanted)
    takers = backward_diagonals(1 << target) & board.own
    if without_lowest(takers) and takers & ~_KEEPERS:
        takers &= ~_KEEPERS
    return pack(lowest(takers), target)


@inlined
def describe(board: Board, move: int, after: Board, endangered: int) -> int:
    origin, target, _ = unpack(move)
    own, enemy = flip_ranks(after.enemy), flip_ranks(after.own)
    hanging = _hanging(own, enemy)
    traits = min(target // 8 // 2, 2) * 2 + (board.enemy >> target & 1)
    traits = traits * 3 + (backward_diagonals(enemy) >> target & 1) + (hanging >> target & 1)
    traits = traits * 2 + (hanging & ~(1 << target) != 0)
    traits = traits * 2 + (endangered >> origin & 1)
    intruders = enemy & (RANKS[1] | RANKS[2])
    return (traits * 3 + (2 if intruders else _prey(board) != 0)) << KIND_BITS


@inlined
def _worth(own: int, enemy: int) -> float:
    secure, guarded = own & ~_hanging(own, enemy), forward_diagonals(own)
    worth = count(own) + _ON_EDGE * count(own & _EDGES) + _KEEPER * count(own & _KEEPERS)
    worth += _GUARDED_GATE * count(guarded & RANKS[1]) + _GUARDED_APPROACH * count(guarded & RANKS[2])
    worth += _ABREAST * count(own & (own & NOT_FILE_H) << 1)
    for rank in range(2, 7):
        line = 255 << 8 * rank
        worth += _ADVANCED[rank] * count(own & line) + _SECURE[rank] * count(secure & line)
    return worth


@compiled
def lead(board: Board) -> float:
    ahead = _worth(board.own, board.enemy) - _worth(flip_ranks(board.enemy), flip_ranks(board.own)) + _TEMPO
    runners = board.own & RANKS[5]
    if (forward_diagonals(runners) | runners << 8 & ~board.enemy) & ~backward_diagonals(board.enemy):
        return ahead + _RUNAWAY
    return ahead
