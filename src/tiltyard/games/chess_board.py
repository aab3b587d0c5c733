"""The moves of Chess, on a list of 64 letters. The tests hold it to python-chess, down to the order of moves.

A referee asks only whether one move is legal, and for the FEN that follows. python-chess takes several times
as long over that, and longer to import than a quick game takes to play.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Self

EMPTY = "."
# From a1 to h8, rank by rank.
NAMES = [file + rank for rank in "12345678" for file in "abcdefgh"]
SQUARES = {name: square for square, name in enumerate(NAMES)}

_STRAIGHT, _DIAGONAL = ((0, 1), (1, 0), (0, -1), (-1, 0)), ((1, 1), (1, -1), (-1, 1), (-1, -1))
_JUMPS = ((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))
_PROMOTIONS = ("q", "r", "b", "n")
_LONGEST_MOVE = 5
# By the king's move: the right that it needs, and where the rook starts and lands.
_CASTLINGS = {"e1g1": ("K", 7, 5), "e1c1": ("Q", 0, 3), "e8g8": ("k", 63, 61), "e8c8": ("q", 56, 59)}
_RIGHTS_AT = {0: "Q", 4: "KQ", 7: "K", 56: "q", 60: "kq", 63: "k"}


def _ray(square: int, right: int, up: int) -> list[int]:
    ray, file, rank = [], square % 8 + right, square // 8 + up
    while 0 <= file < 8 and 0 <= rank < 8:
        ray.append(8 * rank + file)
        file, rank = file + right, rank + up
    return ray


def _neighbours(steps: tuple[tuple[int, int], ...]) -> list[list[int]]:
    return [[near for step in steps for near in _ray(square, *step)[:1]] for square in range(64)]


# From each square: its rays, each with the pieces that slide along it.
_RAYS = [
    [
        (ray, sliders)
        for steps, sliders in ((_STRAIGHT, "RQrq"), (_DIAGONAL, "BQbq"))
        for step in steps
        if (ray := _ray(square, *step))
    ]
    for square in range(64)
]
# The same, by each square on them.
_RAY_THROUGH = [{through: pair for pair in pairs for through in pair[0]} for pairs in _RAYS]
_KING_STEPS = [[ray[0] for ray, _ in pairs] for pairs in _RAYS]
_KNIGHT_JUMPS = _neighbours(_JUMPS)
# These are by side: White is 0.
_PAWN_CAPTURES = (_neighbours(((1, 1), (-1, 1))), _neighbours(((1, -1), (-1, -1))))
_PIECES = ("PNBRQK", "pnbrqk")
_FORWARD = (8, -8)


class Board:
    """A move is exact UCI."""

    def __init__(self, fen: str) -> None:
        """From a possible position, written as `fen` writes it."""
        placement, turn, rights, passed, quiet_plies, move_number = fen.split()
        self._ranks = placement.split("/")
        rising = "".join(reversed(self._ranks))
        self.squares = list(re.sub(r"\d", lambda gap: EMPTY * int(gap[0]), rising))
        self.side = "wb".index(turn)
        self.quiet_plies, self._move_number = int(quiet_plies), int(move_number)
        self._rights = rights.strip("-")
        # Only where a pawn may take there.
        self._passed = SQUARES.get(passed)
        self._kings = [self.squares.index("K"), self.squares.index("k")]
        self.in_check = self._is_attacked(self._kings[self.side])
        # A move that each side had last time. It usually still has.
        self._spare_moves = ["", ""]
        # The FEN without its counters, which is what repeats.
        self.epd = f"{placement} {turn} {rights} {passed}"

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = {name: part[:] if type(part) is list else part for name, part in vars(self).items()}
        return twin

    def fen(self) -> str:
        return f"{self.epd} {self.quiet_plies} {self._move_number}"

    def is_legal(self, move: str) -> bool:
        """Takes any string."""
        if len(move) > _LONGEST_MOVE or not (parsed := _parse(move)):
            return False
        origin, target, movers, between = parsed
        squares, own = self.squares, _PIECES[self.side]
        piece, taken = squares[origin], squares[target]
        if piece not in own or taken in own:
            return False
        if piece not in movers:
            return piece in "Kk" and move in _CASTLINGS and self._may_castle(move)
        for square in between:
            if squares[square] != EMPTY:
                return False
        if piece in "Pp" and (origin % 8 != target % 8) != (taken != EMPTY or target == self._passed):
            return False
        return self._is_safe(origin, target)

    def is_capture(self, move: str) -> bool:
        origin, target = SQUARES[move[:2]], SQUARES[move[2:4]]
        return self.squares[target] != EMPTY or (target == self._passed and self.squares[origin] in "Pp")

    def has_move(self) -> bool:
        side = self.side
        if self.is_legal(self._spare_moves[side]):
            return True
        if self.in_check:
            return any(self.legal_moves())
        # A pawn's step stays legal for longest.
        pawns = (square for square, piece in enumerate(self.squares) if piece == _PIECES[side][0])
        steps = filter(self.is_legal, (NAMES[pawn] + NAMES[pawn + _FORWARD[side]] for pawn in pawns))
        self._spare_moves[side] = next(steps, "") or next(self.legal_moves(), "")
        return self._spare_moves[side] != ""

    def legal_moves(self) -> Iterator[str]:
        squares, king, own = self.squares, self._kings[self.side], _PIECES[self.side]
        origins = [square for square in range(63, -1, -1) if squares[square] in own]
        pawns = [square for square in origins if squares[square] in "Pp"]
        pieces = [square for square in origins if squares[square] not in "Pp"]
        if self.in_check:
            pieces.sort(key=king.__ne__)
        for origin in pieces:
            is_free = not self.in_check and origin != king and origin not in _RAY_THROUGH[king]
            for target in sorted(self._reach(origin), reverse=True):
                if squares[target] not in own and (is_free or self._is_safe(origin, target)):
                    yield NAMES[origin] + NAMES[target]
        if self._rights:
            yield from filter(self._may_castle, _CASTLINGS)
        for origin, target in self._pawn_moves(pawns):
            if self._is_safe(origin, target):
                move = NAMES[origin] + NAMES[target]
                yield from [move] if 8 <= target < 56 else [move + piece for piece in _PROMOTIONS]

    def push(self, move: str) -> None:
        """Plays a move that is known to be legal."""
        squares, ranks, mover = self.squares, self._ranks, self.side
        origin, target = SQUARES[move[:2]], SQUARES[move[2:4]]
        piece = squares[origin]
        self.quiet_plies = self.quiet_plies + 1 if squares[target] == EMPTY and piece not in "Pp" else 0
        squares[origin], squares[target] = EMPTY, piece
        is_plain, passed = True, None
        if piece in "Pp":
            if move[4:]:
                squares[target], is_plain = move[4] if mover else move[4].upper(), False
            elif target == self._passed:
                squares[target - _FORWARD[mover]], is_plain = EMPTY, False
            elif abs(target - origin) == 16:
                passed = origin + _FORWARD[mover]
        elif piece in "Kk":
            self._kings[mover] = target
            if move in _CASTLINGS:
                _, corner, beside = _CASTLINGS[move]
                squares[corner], squares[beside], is_plain = EMPTY, squares[corner], False
        if self._rights:
            for right in _RIGHTS_AT.get(origin, "") + _RIGHTS_AT.get(target, ""):
                self._rights = self._rights.replace(right, "")
        for first in {origin & 56, target & 56}:
            ranks[7 - first // 8] = _shorten("".join(squares[first : first + 8]))
        self._move_number += mover
        self.side = side = 1 - mover
        king = self._kings[side]
        if is_plain and not (piece in "PpNn" and abs(target - king) <= 17):
            self.in_check = self._is_aimed_at(king, target) or self._is_aimed_at(king, origin)
        else:
            self.in_check = self._is_attacked(king)
        self._passed = passed
        if passed and not any(self._is_safe(*capture) for capture in self._captures_in_passing()):
            self._passed = passed = None
        self.epd = f"{'/'.join(ranks)} {'wb'[side]} {self._rights or '-'} {NAMES[passed] if passed else '-'}"

    def _reach(self, origin: int) -> list[int]:
        """What a piece other than a pawn attacks or defends."""
        squares, piece = self.squares, self.squares[origin]
        if piece in "NnKk":
            return (_KNIGHT_JUMPS if piece in "Nn" else _KING_STEPS)[origin]
        reached = []
        for ray, sliders in _RAYS[origin]:
            for square in ray if piece in sliders else ():
                reached.append(square)
                if squares[square] != EMPTY:
                    break
        return reached

    def _pawn_moves(self, pawns: list[int]) -> list[tuple[int, int]]:
        squares, side = self.squares, self.side
        forward, enemy, captures = _FORWARD[side], _PIECES[1 - side], _PAWN_CAPTURES[side]
        free = [pawn for pawn in pawns if squares[pawn + forward] == EMPTY]
        unmoved = [pawn for pawn in free if pawn // 8 == (6 if side else 1)]
        return [
            *[(pawn, target) for pawn in pawns for target in captures[pawn] if squares[target] in enemy],
            *[(pawn, pawn + forward) for pawn in free],
            *[(pawn, pawn + 2 * forward) for pawn in unmoved if squares[pawn + 2 * forward] == EMPTY],
            *self._captures_in_passing(),
        ]

    def _captures_in_passing(self) -> list[tuple[int, int]]:
        if (passed := self._passed) is None:
            return []
        beside, pawn = _PAWN_CAPTURES[1 - self.side][passed], _PIECES[self.side][0]
        return [(origin, passed) for origin in beside if self.squares[origin] == pawn]

    def _may_castle(self, move: str) -> bool:
        right, corner, beside = _CASTLINGS[move]
        king = SQUARES[move[:2]]
        return (
            right in self._rights
            and right in _PIECES[self.side]
            and not self.in_check
            and all(piece == EMPTY for piece in self.squares[min(king, corner) + 1 : max(king, corner)])
            and not self._is_attacked(beside)
            and not self._is_attacked(SQUARES[move[2:]])
        )

    def _is_safe(self, origin: int, target: int) -> bool:
        """Whether a move that the piece can make leaves its king out of check."""
        squares, king = self.squares, self._kings[self.side]
        piece, taken = squares[origin], squares[target]
        if target == self._passed and piece in "Pp":
            after = self.copy()
            after.squares[origin], after.squares[target] = EMPTY, piece
            after.squares[target - _FORWARD[self.side]] = EMPTY
            return not after._is_attacked(king)
        if not (self.in_check or origin == king or origin in _RAY_THROUGH[king]):
            return True
        squares[origin], squares[target] = EMPTY, piece
        if self.in_check or origin == king:
            is_exposed = self._is_attacked(target if origin == king else king)
        else:
            is_exposed = self._is_aimed_at(king, origin)
        squares[origin], squares[target] = piece, taken
        return not is_exposed

    def _is_aimed_at(self, king: int, through: int) -> bool:
        """Whether the other side attacks the king from afar, along the ray that has this square."""
        if pair := _RAY_THROUGH[king].get(through):
            squares = self.squares
            for square in pair[0]:
                if (piece := squares[square]) != EMPTY:
                    return piece in pair[1] and piece not in _PIECES[self.side]
        return False

    def _is_attacked(self, square: int) -> bool:
        """By the side that is not to move."""
        squares, enemy = self.squares, _PIECES[1 - self.side]
        for ray, sliders in _RAYS[square]:
            for along in ray:
                if (piece := squares[along]) != EMPTY:
                    if piece in enemy and (piece in sliders or (along == ray[0] and piece in "Kk")):
                        return True
                    break
        for origins, piece in ((_KNIGHT_JUMPS, enemy[1]), (_PAWN_CAPTURES[self.side], enemy[0])):
            for origin in origins[square]:
                if squares[origin] == piece:
                    return True
        return False


@lru_cache(maxsize=4096)
def _parse(move: str) -> tuple[int, int, str, list[int]] | None:
    """Its squares, the pieces that could make it on some board, and the squares that it passes over."""
    origin, target, promotion = SQUARES.get(move[:2]), SQUARES.get(move[2:4]), move[4:]
    if origin is None or target is None or promotion not in ("", *_PROMOTIONS):
        return None
    ray, movers = _RAY_THROUGH[origin].get(target, ([target], "Nn" * (target in _KNIGHT_JUMPS[origin])))
    movers = "" if promotion else movers + "Kk" * (target in _KING_STEPS[origin])
    for side, pawn in enumerate("Pp"):
        longest = 2 if origin // 8 == (6 if side else 1) else 1
        steps = (origin + _FORWARD[side], origin + longest * _FORWARD[side], *_PAWN_CAPTURES[side][origin])
        if target in steps and bool(promotion) != (8 <= target < 56):
            movers += pawn
    return origin, target, movers, ray[: ray.index(target)]


@lru_cache(maxsize=4096)
def _shorten(rank: str) -> str:
    for length in range(8, 0, -1):
        rank = rank.replace(EMPTY * length, str(length))
    return rank
