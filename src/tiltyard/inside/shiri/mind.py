"""ShiRi in one game: her board, her memory, and the choice of a move."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import breakthrough, chess_rules, chess_vector, search, settings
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
    "chess": Game(chess_rules.parse, chess_rules.START, chess_vector.PIECE_KINDS, settings.CHESS),
}

# A millisecond or two of work: she looks at the time, or for a request, between batches.
_BATCH = 256
# A node counts its visits in 32 bits.
_MOST_VISITS = 2_000_000_000
# The handicap follows her lead when they are this many pawns or pieces apart, up to a limit.
_HANDICAP_SLACK, _GREATEST_HANDICAP = 2, 40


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
        self._handicap = 0.0
        self._is_planted = False

    def follow(self, history: Sequence[str]) -> None:
        """Catches up with the moves since the start position."""
        for move in history[len(self.history) :]:
            self.push(move)

    def push(self, move: str) -> None:
        self.board = search.advance(self.board, from_uci(move, self._black), self.tree)
        self._black, self._handicap, self._is_planted = not self._black, -self._handicap, False
        self.history.append(move)

    def practise(self) -> bool:
        """Searches on for a moment, whoever is to move. Returns whether there is more to find out."""
        self._plant()
        self._simulate(_BATCH)
        return self._is_open()

    def think(
        self, seconds: float = math.inf, simulations: int | None = None, may_stop_early: bool = False
    ) -> Choice:
        """An only move or a proven result ends the search at once."""
        started, top, wanted = time.monotonic(), self.tree.nodes[ROOT], simulations or _MOST_VISITS
        self._plant()
        kept, done = int(top["visits"]), 0
        while self._is_open() and done < wanted:
            self._simulate(min(_BATCH, wanted - done))
            spent, done = time.monotonic() - started, int(top["visits"]) - kept
            if spent >= seconds or np.count_nonzero(self._children()["proof"] >= 0) <= 1:
                break
            if may_stop_early and _is_settled(self._children(), done * (seconds / spent - 1)):
                break
        best = _best(self._children())
        return Choice(to_uci(int(best["move"]), self._black), done, self._estimate(best))

    def _plant(self) -> None:
        if self._is_planted:
            return
        lead = search.lead(self.board, self.tree)
        # Results under one handicap mean nothing under another, so a change costs her the kept tree.
        afresh = abs(lead - self._handicap) > _HANDICAP_SLACK and abs(lead) < _GREATEST_HANDICAP
        if afresh:
            self._handicap = lead
        search.plant(self.board, self.tree, afresh)
        self._is_planted = True

    def _simulate(self, times: int) -> None:
        root = Root(len(self.history), self._handicap)
        search.simulate(self.board, root, self.tree, self.memory, self.settings, times)

    def _is_open(self) -> bool:
        top = self.tree.nodes[ROOT]
        return bool(top["proof"] == UNPROVEN and top["visits"] < _MOST_VISITS)

    def _children(self) -> Any:
        top = self.tree.nodes[ROOT]
        return self.tree.nodes[top["first_child"] :][: top["children"]]

    def _estimate(self, node: Any) -> float:
        if node["proof"] != UNPROVEN:
            return 0.5 if node["proof"] == PROVEN_DRAW else float(node["proof"] > 0)
        lead = math.atanh(max(-0.999, min(2 * float(node["mean"]) - 1, 0.999)))
        return (math.tanh(lead + self._handicap / self.settings.lead_scale) + 1) / 2


def warm_up(game: str) -> None:
    """Loads the game's machine code from the cache, or compiles it."""
    mind = Mind(game, GAMES[game].start_fen, nodes=0)
    mind.push(mind.think(simulations=1).move)


def _is_settled(children: Any, simulations_left: float) -> bool:
    runner_up, leader = np.sort(np.where(children["proof"] >= 0, children["visits"], 0))[-2:]
    return bool(leader - runner_up > simulations_left)


def _best(children: Any) -> Any:
    """The quickest proven win, or the most visited move that is not proven lost, or the slowest loss."""
    proofs = children["proof"]
    if proofs.max() > PROVEN_DRAW or proofs.max() < 0:
        return children[proofs.argmax()]
    return children[np.where(proofs >= 0, children["visits"] + children["mean"], -1).argmax()]
