"""How ShiRi scores a quiet chess position, in pawns.

A term is a complex number: its real part counts in the middle game, and its imaginary part in the ending.
"""

import numpy as np

from .bits import (
    NOT_FILE_A,
    NOT_FILE_H,
    RANKS,
    backward_diagonals,
    count,
    flip_ranks,
    forward_diagonals,
    lowest,
    squares,
    without_lowest,
)
from .chess_attacks import KING_ATTACKS
from .chess_rules import BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, Board, attacks_from, kind_at
from .compiling import compiled, inlined

_RANK, _FILE = np.divmod(np.arange(64), 8)
# From 0 on the edge to 3, and from 0 in a corner to 6.
_INWARD = np.minimum(_FILE, 7 - _FILE)
_CENTRALITY = _INWARD + np.minimum(_RANK, 7 - _RANK)
_DISTANCE = np.maximum(abs(_RANK[:, None] - _RANK), abs(_FILE[:, None] - _FILE))
_OWN_FILE = np.array([squares(range(at % 8, 64, 8)) for at in range(64)])
_NEXT_FILES = (_OWN_FILE & NOT_FILE_H) << 1 | np.where(_FILE > 0, np.roll(_OWN_FILE, 1), 0)
_AHEAD = np.array([squares(range(at // 8 * 8 + 8, 64)) for at in range(64)])


def _placed() -> np.ndarray:
    """What each kind of piece is worth on each square."""
    table = np.zeros((6, 64), complex)
    central_push = (
        np.array([0, -0.02, 0.02, 0.08, 0.1, 0.12, 0.12, 0])[_RANK] * np.array([0, 0, 1, 3])[_INWARD]
    )
    table[PAWN] = (
        0.8 + 1.05j + central_push + np.array([0, 0, 0, 0.03j, 0.08j, 0.1 + 0.2j, 0.2 + 0.3j, 0])[_RANK]
    )
    table[KNIGHT] = 3.05 + 2.85j + (0.07 + 0.06j) * _CENTRALITY + 0.03 * np.minimum(_RANK, 5)
    table[BISHOP] = 3.35 + 3.2j + (0.02 + 0.03j) * _CENTRALITY - 0.15 * (_RANK == 0)
    table[ROOK] = 4.6 + 5.4j + 0.04 * _INWARD + (0.15 + 0.15j) * (_RANK == 6)
    table[QUEEN] = 9.8 + 9.8j + 0.06j * _CENTRALITY
    shelter = np.array([0.2, 0.3, 0.1, -0.2, -0.1, -0.15, 0.35, 0.2])[_FILE] - 0.25 * np.minimum(_RANK, 4)
    table[KING] = shelter + 0.12j * _CENTRALITY
    return table


_PLACED = _placed()
# By kind, and by the squares that a piece can go to. The first few matter most.
_FREEDOM = np.array([0, 0.2 + 0.2j, 0.22 + 0.24j, 0.12 + 0.26j, 0.08 + 0.2j, 0])[:, None] * (
    np.sqrt(np.arange(28) + 1) - np.sqrt([1, 5, 7, 7, 13, 1])[:, None]
)
# By kind, for each square next to the other king that a piece attacks.
_MENACE = np.array([0, 3, 2, 3, 4, 0])
_PASSED = np.array([0, 0.05j, 0.1j, 0.1 + 0.25j, 0.25 + 0.5j, 0.5 + 0.9j, 0.9 + 1.4j, 0])
_DOUBLED, _ISOLATED, _LINKED = -0.1 - 0.2j, -0.1 - 0.12j, 0.06 + 0.04j
_BISHOP_PAIR, _HALF_OPEN_FILE, _OPEN_FILE = 0.3 + 0.5j, 0.15 + 0.08j, 0.2
_SHIELD_PAWN, _BARE_FILE, _MAY_CASTLE = 0.12, -0.25, 0.2
_PAWN_THREAT, _LESSER_THREAT, _RUNAWAY = 0.4 + 0.3j, 0.3 + 0.25j, 4j
_TEMPO = 0.1
# Minor pieces count 1, rooks 2 and queens 4.
_OPENING_FORCE = 24


@inlined
def _passed_pawn(board: Board, square: int) -> complex:
    king, other_king = lowest(board.kings & board.own), lowest(board.kings & board.enemy)
    rank, stop = square // 8, square + 8
    worth = _PASSED[rank] * (0.6 if (board.own | board.enemy) >> stop & 1 else 1.0)
    worth += 0.04j * max(rank - 2, 0) * (2 * min(_DISTANCE[other_king, stop], 5) - _DISTANCE[king, stop] - 2)
    if not board.enemy & ~(board.pawns | board.kings) and _DISTANCE[other_king, square | 56] > 8 - rank:
        worth += _RUNAWAY
    return complex(worth)


@inlined
def _pawns(board: Board) -> complex:
    own = left = board.pawns & board.own
    guarded = forward_diagonals(own)
    worth = _LINKED * count(own & (guarded | (own & NOT_FILE_A) >> 1))
    worth += _PAWN_THREAT * count(guarded & board.enemy & ~(board.pawns | board.kings))
    while left:
        square = lowest(left)
        worth += _PLACED[PAWN, square]
        if not own & _NEXT_FILES[square]:
            worth += _ISOLATED
        if own & _OWN_FILE[square] & _AHEAD[square]:
            worth += _DOUBLED
        elif not board.pawns & board.enemy & (_OWN_FILE[square] | _NEXT_FILES[square]) & _AHEAD[square]:
            worth += _passed_pawn(board, square)
        left = without_lowest(left)
    return worth


@inlined
def _pieces(board: Board) -> complex:
    own_pawns, left = board.pawns & board.own, board.own & ~(board.pawns | board.kings)
    open_squares = ~(own_pawns | board.kings & board.own | backward_diagonals(board.pawns & board.enemy))
    court = KING_ATTACKS[lowest(board.kings & board.enemy)]
    court |= court >> 8 & ~RANKS[7]
    worth, menace, besiegers = _BISHOP_PAIR * (count(left & board.diagonals & ~board.straights) > 1), 0, 0
    while left:
        square = lowest(left)
        kind, reach = kind_at(board, square), attacks_from(board, square, board.own | board.enemy)
        worth += _PLACED[kind, square] + _FREEDOM[kind, count(reach & open_squares)]
        if reach & court:
            menace += _MENACE[kind] * count(reach & court)
            besiegers += 1
        if kind != QUEEN and reach & board.enemy & board.straights & (
            board.diagonals if kind == ROOK else -1
        ):
            worth += _LESSER_THREAT
        if kind == ROOK and not own_pawns & _OWN_FILE[square]:
            worth += _HALF_OPEN_FILE + (0 if board.pawns & _OWN_FILE[square] else _OPEN_FILE)
        left = without_lowest(left)
    has_queen = board.own & board.diagonals & board.straights
    return worth + min(menace * besiegers * besiegers, 600) * (0.004 if has_queen else 0.001)


@inlined
def _king(board: Board) -> complex:
    king, pawns = lowest(board.kings & board.own), board.pawns & board.own
    front = KING_ATTACKS[king] & _AHEAD[king]
    worth = _PLACED[KING, king] + _SHIELD_PAWN * (
        count(pawns & front) + count(pawns & (front | front << 8)) / 2
    )
    if not pawns & _OWN_FILE[king] & _AHEAD[king]:
        worth += _BARE_FILE
    return complex(worth + (_MAY_CASTLE if board.castling & RANKS[0] else 0))


@compiled
def _worth(board: Board) -> complex:
    return _pawns(board) + _pieces(board) + _king(board)


@inlined
def _turned(board: Board) -> Board:
    return Board(
        flip_ranks(board.enemy),
        flip_ranks(board.own),
        flip_ranks(board.pawns),
        flip_ranks(board.knights),
        flip_ranks(board.diagonals),
        flip_ranks(board.straights),
        flip_ranks(board.kings),
        flip_ranks(board.castling),
        0,
        0,
    )


@inlined
def _force(board: Board, side: int) -> int:
    queens = board.diagonals & board.straights
    return (
        count(side & (board.knights | board.diagonals))
        + 2 * count(side & board.straights)
        + count(side & queens)
    )


@compiled
def lead(board: Board) -> float:
    terms = _worth(board) - _worth(_turned(board))
    early = min(_force(board, -1), _OPENING_FORCE) / _OPENING_FORCE
    ahead = terms.imag + early * (terms.real - terms.imag) + _TEMPO
    stronger, weaker = (board.own, board.enemy) if ahead > 0 else (board.enemy, board.own)
    force, resistance = _force(board, stronger), _force(board, weaker)
    if not board.pawns & stronger and (force - resistance < 2 or count(stronger & ~board.knights) == 1):
        # A minor piece more does not win without pawns, nor do knights alone.
        ahead /= 8
    elif force - resistance >= 2 and resistance <= 2:
        own, enemy = lowest(board.kings & board.own), lowest(board.kings & board.enemy)
        nearness = 14 - abs(own // 8 - enemy // 8) - abs(own % 8 - enemy % 8)
        cornered = 6 - _CENTRALITY[lowest(board.kings & weaker)]
        ahead += np.sign(ahead) * (0.15 * nearness + 0.25 * cornered)
    # A lead fades as the fifty-move rule nears, which makes her get on with it.
    return float(ahead * (1 - board.quiet_plies / 400))
