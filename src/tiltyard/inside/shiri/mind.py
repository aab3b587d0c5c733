"""ShiRi in one game: her board, her memory, and the choice of a move."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import breakthrough, chess_judgement, chess_rules, search, settings
from .memory import empty_memory
from .moves import from_uci, to_uci
from .rules import Board
from .settings import Settings
from .tree import PROVEN_DRAW, ROOT, UNPROVEN, Root, empty_tree


class Game(NamedTuple):
    parse: Callable[[str], Board]
    start_fen: str
    piece_kinds: int
    settings: Settings


GAMES = {
    "breakthrough": Game(
        breakthrough.parse, breakthrough.START, breakthrough.PIECE_KINDS, settings.BREAKTHROUGH
    ),
    "chess": Game(chess_rules.parse, chess_rules.START, chess_judgement.PIECE_KINDS, settings.CHESS),
}

# About a millisecond's work: she looks at the time, or for a request, between batches.
_BATCH = 256
_PRACTICE_BATCH = 32
# A node counts its visits in 32 bits.
_MOST_SIMULATIONS = 2_000_000_000
# A lead beyond this many pawns or pieces becomes a handicap.
_COMFORTABLE_LEAD = 3.0


class Choice(NamedTuple):
    move: str
    simulations: int
    # Her expected score, from 0 to 1.
    estimate: float


class Mind:
    def __init__(
        self, game: str, fen: str, seed: int = 0, nodes: int = 3_000_000, settings: Settings | None = None
    ) -> None:
        self.settings = settings or GAMES[game].settings
        self.memory = empty_memory(self.settings, GAMES[game].piece_kinds)
        self.tree = empty_tree(nodes, self.memory.vectors.shape[2], seed)
        self.board = GAMES[game].parse(fen)
        self._black = fen.split()[1] == "b"
        self.history: list[str] = []

    def follow(self, history: Sequence[str]) -> None:
        """Catches up with the moves since the start position."""
        for move in history[len(self.history) :]:
            self.push(move)

    def push(self, move: str) -> None:
        self.board = search.advance(self.board, from_uci(move, self._black), self.tree)
        self._black = not self._black
        self.history.append(move)

    def practise(self) -> None:
        longer = self.settings._replace(playout_plies=self.settings.practice_plies)
        search.practise(self.board, self._root(), self.tree, self.memory, longer, _PRACTICE_BATCH)

    def think(
        self, seconds: float = math.inf, simulations: int | None = None, may_stop_early: bool = False
    ) -> Choice:
        """An only move or a proven result ends the search at once."""
        started, root, simulations = time.monotonic(), self._root(), simulations or _MOST_SIMULATIONS
        search.plant(self.board, self.tree)
        top = self.tree.nodes[ROOT]
        children = self.tree.nodes[top["first_child"] :][: top["children"]]
        while top["proof"] == UNPROVEN and top["visits"] < simulations:
            search.simulate(self.board, root, self.tree, self.memory, self.settings, min(_BATCH, simulations))
            spent = time.monotonic() - started
            if spent >= seconds or np.count_nonzero(children["proof"] >= 0) <= 1:
                break
            if may_stop_early and _is_settled(children, int(top["visits"]) * (seconds / spent - 1)):
                break
        best = _best(children)
        return Choice(to_uci(int(best["move"]), self._black), int(top["visits"]), self._estimate(best, root))

    def _root(self) -> Root:
        lead = search.lead(self.board)
        return Root(len(self.history), lead - max(-_COMFORTABLE_LEAD, min(lead, _COMFORTABLE_LEAD)))

    def _estimate(self, node: Any, root: Root) -> float:
        if node["proof"] != UNPROVEN:
            return 0.5 if node["proof"] == PROVEN_DRAW else float(node["proof"] > 0)
        # Takes out the zone scores, which are all near zero, and puts the handicap back.
        score = (2 * float(node["value"]) - 1) / (1 - self.settings.zone_weight)
        lead = math.atanh(max(-0.999, min(score, 0.999)))
        return (math.tanh(lead + root.handicap / self.settings.lead_scale) + 1) / 2


def warm_up(game: str) -> None:
    """Loads the game's machine code from the cache, or compiles it."""
    mind = Mind(game, GAMES[game].start_fen, nodes=0)
    mind.push(mind.think(simulations=1).move)
    mind.practise()


def _is_settled(children: Any, simulations_left: float) -> bool:
    runner_up, leader = np.sort(np.where(children["proof"] >= 0, children["visits"], 0))[-2:]
    return bool(leader - runner_up > simulations_left)


def _best(children: Any) -> Any:
    """The quickest proven win, or the most visited move that is not proven lost, or the slowest loss."""
    proofs = children["proof"]
    if proofs.max() > PROVEN_DRAW or proofs.max() < 0:
        return children[proofs.argmax()]
    return children[np.where(proofs >= 0, children["visits"], -1).argmax()]
