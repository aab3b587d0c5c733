"""The rules of chess on bitboards. The side to move always plays up the board."""

from typing import NamedTuple

from .bits import (
    RANKS,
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
from .chess_attacks import KING_ATTACKS, KNIGHT_ATTACKS, RAY_THROUGH, between, bishop_attacks, rook_attacks
from .compiling import compiled, inlined
from .moves import DRAWN, LOST, OPEN, pack, parse_square, unpack

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(6)
_A1, _B1, _C1, _D1, _E1, _F1, _G1, _H1 = range(8)
_DARK = squares(square for square in range(64) if (square // 8 + square) % 2 == 0)
_CASTLING_ROOKS = {"K": "h1", "Q": "a1", "k": "h8", "q": "a8"}


class Board(NamedTuple):
    own: int
    enemy: int
    pawns: int
    knights: int
    # Queens are in both of these.
    diagonals: int
    straights: int
    kings: int
    # The rooks that may still castle, and the square where a pawn may be taken in passing.
    castling: int
    passing: int
    quiet_plies: int


def parse(fen: str) -> Board:
    _, turn, castling, passing, quiet_plies, _ = fen.split()
    black, pieces = turn == "b", list(placement(fen))

    def holding(letters: str) -> int:
        return squares(square for square, letter in pieces if letter in letters)

    sides = holding("PNBRQK"), holding("pnbrqk")
    rooks = squares(parse_square(name, black) for right, name in _CASTLING_ROOKS.items() if right in castling)
    return Board(
        sides[black],
        sides[not black],
        holding("Pp"),
        holding("Nn"),
        holding("BQbq"),
        holding("RQrq"),
        holding("Kk"),
        rooks,
        0 if passing == "-" else 1 << parse_square(passing, black),
        int(quiet_plies),
    )


@inlined
def kind_at(board: Board, square: int) -> int:
    """An empty square counts as a pawn, as it does in a capture in passing."""
    diagonal, straight = board.diagonals >> square & 1, board.straights >> square & 1
    leaper = KNIGHT * (board.knights >> square & 1) + KING * (board.kings >> square & 1)
    return leaper + BISHOP * diagonal + ROOK * straight - (diagonal & straight)


@inlined
def attacks_from(board: Board, square: int, occupied: int) -> int:
    """For any piece but a pawn."""
    piece, reach = 1 << square, 0
    if piece & board.knights:
        return int(KNIGHT_ATTACKS[square])
    if piece & board.kings:
        return int(KING_ATTACKS[square])
    if piece & board.diagonals:
        reach |= bishop_attacks(square, occupied)
    if piece & board.straights:
        reach |= rook_attacks(square, occupied)
    return reach


@compiled
def attackers(board: Board, square: int, occupied: int) -> int:
    """Of either side."""
    pawns = forward_diagonals(1 << square) & board.enemy | backward_diagonals(1 << square) & board.own
    found: int = (
        pawns & board.pawns
        | KNIGHT_ATTACKS[square] & board.knights
        | KING_ATTACKS[square] & board.kings
        | bishop_attacks(square, occupied) & board.diagonals
        | rook_attacks(square, occupied) & board.straights
    )
    return found & occupied


@inlined
def enemy_attackers(board: Board, square: int, occupied: int) -> int:
    return attackers(board, square, occupied) & board.enemy


@inlined
def checkers(board: Board) -> int:
    return enemy_attackers(board, lowest(board.kings & board.own), board.own | board.enemy)


@inlined
def _pinned(board: Board, king: int) -> int:
    pinners = board.enemy & (
        bishop_attacks(king, board.enemy) & board.diagonals
        | rook_attacks(king, board.enemy) & board.straights
    )
    pinned = 0
    while pinners:
        shields = between(king, lowest(pinners)) & board.own
        if count(shields) == 1:
            pinned |= shields
        pinners = without_lowest(pinners)
    return pinned


@inlined
def _append(moves: Words, total: int, origin: int, targets: int, promotes: bool) -> int:
    while targets:
        move = pack(origin, lowest(targets))
        for promotion in range(KNIGHT, QUEEN + 1) if promotes else range(1):
            moves[total] = move | promotion << 12
            total += 1
        targets = without_lowest(targets)
    return total


@inlined
def _king_targets(board: Board, king: int, wanted: int, in_check: bool) -> int:
    others = (board.own | board.enemy) ^ 1 << king
    steps, safe = KING_ATTACKS[king] & wanted, 0
    while steps:
        if not enemy_attackers(board, lowest(steps), others):
            safe |= 1 << lowest(steps)
        steps = without_lowest(steps)
    if in_check:
        return safe
    for rook, crossed, target in ((_H1, _F1, _G1), (_A1, _D1, _C1)):
        may_cross = board.castling >> rook & safe >> crossed & 1 and not between(_E1, rook) & others
        if may_cross and not enemy_attackers(board, target, others):
            safe |= 1 << target
    return safe


@compiled
def list_some_moves(board: Board, moves: Words, only_gains: bool) -> int:
    """The legal moves, or only the captures and promotions among them."""
    occupied, king, checks = board.own | board.enemy, lowest(board.kings & board.own), checkers(board)
    wanted = board.enemy if only_gains else ~board.own
    total = _append(moves, 0, king, _king_targets(board, king, wanted, checks != 0), False)
    if count(checks) > 1:
        return total
    answers = checks | between(king, lowest(checks)) if checks else -1
    pinned, movers = _pinned(board, king), board.own ^ 1 << king
    if only_gains:
        movers &= ~board.pawns | RANKS[6] | backward_diagonals(board.enemy | board.passing)
    while movers:
        origin = lowest(movers)
        piece, is_pawn = 1 << origin, board.pawns >> origin & 1 == 1
        if is_pawn:
            steps = piece << 8 & ~occupied
            steps |= (steps & RANKS[2]) << 8 & ~occupied
            targets = steps & (wanted | RANKS[7]) | forward_diagonals(piece) & board.enemy
        else:
            targets = attacks_from(board, origin, occupied) & wanted
        targets &= answers & (RAY_THROUGH[king, origin] if piece & pinned else -1)
        if is_pawn and forward_diagonals(piece) & board.passing:
            # Two pawns leave the rank at once, which no pin describes.
            after = occupied ^ piece ^ board.passing ^ board.passing >> 8
            targets |= 0 if enemy_attackers(board, king, after) else board.passing
        total = _append(moves, total, origin, targets, is_pawn and origin >= 48)
        movers = without_lowest(movers)
    return total


@inlined
def list_moves(board: Board, moves: Words) -> int:
    return list_some_moves(board, moves, False)


@compiled
def play(board: Board, move: int) -> Board:
    origin, target, promotion = unpack(move)
    source, arrival = 1 << origin, 1 << target
    mover = kind_at(board, origin)
    kind = promotion if promotion else mover
    taken = arrival >> 8 if mover == PAWN and arrival == board.passing else arrival
    kept = ~(source | taken)
    castling, rook_step, passing = board.castling & kept, 0, 0
    if mover == KING:
        castling &= ~RANKS[0]
        if origin == _E1 and target in (_G1, _C1):
            rook_step = 1 << _H1 | 1 << _F1 if target == _G1 else 1 << _A1 | 1 << _D1
    elif (
        mover == PAWN and target - origin == 16 and forward_diagonals(source << 8) & board.pawns & board.enemy
    ):
        passing = source << 8
    return Board(
        flip_ranks(board.enemy & kept),
        flip_ranks((board.own & kept | arrival) ^ rook_step),
        flip_ranks(board.pawns & kept | (arrival if kind == PAWN else 0)),
        flip_ranks(board.knights & kept | (arrival if kind == KNIGHT else 0)),
        flip_ranks(board.diagonals & kept | (arrival if kind in (BISHOP, QUEEN) else 0)),
        flip_ranks((board.straights & kept | (arrival if kind in (ROOK, QUEEN) else 0)) ^ rook_step),
        flip_ranks(board.kings & kept | (arrival if kind == KING else 0)),
        flip_ranks(castling),
        flip_ranks(passing),
        0 if mover == PAWN or taken & board.enemy else board.quiet_plies + 1,
    )


@inlined
def _nobody_can_mate(board: Board) -> bool:
    if board.pawns | board.straights:
        return False
    if board.knights:
        return count(board.knights | board.diagonals) == 1
    return not board.diagonals & _DARK or not board.diagonals & ~_DARK


@compiled
def verdict(board: Board, moves: Words) -> int:
    """Stalemate shows only when the moves are listed."""
    if checkers(board) and not list_moves(board, moves):
        return LOST
    return DRAWN if board.quiet_plies >= 100 or _nobody_can_mate(board) else OPEN


@inlined
def key(board: Board) -> int:
    found = 1
    for word in board[:-1]:
        found = mix(found, word)
    return found


@inlined
def reversible_plies(board: Board) -> int:
    return board.quiet_plies
