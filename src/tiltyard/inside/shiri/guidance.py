"""Turns what the memory says of a node's children into their priors."""

import math
from typing import Any

from . import rules
from .compiling import compiled, inlined
from .memory import DRAW, LOSS, WIN, Memory, find_centre, find_nearest, record_count
from .rules import Board
from .settings import Settings
from .steps import promise
from .tree import Tree, children_of, move_of
from .vectors import add_scaled, clear, dot


@inlined
def guide(node: Any, board: Board, ply: int, tree: Tree, memory: Memory, settings: Settings) -> None:
    """P = softmax(r / temperature). r is a step's promise, and at a well-visited node also its zone score."""
    children, direction, weights = children_of(node, tree), memory.directions[ply + 1 & 1], 0.0
    zoned = node["visits"] >= settings.zone_after and _score_zones(
        node, board, ply + 1, tree, memory, settings
    )
    for index in range(len(children)):
        standing = promise(children[index], node, direction)
        if zoned:
            standing += settings.zone_weight * tree.zones[index]
        children[index]["prior"] = math.exp(standing / settings.temperature)
        weights += children[index]["prior"]
    for child in children:
        child["prior"] /= weights


@compiled
def _score_zones(node: Any, board: Board, ply: int, tree: Tree, memory: Memory, settings: Settings) -> bool:
    """Writes each child's zone score z, scaled to ±1 among them, unless the stores know too little."""
    if record_count(memory) < settings.fewest_records:
        return False
    children = children_of(node, tree)
    total = len(children)
    for index in range(total):
        rules.embed(rules.play(board, move_of(children[index])), tree.siblings[index])
    for store in range(3):
        records = find_centre(memory, store, ply, settings.ply_window, tree.query)
        if not records and store != DRAW:
            return False
        for index in range(total):
            tree.nearness[index, store] = dot(tree.siblings[index], tree.query) if records else 0
        if records and node["visits"] >= settings.nearest_after:
            _blend_in_nearest(store, total, ply, tree, memory, settings)
    mean, spread = 0.0, 1e-9
    for index in range(total):
        won, lost, drawn = tree.nearness[index, WIN], tree.nearness[index, LOSS], tree.nearness[index, DRAW]
        tree.zones[index] = (won - lost) * (0.5 if drawn > max(won, lost) else 1.0)
        mean += tree.zones[index] / total
    for index in range(total):
        spread = max(spread, abs(tree.zones[index] - mean))
    for index in range(total):
        tree.zones[index] = (tree.zones[index] - mean) / spread
    return True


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
