"""Take turns to drop a disc into one of seven columns, where it falls to the lowest free place.
Four of your discs in a row, across, up or diagonally, win. A full board is a draw.

A move is the number of a column, from `1` on the left. The view is the board, top row first, with `X` for
Red and `O` for Yellow, and then a line that says who is to move.
"""

TITLE = "Connect 4"
SEATS = ("Red", "Yellow")
OPENINGS = [[first, second] for first in "1234" for second in "1234567"]

COLUMNS, ROWS = 7, 6
DISCS = "XO"


class State:
    def __init__(self, seed: int) -> None:
        # Each column from the bottom up.
        self.columns = [""] * COLUMNS
        self.seat = 0
        self.last: int | None = None
        self.winner: int | None = None

    def to_move(self) -> int:
        return self.seat

    def legal_moves(self) -> list[str]:
        return [str(at + 1) for at, column in enumerate(self.columns) if len(column) < ROWS]

    def play(self, move: str) -> None:
        self.last = x = int(move) - 1
        y = len(self.columns[x])
        self.columns[x] += DISCS[self.seat]
        for dx, dy in ((1, 0), (0, 1), (1, 1), (1, -1)):
            if self.run(x, y, dx, dy) + self.run(x, y, -dx, -dy) >= 3:
                self.winner = self.seat
        self.seat = 1 - self.seat

    def scores(self) -> list[float] | None:
        if self.winner is not None:
            return [1 - self.winner, self.winner]
        return [0.5, 0.5] if all(len(column) == ROWS for column in self.columns) else None

    def view(self, seat: int | None) -> str:
        return "\n".join([*self.rows(), f"{DISCS[self.seat]} to move"])

    def reason(self) -> str:
        return "The board is full." if self.winner is None else f"{SEATS[self.winner]} has four in a row."

    def picture(self, seat: int | None) -> dict[str, object]:
        return {
            "grid": self.rows(),
            "pieces": {
                "X": {"shape": "disc", "colour": "red"},
                "O": {"shape": "disc", "colour": "yellow"},
                ".": {"shape": "disc", "colour": "white"},
            },
            "board": "blue",
            "columns": list("1234567"),
            "marks": [] if self.last is None else [[ROWS - len(self.columns[self.last]), self.last]],
        }

    def disc_at(self, x: int, y: int) -> str:
        return self.columns[x][y] if 0 <= x < COLUMNS and 0 <= y < len(self.columns[x]) else "."

    def run(self, x: int, y: int, dx: int, dy: int) -> int:
        """How many of the mover's discs follow this one in a line."""
        length = 0
        while self.disc_at(x + (length + 1) * dx, y + (length + 1) * dy) == DISCS[self.seat]:
            length += 1
        return length

    def rows(self) -> list[str]:
        return ["".join(self.disc_at(x, y) for x in range(COLUMNS)) for y in reversed(range(ROWS))]
