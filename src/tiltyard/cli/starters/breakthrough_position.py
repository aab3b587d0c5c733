"""Breakthrough for the search: the rules, and what a position is worth."""

Move = tuple[int, int]

# A piece's worth by its rank, from its own side. Those at home guard the goal.
WORTH = [115, 100, 103, 108, 116, 130, 160, 0]


class Position:
    """Squares run from a1 (0) to h8 (63). `own` holds those of the side to move."""

    def __init__(self, fen: str) -> None:
        ranks, turn = fen.split()
        cells = "".join("." * int(c) if c.isdigit() else c for rank in ranks.split("/")[::-1] for c in rank)
        white, black = (frozenset(at for at in range(64) if cells[at] == letter) for letter in "WB")
        self.own, self.other, self.step = (white, black, 8) if turn == "w" else (black, white, -8)
        self.history: list[tuple[frozenset[int], frozenset[int], int]] = []

    def evaluate(self) -> int:
        """For the side to move. This is the first thing to improve."""
        ranks = [rank(square, self.step) for square in self.own]
        if 6 in ranks:
            # One step from the goal, and on the move.
            return 10_000
        return sum(WORTH[at] for at in ranks) - sum(WORTH[rank(at, -self.step)] for at in self.other)

    def moves(self) -> list[Move]:
        moves = []
        for origin in self.own:
            ahead = origin + self.step
            for target in range(ahead - (origin % 8 > 0), ahead + (origin % 8 < 7) + 1):
                if target not in self.own and (target != ahead or target not in self.other):
                    moves.append((origin, target))
        return sorted(moves, key=lambda move: (move[1] not in self.other, -rank(move[1], self.step)))

    def captures(self) -> list[Move]:
        return [move for move in self.moves() if move[1] in self.other]

    def is_lost(self) -> bool:
        return not self.own or any(rank(square, -self.step) == 7 for square in self.other)

    def push(self, move: Move) -> None:
        self.history.append((self.own, self.other, self.step))
        self.own, self.other, self.step = self.other - {move[1]}, self.own ^ set(move), -self.step

    def pop(self) -> None:
        self.own, self.other, self.step = self.history.pop()

    def key(self) -> object:
        return self.own, self.other, self.step

    def uci(self, move: Move) -> str:
        return "".join(f"{'abcdefgh'[square % 8]}{square // 8 + 1}" for square in move)


def rank(square: int, step: int) -> int:
    """From 0 at home to 7 at the goal."""
    return square // 8 if step > 0 else 7 - square // 8
