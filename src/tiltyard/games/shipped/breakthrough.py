"""A piece steps one square forwards: straight onto an empty square, or diagonally onto an empty or enemy
one. Reaching the far rank wins, as does leaving the opponent no piece or no move.

A move is two squares, such as `a2b3`. The view is a FEN of two fields, rank 8 first.
"""

import re
from collections.abc import Iterator

TITLE = "Breakthrough"
SEATS = ("White", "Black")

START = "BBBBBBBB/BBBBBBBB/8/8/8/8/WWWWWWWW/WWWWWWWW w"
EMPTY, LETTERS = ".", "WB"
# Squares run from a1 (0) to h8 (63).
NAMES = [file + rank for rank in "12345678" for file in "abcdefgh"]
SQUARES = {name: square for square, name in enumerate(NAMES)}
GOALS = (slice(56, 64), slice(0, 8))
GAPS = re.compile(r"\.+")


class State:
    def __init__(self, seed: int, position: str = START) -> None:
        ranks, turn = position.split()
        rows = reversed(ranks.split("/"))
        self.cells = "".join(EMPTY * int(char) if char.isdigit() else char for row in rows for char in row)
        self.seat = "wb".index(turn)

    def to_move(self) -> int:
        return self.seat

    def legal_moves(self) -> list[str]:
        return list(self.moves()) if self.arrived() is None else []

    def play(self, move: str) -> None:
        cells = list(self.cells)
        cells[SQUARES[move[:2]]], cells[SQUARES[move[2:]]] = EMPTY, LETTERS[self.seat]
        self.cells, self.seat = "".join(cells), 1 - self.seat

    def scores(self) -> list[float] | None:
        winner = self.arrived()
        if winner is None and LETTERS[1 - self.seat] not in self.cells:
            winner = self.seat
        if winner is None and not any(self.moves()):
            winner = 1 - self.seat
        return None if winner is None else [1 - winner, winner]

    def view(self, seat: int | None) -> str:
        ranks = "/".join(self.cells[start : start + 8] for start in range(56, -1, -8))
        return f"{GAPS.sub(lambda gap: str(len(gap[0])), ranks)} {'wb'[self.seat]}"

    def gain(self, move: str) -> float:
        """A win, then a capture of the piece that is nearest to winning, then the longest advance."""
        target = SQUARES[move[2:]]
        progress = 7 - target // 8 if self.seat else target // 8
        return 1000 if progress == 7 else progress if self.cells[target] == EMPTY else 100 - progress

    def arrived(self) -> int | None:
        """The seat that stands on its far rank."""
        return next((seat for seat, goal in enumerate(GOALS) if LETTERS[seat] in self.cells[goal]), None)

    def moves(self) -> Iterator[str]:
        return (NAMES[origin] + NAMES[target] for origin in range(64) for target in self.targets(origin))

    def targets(self, origin: int) -> Iterator[int]:
        own, ahead = LETTERS[self.seat], origin + (-8 if self.seat else 8)
        if self.cells[origin] != own or not 0 <= ahead < 64:
            return
        if self.cells[ahead] == EMPTY:
            yield ahead
        for sideways in (-1, 1):
            if 0 <= origin % 8 + sideways < 8 and self.cells[ahead + sideways] != own:
                yield ahead + sideways
