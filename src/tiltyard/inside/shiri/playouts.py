"""A playout follows the forcing moves from a position, until either side would rather stop."""

import math

from . import rules
from .bits import Words, chance
from .compiling import compiled, inlined
from .memory import DRAW, LOSS, WIN, Memory, remember
from .moves import DECIDED, DRAWN, LOST, NO_MOVE, OPEN
from .rules import Board
from .settings import Settings
from .tree import ROOT, Root, Tree

_LONGEST = 12


@compiled
def settled_lead(board: Board, moves: Words) -> float:
    """How far the side to move is ahead at the end of the playout."""
    # What the side to move is sure of already, and what its opponent can hold it to.
    floor, ceiling, sign = -DECIDED, DECIDED, 1
    for plies in range(_LONGEST + 1):
        verdict = rules.verdict(board, moves)
        if verdict != OPEN:
            floor = max(floor, 0.0 if verdict == DRAWN else -DECIDED if verdict == LOST else DECIDED)
            break
        if plies == _LONGEST or not rules.is_pressed(board):
            floor = max(floor, rules.lead(board))
        if floor >= ceiling or plies == _LONGEST:
            break
        move = rules.forcing_move(board, moves)
        if move == NO_MOVE:
            break
        board = rules.play(board, move)
        floor, ceiling, sign = -ceiling, -floor, -sign
    return sign * min(floor, ceiling)


@inlined
def result_of(lead: float, depth: int, root: Root, settings: Settings) -> float:
    """From 0 to 1, for the side that has just moved, when the other has this lead."""
    handicap = -root.handicap if depth & 1 else root.handicap
    return 1 / (1 + math.exp(2 * (lead - handicap) / settings.lead_scale))


@inlined
def play_out(board: Board, depth: int, root: Root, tree: Tree, memory: Memory, settings: Settings) -> float:
    """The result for the side that moved into `board`, which is `depth` plies from the root."""
    lead = settled_lead(board, tree.moves)
    result = result_of(lead, depth, root, settings)
    if settings.guided and chance(tree.dice, settings.store_rate):
        # Few playouts end the game, so one counts as won or lost by how it compares with the root's mean.
        par = tree.nodes[ROOT]["mean"]
        margin = result - (1 - par if depth & 1 else par)
        if lead == 0 or abs(margin) > settings.decisive:
            store = DRAW if lead == 0 else WIN if margin > 0 else LOSS
            remember(memory, store, board, root.ply + depth, root.ply - settings.ply_window)
    return result
