"""Breakthrough on two bitboards. The side to move always plays up the board."""

from typing import NamedTuple

from .bits import (
    NOT_FILE_A,
    NOT_FILE_H,
    RANKS,
    Floats,
    Words,
    backward_diagonals,
    count,
    flip_ranks,
    forward_diagonals,
    lowest,
    mix,
    placement,
    squares,
    without_lowest,
)
from .compiling import compiled, inlined
from .moves import LOST, OPEN, WINS_NEXT, pack, unpack
from .vectors import add_unit, add_units, reach_share

START = "BBBBBBBB/BBBBBBBB/8/8/8/8/WWWWWWWW/WWWWWWWW w"
PIECE_KINDS = 2


class Board(NamedTuple):
    own: int
    enemy: int


def parse(fen: str) -> Board:
    mover = fen.split()[1].upper()
    pieces = list(placement(fen))
    return Board(
        squares(square for square, letter in pieces if letter == mover),
        squares(square for square, letter in pieces if letter != mover),
    )


@inlined
def _targets(board: Board, movers: int) -> tuple[int, int, int]:
    """Where these pieces may step: to the left, straight on, and to the right."""
    return (
        (movers & NOT_FILE_A) << 7 & ~board.own,
        movers << 8 & ~(board.own | board.enemy),
        (movers & NOT_FILE_H) << 9 & ~board.own,
    )


@compiled
def list_moves(board: Board, moves: Words) -> int:
    if _has_lost(board):
        return 0
    total, step = 0, 7
    for targets in _targets(board, board.own):
        while targets:
            moves[total] = pack(lowest(targets) - step, lowest(targets))
            total += 1
            targets = without_lowest(targets)
        step += 1
    return total


@inlined
def play(board: Board, move: int) -> Board:
    origin, target, _ = unpack(move)
    return Board(flip_ranks(board.enemy & ~(1 << target)), flip_ranks(board.own ^ 1 << origin | 1 << target))


@inlined
def _has_lost(board: Board) -> bool:
    # A side's foremost piece always has a diagonal step, so only a side with no piece has no move.
    return board.enemy & RANKS[0] != 0 or board.own == 0


@inlined
def verdict(board: Board, moves: Words) -> int:
    if _has_lost(board):
        return LOST
    return WINS_NEXT if board.own & RANKS[6] else OPEN


@inlined
def key(board: Board) -> int:
    return mix(mix(1, board.own), board.enemy)


@inlined
def reversible_plies(board: Board) -> int:
    return 0


@compiled
def add_pieces(board: Board, vector: Floats) -> None:
    # The side that just moved is the enemy here, so its pieces are the positive ones.
    add_units(vector, 0, board.enemy, 1.0)
    add_units(vector, 1, board.own, -1.0)
    empty = ~(board.own | board.enemy)
    # C·T is zero but where a piece may move onto another.
    attackers = board.own & backward_diagonals(board.enemy)
    while attackers:
        square = lowest(attackers)
        reach = forward_diagonals(1 << square) & ~board.own | 1 << square << 8 & empty
        add_unit(vector, 0, square, reach_share(reach) * count(reach & board.enemy))
        attackers = without_lowest(attackers)
    attackers = board.enemy & forward_diagonals(board.own)
    while attackers:
        square = lowest(attackers)
        reach = backward_diagonals(1 << square) & ~board.enemy | 1 << square - 8 & empty
        add_unit(vector, 1, square, -reach_share(reach) * count(reach & board.own))
        attackers = without_lowest(attackers)
