"""Monte Carlo Vector Search: PUCT whose priors come from the memory, and which proves wins and losses.

A simulation walks down the tree, plays the game out from where it leaves it, and carries the result back
up. Some playouts go into the memory. A node's children start with equal priors, and are scored against the
memory once the node is well visited, and again each time that its visits have grown fourfold.
"""

import math
from typing import Any

from . import rules
from .bits import chance, count, lowest
from .compiling import compiled, exported, inlined
from .guidance import guide
from .memory import Memory, record_count
from .moves import DRAWN, LOST, WINS_NEXT
from .playouts import play_out
from .rules import Board
from .settings import Settings
from .tree import DEEPEST, HISTORY_PLIES, PROVEN, PROVEN_DRAW, ROOT, UNPROVEN, Root, Tree, move_of


@exported
def plant(board: Board, tree: Tree) -> None:
    """Starts a tree two plies deep, so that even the shortest search sees a win in one for either side."""
    tree.used[0] = 1
    _reset(tree.nodes[ROOT], 0, 1.0)
    tree.keys[HISTORY_PLIES] = rules.key(board)
    _expand(ROOT, board, 0, tree)
    first = tree.nodes[ROOT]["first_child"]
    for child in range(first, first + tree.nodes[ROOT]["children"]):
        if tree.nodes[child]["proof"] == UNPROVEN:
            after = rules.play(board, move_of(tree.nodes[child]))
            tree.keys[HISTORY_PLIES + 1] = rules.key(after)
            _expand(child, after, 1, tree)
    _prove(ROOT, tree)


@exported
def simulate(board: Board, root: Root, tree: Tree, memory: Memory, settings: Settings, times: int) -> None:
    """Stops early if the root is proven."""
    for _ in range(times):
        if tree.nodes[ROOT]["proof"] != UNPROVEN:
            return
        depth, leaf = _descend(board, root, tree, memory, settings)
        node = tree.nodes[tree.path[depth]]
        if node["proof"] != UNPROVEN:
            result = _proven_value(node["proof"])
        else:
            stored = settings.guided and chance(tree.dice, settings.store_rate)
            result = play_out(leaf, depth, stored, root, tree, memory, settings)
            result += settings.zone_weight * ((node["zone"] + 1) / 2 - result)
        _back_up(depth, result, tree)


@inlined
def _descend(board: Board, root: Root, tree: Tree, memory: Memory, settings: Settings) -> tuple[int, Board]:
    """Fills the path. Returns its length, and the board at its end."""
    # The fuller the tree, the more visits a node needs to get children, so a long search keeps deepening.
    room = len(tree.nodes) - len(tree.moves)
    expand_after = settings.expand_after * (room / max(room - tree.used[0], 1)) ** 2
    guided = settings.guided and record_count(memory) >= settings.fewest_records
    index, depth = ROOT, 0
    while True:
        node = tree.nodes[index]
        tree.path[depth] = index
        tree.keys[HISTORY_PLIES + depth] = rules.key(board)
        is_leaf = node["proof"] == UNPROVEN and not node["children"]
        if is_leaf and node["visits"] >= expand_after and tree.used[0] <= room and depth < DEEPEST:
            _expand(index, board, depth, tree)
        if node["proof"] != UNPROVEN or not node["children"]:
            return depth, board
        if guided and _is_due(node["visits"], settings.guide_after):
            guide(index, board, root.ply + depth, tree, memory, settings)
        index = _select(node, tree, settings)
        board = rules.play(board, move_of(tree.nodes[index]))
        depth += 1


@inlined
def _is_due(visits: int, first: int) -> bool:
    """At `first` visits, which is a power of two, and at 4, 16, 64... times as many."""
    return visits >= first and count(visits) == 1 and (lowest(visits) - lowest(first)) & 1 == 0


@inlined
def _select(parent: Any, tree: Tree, settings: Settings) -> int:
    urge = settings.exploration * math.sqrt(parent["visits"] + 1)
    bonus, unvisited = settings.zone_bonus, 1 - parent["value"]
    children = tree.nodes[parent["first_child"] :]
    best, best_score = 0, -1e9
    for index in range(parent["children"]):
        child = children[index]
        score = child["value"] if child["visits"] else unvisited
        score += (urge * child["prior"] + bonus * child["standing"]) / (1 + child["visits"])
        if score > best_score and child["proof"] >= 0:
            best, best_score = index, score
    return int(parent["first_child"] + best)


@compiled
def _expand(index: int, board: Board, depth: int, tree: Tree) -> None:
    total, first = rules.list_moves(board, tree.moves), tree.used[0]
    tree.nodes[index]["first_child"], tree.nodes[index]["children"] = first, total
    tree.used[0] += total
    for offset in range(total):
        child, after = tree.nodes[first + offset], rules.play(board, tree.moves[offset])
        _reset(child, tree.moves[offset], 1 / total)
        verdict = rules.verdict(after, tree.replies)
        if verdict == LOST:
            child["proof"] = PROVEN
        elif verdict == WINS_NEXT:
            child["proof"] = 1 - PROVEN
        elif verdict == DRAWN or _repeats(after, depth + 1, tree):
            child["proof"] = PROVEN_DRAW
    _prove(index, tree)


@inlined
def _reset(node: Any, move: int, prior: float) -> None:
    node["move"], node["prior"], node["value"], node["proof"] = move, prior, 0.5, UNPROVEN
    node["visits"] = node["children"] = node["first_child"] = 0
    node["standing"] = node["zone"] = 0


@inlined
def _repeats(board: Board, depth: int, tree: Tree) -> bool:
    """A third occurrence is a draw. So is a second within the tree: whoever wanted it can repeat again."""
    farthest = min(rules.reversible_plies(board), HISTORY_PLIES + depth)
    key, earlier = rules.key(board), 0
    for back in range(4, farthest + 1, 2):
        if tree.keys[HISTORY_PLIES + depth - back] == key:
            earlier += 2 if back <= depth else 1
    return earlier >= 2


@compiled
def _prove(index: int, tree: Tree) -> bool:
    """A node is settled by one winning reply, or when every reply is settled. With none it is a stalemate."""
    node = tree.nodes[index]
    best, all_proven = -PROVEN if node["children"] else PROVEN_DRAW, True
    for child in range(node["first_child"], node["first_child"] + node["children"]):
        best = max(best, tree.nodes[child]["proof"])
        all_proven &= tree.nodes[child]["proof"] != UNPROVEN
    if best > PROVEN_DRAW:
        node["proof"] = 1 - best
    elif all_proven:
        node["proof"] = PROVEN_DRAW if best == PROVEN_DRAW else -1 - best
    return bool(node["proof"] != UNPROVEN)


@inlined
def _proven_value(proof: int) -> float:
    return 0.5 if proof == PROVEN_DRAW else 1.0 if proof > 0 else 0.0


@inlined
def _back_up(depth: int, result: float, tree: Tree) -> None:
    proven = tree.nodes[tree.path[depth]]["proof"] != UNPROVEN
    for level in range(depth, -1, -1):
        node = tree.nodes[tree.path[level]]
        if proven and level < depth:
            proven = _prove(tree.path[level], tree)
        node["visits"] += 1
        node["value"] += (result - node["value"]) / node["visits"]
        if proven:
            node["value"] = _proven_value(node["proof"])
        result = 1 - result


@exported
def practise(board: Board, root: Root, tree: Tree, memory: Memory, settings: Settings, games: int) -> None:
    """Plays quick games from the position, and stores them."""
    _reset(tree.nodes[ROOT], 0, 1.0)
    for _ in range(games):
        play_out(board, 0, True, root, tree, memory, settings)


@exported
def advance(board: Board, move: int, tree: Tree) -> Board:
    """Plays a move of the real game."""
    tree.keys[HISTORY_PLIES] = rules.key(board)
    for index in range(HISTORY_PLIES):
        tree.keys[index] = tree.keys[index + 1]
    return rules.play(board, move)


@exported
def lead(board: Board) -> float:
    return rules.lead(board)
