"""The squares that each chess piece attacks."""

from collections.abc import Iterator

import numpy as np

from .bits import leading_zeros, lowest, squares
from .compiling import inlined

# The first four lead to higher squares. Rooks use the even ones.
_DIRECTIONS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_JUMPS = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))


def _walk(square: int, step: tuple[int, int], limit: int = 7) -> Iterator[int]:
    for distance in range(1, limit + 1):
        rank, file = square // 8 + step[0] * distance, square % 8 + step[1] * distance
        if 0 <= rank < 8 and 0 <= file < 8:
            yield rank * 8 + file


def _leaps(steps: tuple[tuple[int, int], ...]) -> np.ndarray:
    return np.array([squares(to for step in steps for to in _walk(at, step, 1)) for at in range(64)])


def _ray_through() -> np.ndarray:
    table = np.zeros((64, 64), np.int64)
    for origin in range(64):
        for step in _DIRECTIONS:
            ray = list(_walk(origin, step))
            table[origin, ray] = squares(ray)
    return table


KNIGHT_ATTACKS = _leaps(_JUMPS)
KING_ATTACKS = _leaps(_DIRECTIONS)
# From the first square, through the second, to the edge. Empty if no line joins them.
RAY_THROUGH = _ray_through()
_RAYS = np.array([[squares(_walk(at, step)) for step in _DIRECTIONS] for at in range(64)])


@inlined
def between(first: int, second: int) -> int:
    return int(RAY_THROUGH[first, second] & RAY_THROUGH[second, first])


@inlined
def _line(square: int, direction: int, occupied: int) -> int:
    """Both ways along one line. h8 and a1 stand in for a missing blocker: no ray goes on from them."""
    up, down = _RAYS[square, direction], _RAYS[square, direction + 4]
    above = lowest(up & occupied | 1 << 63)
    beneath = 63 - leading_zeros(down & occupied | 1)
    return int(up ^ _RAYS[above, direction] | down ^ _RAYS[beneath, direction + 4])


@inlined
def rook_attacks(square: int, occupied: int) -> int:
    return _line(square, 0, occupied) | _line(square, 2, occupied)


@inlined
def bishop_attacks(square: int, occupied: int) -> int:
    return _line(square, 1, occupied) | _line(square, 3, occupied)
