"""The search's state: the tree, and the scratch space that lets compiled code allocate nothing."""

from typing import Any, NamedTuple

import numpy as np

from .bits import Floats, Words
from .compiling import compiled, inlined, spliced
from .memory import SHORTLIST
from .moves import MOST_MOVES

ROOT = 0
# Room for the two plies with which every search begins, beside as much of the last search.
FEWEST_NODES = 2 * (MOST_MOVES + 1) ** 2
DEEPEST = 128
# The fifty-move rule ends a game before a position this old could repeat.
HISTORY_PLIES = 150

# A node's proof. The side that moved into it wins (positive) or loses in PROVEN - abs(proof) more plies.
UNPROVEN, PROVEN_DRAW, PROVEN = 0, 1, 1000
_UNKEPT = -1

NODE = np.dtype(
    [
        # Results run from 0 to 1, for the side that moved into the node. This is their mean, which in
        # single precision would stop moving after a few million visits.
        ("mean", np.float64),
        ("own_playout", np.float32),
        ("best_line", np.float32),
        ("visits", np.int32),
        ("prior", np.float32),
        # Children lie side by side, and always after their parent.
        ("first_child", np.int32),
        # While the tree is pruned, a first child that stays holds its parent's new index.
        ("kept_by", np.int32),
        ("children", np.int16),
        ("move", np.int16),
        ("traits", np.int16),
        ("proof", np.int16),
    ],
    align=True,
)


class Tree(NamedTuple):
    nodes: Any
    # One word each: the nodes in use, and the random state.
    used: Words
    dice: Words
    # The keys of the game's last positions. The root's is at HISTORY_PLIES, and the current path follows.
    keys: Words
    path: Words
    moves: Words
    replies: Words
    siblings: Floats
    query: Floats
    shortlist: Words
    # How near each child is to each store, and its zone score.
    nearness: Floats
    zones: Floats


class Root(NamedTuple):
    ply: int
    # Taken off the lead of the side to move, so that scores still differ when the game is one-sided.
    handicap: float


def empty_tree(nodes: int, dimensions: int, seed: int) -> Tree:
    def words(length: int) -> Words:
        return np.zeros(length, np.int64)

    return Tree(
        nodes=np.zeros(max(nodes, FEWEST_NODES), NODE),
        used=words(1),
        dice=np.random.default_rng(abs(seed)).integers(1, 2**63, 1),
        keys=words(HISTORY_PLIES + DEEPEST + 1),
        path=words(DEEPEST + 1),
        moves=words(MOST_MOVES),
        replies=words(MOST_MOVES),
        siblings=np.zeros((MOST_MOVES, dimensions), np.float32),
        query=np.zeros(dimensions, np.float32),
        shortlist=words(SHORTLIST),
        nearness=np.zeros((MOST_MOVES, 3), np.float32),
        zones=np.zeros(MOST_MOVES, np.float32),
    )


@inlined
def move_of(node: Any) -> int:
    """As a whole word, so that the rules are compiled for one type of move."""
    return np.int64(node["move"]).item()


@spliced
def children_of(node: Any, tree: Tree) -> Any:
    return tree.nodes[node["first_child"] : node["first_child"] + node["children"]]


@inlined
def reset(node: Any, move: int, prior: float) -> None:
    node["move"], node["prior"], node["proof"], node["kept_by"] = move, prior, UNPROVEN, _UNKEPT
    node["mean"] = node["own_playout"] = node["best_line"] = 0.5
    node["visits"] = node["children"] = node["first_child"] = node["traits"] = 0


@compiled
def prune(tree: Tree) -> None:
    """Drops what the root no longer leads to, and then the least visited until half of the tree is free."""
    fewest_visits = 0
    while not fewest_visits or tree.used[0] > len(tree.nodes) // 2:
        _compact(tree, fewest_visits)
        fewest_visits = 4 * fewest_visits + 4


@inlined
def _compact(tree: Tree, fewest_visits: int) -> None:
    """Slides what stays to the front, in one pass. A node with too few visits loses its children."""
    nodes, kept = tree.nodes, 1
    if nodes[ROOT]["children"]:
        nodes[nodes[ROOT]["first_child"]]["kept_by"] = ROOT
    for first in range(1, tree.used[0]):
        if nodes[first]["kept_by"] == _UNKEPT:
            continue
        parent = nodes[nodes[first]["kept_by"]]
        nodes[first]["kept_by"], parent["first_child"] = _UNKEPT, kept
        for index in range(first, first + parent["children"]):
            if nodes[index]["visits"] < fewest_visits:
                nodes[index]["children"] = 0
            if nodes[index]["children"]:
                nodes[nodes[index]["first_child"]]["kept_by"] = kept
            nodes[kept] = nodes[index]
            kept += 1
    tree.used[0] = kept
