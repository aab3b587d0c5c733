"""Monte Carlo Vector Search: PUCT whose priors come from the memory, and which proves wins and losses.

A simulation walks down the tree to a new node, makes a playout from there, and carries the result back up.
The memory learns from the playouts. A node's children are scored against it at the node's second visit, and
again each time that its visits have doubled.
"""

import math
from typing import Any

from . import rules
from .bits import below, count
from .compiling import compiled, exported, inlined
from .guidance import guide
from .memory import Memory
from .moves import DRAWN, LOST, MOST_MOVES, WINS_NEXT
from .playouts import play_out, result_of, settled_lead
from .rules import Board
from .settings import Settings
from .steps import learn
from .tree import (
    DEEPEST,
    HISTORY_PLIES,
    PROVEN,
    PROVEN_DRAW,
    ROOT,
    UNPROVEN,
    Root,
    Tree,
    children_of,
    move_of,
    prune,
    reset,
)

# Until then the memory has hardly changed.
_RESCORED_FROM = 16


@exported
def plant(board: Board, tree: Tree, afresh: bool) -> None:
    """Makes the tree two plies deep, so that even the shortest search sees a win in one for either side."""
    top = tree.nodes[ROOT]
    # A kept draw may rest on a repetition that has not happened.
    if afresh or not top["children"] or top["proof"] == PROVEN_DRAW:
        reset(top, move_of(top), 1.0)
    prune(tree)
    tree.keys[HISTORY_PLIES] = rules.key(board)
    if not top["children"]:
        _expand(top, board, 0, tree)
    for child in children_of(top, tree):
        if child["proof"] == UNPROVEN and not child["children"]:
            after = rules.play(board, move_of(child))
            tree.keys[HISTORY_PLIES + 1] = rules.key(after)
            _expand(child, after, 1, tree)
    _prove(top, tree)


@exported
def simulate(board: Board, root: Root, tree: Tree, memory: Memory, settings: Settings, times: int) -> None:
    """Stops early if the root is proven."""
    for _ in range(times):
        if tree.nodes[ROOT]["proof"] != UNPROVEN:
            return
        if tree.used[0] > len(tree.nodes) - MOST_MOVES:
            prune(tree)
        depth, leaf = _descend(board, root, tree, memory, settings)
        node = tree.nodes[tree.path[depth]]
        if node["proof"] != UNPROVEN:
            result = _proven_result(node["proof"], depth, root, settings)
        else:
            result = play_out(leaf, depth, root, tree, memory, settings)
        node["own_playout"] = node["best_line"] = result
        _back_up(depth, result, root, tree, memory, settings)


@inlined
def _descend(board: Board, root: Root, tree: Tree, memory: Memory, settings: Settings) -> tuple[int, Board]:
    """Fills the path. Returns its length, and the board at its end."""
    index, depth = ROOT, 0
    while True:
        node = tree.nodes[index]
        tree.path[depth] = index
        tree.keys[HISTORY_PLIES + depth] = rules.key(board)
        visits, is_leaf = node["visits"], not node["children"]
        if node["proof"] != UNPROVEN or not visits or depth == DEEPEST:
            return depth, board
        if is_leaf and _expand(node, board, depth, tree):
            return depth, board
        if settings.guided and (is_leaf or visits == 1 or (visits >= _RESCORED_FROM and count(visits) == 1)):
            guide(node, board, root.ply + depth, tree, memory, settings)
        index = _select(node, tree, settings)
        board = rules.play(board, move_of(tree.nodes[index]))
        depth += 1


@inlined
def _worth(node: Any, settings: Settings) -> float:
    """Q. The mean alone is slow to see that one reply refutes a move."""
    return float(node["mean"] + settings.best_line_share * (node["best_line"] - node["mean"]))


@inlined
def _select(parent: Any, tree: Tree, settings: Settings) -> int:
    urge, unvisited = settings.exploration * math.sqrt(parent["visits"]), 1 - _worth(parent, settings)
    children = children_of(parent, tree)
    best, best_score = 0, -1.0
    for index in range(len(children)):
        child = children[index]
        if child["visits"]:
            score = _worth(child, settings) + urge * child["prior"] / (1 + child["visits"])
        else:
            score = unvisited + urge * child["prior"]
        if score > best_score and child["proof"] >= 0:
            best, best_score = index, score
    return int(parent["first_child"] + best)


@compiled
def _expand(node: Any, board: Board, depth: int, tree: Tree) -> bool:
    """Gives a node its children, in a random order. Returns whether they prove it."""
    total, endangered = rules.list_moves(board, tree.moves), rules.endangered(board)
    node["first_child"], node["children"] = tree.used[0], total
    tree.used[0] += total
    for child in children_of(node, tree):
        pick = below(tree.dice, total)
        total -= 1
        move, tree.moves[pick] = tree.moves[pick], tree.moves[total]
        after = rules.play(board, move)
        reset(child, move, 1 / node["children"])
        child["traits"] = rules.describe(board, move, after, endangered)
        verdict = rules.verdict(after, tree.replies)
        if verdict == LOST:
            child["proof"] = PROVEN
        elif verdict == WINS_NEXT:
            child["proof"] = 1 - PROVEN
        elif verdict == DRAWN or _repeats(after, depth + 1, tree):
            child["proof"] = PROVEN_DRAW
    return _prove(node, tree)


@inlined
def _repeats(board: Board, depth: int, tree: Tree) -> bool:
    """A third occurrence is a draw. So is a second within the tree: whoever wanted it can repeat again."""
    farthest = min(rules.reversible_plies(board), HISTORY_PLIES + depth)
    if farthest < 4:
        return False
    key, earlier = rules.key(board), 0
    for back in range(4, farthest + 1, 2):
        if tree.keys[HISTORY_PLIES + depth - back] == key:
            earlier += 2 if back <= depth else 1
    return earlier >= 2


@compiled
def _prove(node: Any, tree: Tree) -> bool:
    """A node is settled by one winning reply, or when every reply is settled. With none it is a stalemate."""
    best, all_proven = -PROVEN if node["children"] else PROVEN_DRAW, True
    for child in children_of(node, tree):
        best = max(best, child["proof"])
        all_proven &= child["proof"] != UNPROVEN
    if best > PROVEN_DRAW:
        node["proof"] = 1 - best
    elif all_proven:
        node["proof"] = PROVEN_DRAW if best == PROVEN_DRAW else -1 - best
    return bool(node["proof"] != UNPROVEN)


@inlined
def _proven_result(proof: int, depth: int, root: Root, settings: Settings) -> float:
    return result_of(0.0, depth, root, settings) if proof == PROVEN_DRAW else 1.0 if proof > 0 else 0.0


@inlined
def _best_reply(node: Any, tree: Tree, settings: Settings) -> float:
    best = 1 - node["own_playout"] if node["visits"] < settings.trust_after else 0.0
    for child in children_of(node, tree):
        if child["visits"]:
            best = max(best, child["best_line"])
    return float(best)


@inlined
def _back_up(depth: int, result: float, root: Root, tree: Tree, memory: Memory, settings: Settings) -> None:
    proven, line_changed = tree.nodes[tree.path[depth]]["proof"] != UNPROVEN, True
    for level in range(depth, -1, -1):
        node = tree.nodes[tree.path[level]]
        node["visits"] += 1
        node["mean"] += (result - node["mean"]) / node["visits"]
        if level < depth and (line_changed or node["visits"] == settings.trust_after):
            before, node["best_line"] = node["best_line"], 1 - _best_reply(node, tree, settings)
            proven = proven and _prove(node, tree)
            line_changed = proven or node["best_line"] != before
        if proven:
            node["mean"] = node["best_line"] = _proven_result(node["proof"], level, root, settings)
        if settings.guided and level and node["visits"] <= settings.learning_visits:
            parent, direction = tree.nodes[tree.path[level - 1]], memory.directions[root.ply + level & 1]
            learn(node, parent, result - (1 - _worth(parent, settings)), direction, settings)
        result = 1 - result


@exported
def advance(board: Board, move: int, tree: Tree) -> Board:
    """Plays a move of the real game, and keeps the part of the tree that follows it."""
    tree.keys[HISTORY_PLIES] = rules.key(board)
    for index in range(HISTORY_PLIES):
        tree.keys[index] = tree.keys[index + 1]
    children = children_of(tree.nodes[ROOT], tree)
    reset(tree.nodes[ROOT], move, 1.0)
    for child in children:
        if child["move"] == move:
            tree.nodes[ROOT] = child
    return rules.play(board, move)


@exported
def lead(board: Board, tree: Tree) -> float:
    return settled_lead(board, tree.moves)
