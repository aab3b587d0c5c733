"""A move is one number: its origin, its target and the kind of piece that it promotes to."""

from .compiling import inlined

NO_MOVE = 0
MOST_MOVES = 256

# What the rules say of a board, for the side to move.
OPEN, LOST, DRAWN, WINS_NEXT = range(4)
# The lead of a side that has won.
DECIDED = 100.0

# A move's description has the kind of its piece in its lowest bits, and above them one of this many traits.
KIND_BITS, TRAITS = 3, 256

_PROMOTIONS = ("", "n", "b", "r", "q")


@inlined
def pack(origin: int, target: int) -> int:
    return origin | target << 6


@inlined
def unpack(move: int) -> tuple[int, int, int]:
    return move & 63, move >> 6 & 63, move >> 12


def to_uci(move: int, black: bool) -> str:
    origin, target = ((square & 63) ^ (56 if black else 0) for square in (move, move >> 6))
    names = ("abcdefgh"[square % 8] + str(square // 8 + 1) for square in (origin, target))
    return "".join(names) + _PROMOTIONS[move >> 12]


def from_uci(text: str, black: bool) -> int:
    origin, target = (parse_square(name, black) for name in (text[:2], text[2:4]))
    return origin | target << 6 | _PROMOTIONS.index(text[4:]) << 12


def parse_square(name: str, black: bool) -> int:
    return ("abcdefgh".index(name[0]) + 8 * "12345678".index(name[1])) ^ (56 if black else 0)
