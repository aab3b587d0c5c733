"""Place a disc so that it traps a straight line of the opponent's discs between it and one of yours.
Every trapped disc turns over. A seat that cannot do so must play `pass`. When neither can, the one with
more discs wins.

A move is a square from `a1` at the top left to `h8`, or `pass`. The view is the board, top row first, with
`X` for Black and `O` for White, and then a line that says who is to move.
"""

TITLE = "Othello"
SEATS = ("Black", "White")
OPENINGS = [
    [first, second]
    for first, replies in {"d3": "c3 c5 e3", "c4": "c3 c5 e3", "f5": "d6 f4 f6", "e6": "d6 f4 f6"}.items()
    for second in replies.split()
]

# A set of squares is a number, with bit 0 for a1 and bit 63 for h8.
NAMES = [file + rank for rank in "12345678" for file in "abcdefgh"]
BITS = {name: 1 << at for at, name in enumerate(NAMES)}
EVERY, INNER_FILES, CORNERS = 2**64 - 1, 0x7E7E7E7E7E7E7E7E, 0x8100000000000081
# Each step, with the squares that a line can pass through without wrapping round the board.
LINES = ((1, INNER_FILES), (7, INNER_FILES), (9, INNER_FILES), (8, EVERY))


def places(own: int, other: int) -> int:
    found = 0
    for step, passable in LINES:
        trappable = other & passable
        up, down = own << step & trappable, own >> step & trappable
        for _ in range(5):
            up |= up << step & trappable
            down |= down >> step & trappable
        found |= up << step | down >> step
    return found & ~(own | other) & EVERY


def trapped(place: int, own: int, other: int) -> int:
    found = 0
    for step, passable in LINES:
        for upwards in (True, False):
            line, at = 0, place
            while (at := at << step if upwards else at >> step) & other & passable:
                line |= at
            if at & own:
                found |= line
    return found


class State:
    def __init__(self, seed: int) -> None:
        self.discs = [BITS["e4"] | BITS["d5"], BITS["d4"] | BITS["e5"]]
        self.seat = 0
        self.last = "pass"

    def to_move(self) -> int:
        return self.seat

    def legal_moves(self) -> list[str]:
        free = self.places_of(self.seat)
        return [name for name, bit in BITS.items() if free & bit] or ["pass"]

    def play(self, move: str) -> None:
        if move != "pass":
            turned = trapped(BITS[move], self.discs[self.seat], self.discs[1 - self.seat])
            self.discs[self.seat] |= turned | BITS[move]
            self.discs[1 - self.seat] ^= turned
        self.seat, self.last = 1 - self.seat, move

    def scores(self) -> list[float] | None:
        return None if self.places_of(0) or self.places_of(1) else [own.bit_count() for own in self.discs]

    def view(self, seat: int | None) -> str:
        return "\n".join([*self.rows(), f"{'XO'[self.seat]} to move"])

    def evaluate(self, seat: int) -> float:
        """Corners and the choice of moves matter more than discs, until the end."""
        filled = (self.discs[0] | self.discs[1]).bit_count()
        worth = [
            12 * (own & CORNERS).bit_count()
            + self.places_of(at).bit_count()
            + own.bit_count() * (filled > 52)
            for at, own in enumerate(self.discs)
        ]
        lead = worth[seat] - worth[1 - seat]
        return lead / (abs(lead) + 15)

    def picture(self, seat: int | None) -> dict[str, object]:
        return {
            "grid": self.rows(),
            "pieces": {"X": {"shape": "disc", "colour": "black"}, "O": {"shape": "disc", "colour": "white"}},
            "board": "green",
            "columns": list("abcdefgh"),
            "rows": list("12345678"),
            "marks": [] if self.last == "pass" else [divmod(NAMES.index(self.last), 8)],
            "caption": f"Black {self.discs[0].bit_count()}, White {self.discs[1].bit_count()}",
        }

    def places_of(self, seat: int) -> int:
        return places(self.discs[seat], self.discs[1 - seat])

    def rows(self) -> list[str]:
        cells = "".join(
            "X" if self.discs[0] & bit else "O" if self.discs[1] & bit else "." for bit in BITS.values()
        )
        return [cells[first : first + 8] for first in range(0, 64, 8)]
