"""Turns nearness to won and lost positions into priors."""

import math
from typing import Any

from . import rules
from .compiling import compiled, inlined
from .memory import DRAW, LOSS, WIN, Memory, find_centre, find_nearest
from .rules import Board
from .settings import Settings
from .tree import Tree, move_of
from .vectors import add_scaled, clear, dot


@compiled
def guide(parent: int, board: Board, ply: int, tree: Tree, memory: Memory, settings: Settings) -> None:
    """Gives each child its zone score z, its standing r among its siblings, and its prior P."""
    node = tree.nodes[parent]
    children = tree.nodes[node["first_child"] : node["first_child"] + node["children"]]
    for index in range(len(children)):
        rules.embed(rules.play(board, move_of(children[index])), tree.siblings[index])
    for store in range(3):
        records = find_centre(memory, store, ply + 1, settings.ply_window, tree.query)
        if not records and store != DRAW:
            return
        for index in range(len(children)):
            tree.nearness[index, store] = dot(tree.siblings[index], tree.query) if records else 0
        if records and node["visits"] >= settings.nearest_after:
            _blend_in_nearest(store, len(children), ply + 1, tree, memory, settings)
    for index in range(len(children)):
        won, lost, drawn = tree.nearness[index, WIN], tree.nearness[index, LOSS], tree.nearness[index, DRAW]
        children[index]["zone"] = (won - lost) * (0.5 if drawn > max(won, lost) else 1.0)
    _set_priors(children, settings.temperature)


@inlined
def _blend_in_nearest(
    store: int, total: int, ply: int, tree: Tree, memory: Memory, settings: Settings
) -> None:
    """Siblings differ by one move, so they share one shortlist: the vectors nearest to their mean."""
    clear(tree.query)
    for index in range(total):
        add_scaled(tree.query, tree.siblings[index], 1.0)
    found = find_nearest(memory, store, tree.query, ply, settings.ply_window, tree.shortlist)
    for index in range(total):
        best = -1.0
        for place in range(found):
            best = max(best, dot(tree.siblings[index], memory.vectors[store, tree.shortlist[place]]))
        tree.nearness[index, store] += settings.nearest_weight * (best - tree.nearness[index, store])


@inlined
def _set_priors(children: Any, temperature: float) -> None:
    mean, spread, weights = 0.0, 1e-9, 0.0
    for index in range(len(children)):
        mean += children[index]["zone"] / len(children)
    for index in range(len(children)):
        spread = max(spread, abs(children[index]["zone"] - mean))
    for index in range(len(children)):
        children[index]["standing"] = (children[index]["zone"] - mean) / spread
        children[index]["prior"] = math.exp(children[index]["standing"] / temperature)
        weights += children[index]["prior"]
    for index in range(len(children)):
        children[index]["prior"] /= weights
