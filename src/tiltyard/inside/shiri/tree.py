"""The search's state: the tree, and the scratch space that lets compiled code allocate nothing."""

from typing import Any, NamedTuple

import numpy as np

from .bits import Floats, Words
from .compiling import inlined
from .memory import SHORTLIST
from .moves import MOST_MOVES

ROOT = 0
# Room for the two plies with which every search begins.
FEWEST_NODES = (MOST_MOVES + 1) ** 2
DEEPEST = 128
LONGEST_PLAYOUT = 160
# The fifty-move rule ends a game before a position this old could repeat.
HISTORY_PLIES = 150

# A node's proof. The side that moved into it wins (positive) or loses in PROVEN - abs(proof) more plies.
UNPROVEN, PROVEN_DRAW, PROVEN = 0, 1, 1000

NODE = np.dtype(
    [
        # The mean result, from 0 to 1, for the side that moved into the node. Single precision would stop
        # moving after a few million visits.
        ("value", np.float64),
        ("visits", np.int32),
        # P, r and z.
        ("prior", np.float32),
        ("standing", np.float32),
        ("zone", np.float32),
        ("first_child", np.int32),
        ("children", np.int16),
        ("move", np.int16),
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
    line: Words
    moves: Words
    replies: Words
    siblings: Floats
    query: Floats
    shortlist: Words
    # How near each child is to each store.
    nearness: Floats


class Root(NamedTuple):
    ply: int
    # Taken off the lead of the side to move, so that scores still differ when the game is one-sided.
    handicap: float


@inlined
def move_of(node: Any) -> int:
    """As a whole word, so that the rules are compiled for one type of move."""
    return np.int64(node["move"]).item()


def empty_tree(nodes: int, dimensions: int, seed: int) -> Tree:
    def words(length: int) -> Words:
        return np.zeros(length, np.int64)

    return Tree(
        nodes=np.zeros(max(nodes, FEWEST_NODES), NODE),
        used=words(1),
        dice=np.random.default_rng(abs(seed)).integers(1, 2**63, 1),
        keys=words(HISTORY_PLIES + DEEPEST + 1),
        path=words(DEEPEST + 1),
        line=words(LONGEST_PLAYOUT),
        moves=words(MOST_MOVES),
        replies=words(MOST_MOVES),
        siblings=np.zeros((MOST_MOVES, dimensions), np.float32),
        query=np.zeros(dimensions, np.float32),
        shortlist=words(SHORTLIST),
        nearness=np.zeros((MOST_MOVES, 3), np.float32),
    )
