"""The runner for house:random, house:greedy and house:search."""

import random
from collections.abc import Callable
from copy import deepcopy
from typing import Any

from . import tree_search
from .turns import Table, Turn, prepare

__all__ = ["load", "prepare"]


def load(config: dict[str, Any]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    table, kind = Table(config), config["house"]
    # Chess and Breakthrough say themselves what a move gains.
    judges_moves = kind == "greedy" and not config["rules"]["is_plugin"]

    def handle(request: dict[str, Any]) -> dict[str, Any]:
        turn = Turn(request, table)
        dice = random.Random(f"{request['seed']} {turn.view}")
        if kind == "search":
            return {"move": tree_search.best_move(turn.state, turn.legal_moves, request["seconds"], dice)}
        gains = {
            move: _gain(turn, move, judges_moves) if kind == "greedy" else 0 for move in turn.legal_moves
        }
        best = max(gains.values())
        return {"move": dice.choice(sorted(move for move, gain in gains.items() if gain == best))}

    return handle


def _gain(turn: Turn, move: str, judges_moves: bool) -> float:
    if judges_moves:
        return float(turn.state.gain(move))
    after = deepcopy(turn.state)
    after.play(move)
    value = tree_search.judge(after) or 0
    return -value if turn.seat else value
