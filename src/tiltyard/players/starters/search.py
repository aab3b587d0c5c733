"""Alpha-beta search, one ply deeper each round, until the time is up."""

import contextlib
import random
import time
from collections.abc import Collection
from typing import Any

WIN = 100_000
MAX_DEPTH = 64


class OutOfTime(Exception):
    pass


def best_move(position: Any, seconds: float, seen: Collection[object] = ()) -> Any:
    """Returning to a position whose key is in `seen` counts as a draw."""
    search = Search(position, time.perf_counter() + seconds, seen)
    moves = position.moves()
    # So that equal moves do not give the same game every time.
    random.shuffle(moves)
    with contextlib.suppress(OutOfTime):
        for depth in range(1, MAX_DEPTH):
            if len(moves) == 1 or abs(search.rank(moves, depth)) > WIN // 2:
                break
    return moves[0]


class Search:
    def __init__(self, position: Any, deadline: float, seen: Collection[object]) -> None:
        self.position = position
        self.deadline = deadline
        self.seen = seen

    def rank(self, moves: list[Any], depth: int) -> int:
        """Keeps the best move so far at the front, so that an unfinished round is of use too."""
        best = -WIN
        for move in list(moves):
            self.position.push(move)
            score = 0 if self.position.key() in self.seen else -self.score(depth - 1, 1, -WIN, -best)
            self.position.pop()
            if score > best:
                best = score
                moves.insert(0, moves.pop(moves.index(move)))
        return best

    def score(self, depth: int, ply: int, alpha: int, beta: int) -> int:
        """For the side to move. Past depth 0 only captures are tried, so no exchange is cut in half."""
        if time.perf_counter() > self.deadline:
            raise OutOfTime
        position = self.position
        if position.is_lost():
            return ply - WIN
        if depth > 0:
            moves = position.moves()
            if not moves:
                return 0
        else:
            alpha = max(alpha, position.evaluate())
            moves = position.captures() if alpha < beta else []
        for move in moves:
            position.push(move)
            alpha = max(alpha, -self.score(depth - 1, ply + 1, -beta, -alpha))
            position.pop()
            if alpha >= beta:
                break
        return alpha
