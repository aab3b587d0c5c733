"""Breakthrough for the search: which moves to try first, and what a position is worth."""

import copy

from breakthrough import EMPTY, LETTERS, SQUARES, State

# A piece's worth by its rank, from its own side. Those at home guard the goal.
WORTH = [115, 100, 103, 108, 116, 130, 160, 0]


class Position:
    def __init__(self, fen: str) -> None:
        self.state = State(0, fen)
        self.history: list[State] = []

    def evaluate(self) -> int:
        """For the side to move. This is the first thing to improve."""
        own, other = self.ranks(self.state.seat), self.ranks(1 - self.state.seat)
        if 6 in own:
            # One step from the goal, and on the move.
            return 10_000
        return sum(WORTH[rank] for rank in own) - sum(WORTH[rank] for rank in other)

    def ranks(self, seat: int) -> list[int]:
        """Of each piece, from 0 at home to 7 at the goal."""
        squares = [at for at, cell in enumerate(self.state.cells) if cell == LETTERS[seat]]
        return [7 - at // 8 if seat else at // 8 for at in squares]

    def moves(self) -> list[str]:
        return sorted(self.state.legal_moves(), key=self.state.gain, reverse=True)

    def captures(self) -> list[str]:
        return [move for move in self.moves() if self.state.cells[SQUARES[move[2:]]] != EMPTY]

    def is_lost(self) -> bool:
        return self.state.scores() is not None

    def push(self, move: str) -> None:
        self.history.append(copy.copy(self.state))
        self.state.play(move)

    def pop(self) -> None:
        self.state = self.history.pop()

    def key(self) -> object:
        return self.state.cells, self.state.seat

    def uci(self, move: str) -> str:
        return move
