"""Just enough Breakthrough for the house agents."""

EMPTY = "."


class Board:
    """Squares run from a1 (0) to h8 (63). A move is a pair of them."""

    def __init__(self, fen: str) -> None:
        ranks, turn = fen.split()
        rows = reversed(ranks.split("/"))
        self.cells = "".join(EMPTY * int(char) if char.isdigit() else char for row in rows for char in row)
        self.own, self.enemy, self.forward = ("W", "B", 8) if turn == "w" else ("B", "W", -8)

    def moves(self) -> list[tuple[int, int]]:
        return [
            (origin, origin + self.forward + side)
            for origin, cell in enumerate(self.cells)
            if cell == self.own and 0 <= origin + self.forward < 64
            for side in (-1, 0, 1)
            if 0 <= origin % 8 + side < 8
            and self.cells[origin + self.forward + side] in ((EMPTY, self.enemy) if side else (EMPTY,))
        ]

    def progress(self, square: int) -> int:
        """Ranks from the mover's own edge: 7 is the goal."""
        return square // 8 if self.forward > 0 else 7 - square // 8


def uci(move: tuple[int, int]) -> str:
    return "".join("abcdefgh"[square % 8] + str(square // 8 + 1) for square in move)
