"""Quick games to the end, and what the memory keeps of them."""

import math

from . import rules
from .bits import below
from .compiling import compiled, inlined
from .memory import DRAW, LOSS, WIN, Memory, remember
from .moves import DRAWN, LOST, NO_MOVE, OPEN, WINS_NEXT
from .rules import Board
from .settings import Settings
from .tree import ROOT, Root, Tree


@compiled
def play_out(
    board: Board, depth: int, stored: bool, root: Root, tree: Tree, memory: Memory, settings: Settings
) -> float:
    """The result, from 0 to 1, for the side that moved into `board`, which is `depth` plies from the root."""
    end, plies = board, 0
    while plies < len(tree.line):
        move = rules.playout_move(
            end, settings.capture_rate, plies >= settings.playout_plies, tree.dice, tree.moves
        )
        if move == NO_MOVE:
            break
        tree.line[plies] = move
        end = rules.play(end, move)
        plies += 1

    # From -1 to 1, for the side to move at the end.
    verdict = rules.verdict(end, tree.moves)
    drawn = verdict == DRAWN or (verdict != LOST and plies < settings.playout_plies)
    if verdict in (LOST, WINS_NEXT):
        score = -1.0 if verdict == LOST else 1.0
    elif drawn:
        score = 0.0
    else:
        handicap = -root.handicap if (depth + plies) & 1 else root.handicap
        score = math.tanh((rules.lead(end) - handicap) / settings.lead_scale)
    if plies & 1 == 0:
        score = -score

    if stored:
        # An unfinished playout counts as won or lost by how it compares with the root's own score.
        par = (2 * tree.nodes[ROOT]["value"] - 1) * (-1 if depth & 1 else 1)
        margin = score if verdict != OPEN else score - par
        if drawn or abs(margin) > settings.decisive:
            store = DRAW if drawn else WIN if margin > 0 else LOSS
            _store(board, plies, store, root.ply + depth, root, tree, memory, settings)
    return (score + 1) / 2


@inlined
def _store(
    board: Board,
    plies: int,
    store: int,
    first_ply: int,
    root: Root,
    tree: Tree,
    memory: Memory,
    settings: Settings,
) -> None:
    """Stores some of the playout's first positions. `store` is the one for `board`."""
    next_stored = below(tree.dice, min(settings.store_stride, plies + 1))
    for ply in range(min(plies, settings.store_plies) + 1):
        if ply:
            board = rules.play(board, tree.line[ply - 1])
            store = WIN if store == LOSS else LOSS if store == WIN else DRAW
        if ply == next_stored:
            remember(memory, store, board, first_ply + ply, root.ply - settings.ply_window)
            next_stored += settings.store_stride
