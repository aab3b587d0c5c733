"""house:search: plain UCT on any game's State. Values are from -1 to 1, for seat 0."""

import math
import random
import time
from copy import deepcopy
from typing import Any

_EXPLORATION = 1.0
_PLAYOUT_PLIES = 500


class Node:
    __slots__ = ("children", "sign", "total", "untried", "visits")

    def __init__(self) -> None:
        self.children: dict[str, Node] = {}
        self.untried: list[str] | None = None
        # 1 where seat 0 chooses among the children, and -1 where seat 1 does.
        self.sign = 1
        self.visits = 0
        self.total = 0.0

    def most_promising(self) -> str:
        spread = _EXPLORATION * math.sqrt(math.log(self.visits))
        bounds = {
            move: self.sign * child.total / child.visits + spread / math.sqrt(child.visits)
            for move, child in self.children.items()
        }
        return max(bounds, key=bounds.__getitem__)


def best_move(state: Any, moves: list[str], seconds: float, dice: random.Random) -> str:
    root, deadline = Node(), time.perf_counter() + seconds
    while len(moves) > 1 and time.perf_counter() < deadline:
        _simulate(root, deepcopy(state), dice, deadline)
    ranks = {move: (child.visits, root.sign * child.total) for move, child in root.children.items()}
    return max(ranks, key=ranks.__getitem__) if ranks else dice.choice(moves)


def judge(state: Any) -> float | None:
    """The result, or else the game's own evaluation, which never counts for as much."""
    if (scores := state.scores()) is not None:
        return float((scores[0] > scores[1]) - (scores[0] < scores[1]))
    return 0.99 * math.tanh(state.evaluate(0)) if hasattr(state, "evaluate") else None


def _simulate(root: Node, state: Any, dice: random.Random, deadline: float) -> None:
    path = [node := root]
    while state.scores() is None and (node.visits or node is root):
        if node.untried is None:
            node.untried, node.sign = list(state.legal_moves()), -1 if state.to_move() else 1
            dice.shuffle(node.untried)
        move = node.untried.pop() if node.untried else node.most_promising()
        state.play(move)
        path.append(node := node.children.setdefault(move, Node()))
    value = _play_out(state, dice, deadline)
    for node in path:
        node.visits += 1
        node.total += value


def _play_out(state: Any, dice: random.Random, deadline: float) -> float:
    for _ in range(_PLAYOUT_PLIES):
        if (value := judge(state)) is not None:
            return value
        if time.perf_counter() > deadline:
            break
        state.play(dice.choice(state.legal_moves()))
    return 0
