"""Take turns to join two neighbouring dots. Whoever closes a box owns it, and **moves again**.

A move is the row and the column of a line in the view, such as `0 1`. The most boxes win.
"""

TITLE = "Dots and Boxes"
SEATS = ("Red", "Blue")


class State:
    def __init__(self, seed, size=3):
        span = range(2 * size + 1)
        self.cells = [["+" if row % 2 == column % 2 == 0 else " " for column in span] for row in span]
        self.seat, self.last = 0, None

    def to_move(self):
        return self.seat

    def legal_moves(self):
        return [
            f"{row} {column}"
            for row, line in enumerate(self.cells)
            for column, cell in enumerate(line)
            if (row + column) % 2 and cell == " "
        ]

    def play(self, move):
        row, column = self.last = [int(word) for word in move.split()]
        self.cells[row][column] = "|" if row % 2 else "-"
        closed = [box for box in self.around(row, column) if self.is_closed(*box)]
        for y, x in closed:
            self.cells[y][x] = "RB"[self.seat]
        if not closed:
            self.seat = 1 - self.seat

    def scores(self):
        return None if self.legal_moves() else self.boxes()

    def view(self, seat):
        return "\n".join("".join(line) for line in self.cells)

    def picture(self, seat):
        return {
            "grid": self.cells,
            "pieces": {
                "+": {"shape": "dot"},
                "-": {"shape": "hline"},
                "|": {"shape": "vline"},
                "R": {"shape": "square", "colour": "red", "text": "R"},
                "B": {"shape": "square", "colour": "blue", "text": "B"},
            },
            "board": "white",
            "lines": False,
            "marks": [self.last] if self.last else [],
            "caption": "Red {}, Blue {}".format(*self.boxes()),
        }

    def boxes(self):
        return [self.view(None).count(letter) for letter in "RB"]

    def around(self, row, column):
        near = ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1))
        return [(y, x) for y, x in near if 0 <= y < len(self.cells) and 0 <= x < len(self.cells)]

    def is_closed(self, row, column):
        return row % 2 == column % 2 == 1 and all(
            self.cells[y][x] != " " for y, x in self.around(row, column)
        )
