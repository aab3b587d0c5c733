"""Breakthrough for the referee: FENs, notation and endings, around the rules in shipped/breakthrough.py."""

import re

from tiltyard.faults import InputError
from tiltyard.games.base import Colour, DrawRules, Ending, Result, Termination
from tiltyard.games.fen_games import FenPosition, fen_game
from tiltyard.games.shipped.breakthrough import EMPTY, LETTERS, SQUARES, START, State

_COLOURS = tuple(Colour)


class BreakthroughPosition(FenPosition):
    def __init__(self, state: State) -> None:
        self._state = state

    @property
    def turn(self) -> Colour:
        return _COLOURS[self._state.seat]

    def fen(self) -> str:
        return self._state.view(None)

    def legal_moves(self) -> list[str]:
        return self._state.legal_moves()

    def is_legal(self, move: str) -> bool:
        origin, target = SQUARES.get(move[:2]), SQUARES.get(move[2:])
        if origin is None or target is None:
            return False
        return target in self._state.targets(origin) and self._state.arrived() is None

    def is_capture(self, move: str) -> bool:
        return self._state.cells[SQUARES[move[2:]]] != EMPTY

    def notation(self, move: str) -> str:
        return f"{move[:2]}{'x' if self.is_capture(move) else '-'}{move[2:]}"

    def push(self, move: str) -> None:
        self._state.play(move)

    def ending(self, draws: DrawRules) -> Ending | None:
        if (scores := self._state.scores()) is None:
            return None
        winner = _COLOURS[scores.index(1)]
        if self._state.arrived() is not None:
            reason = f"{winner.label} reached the far rank."
            return Ending(Result.win_for(winner), Termination.REACHED_GOAL, reason)
        return Ending(Result.win_for(winner), Termination.NO_MOVES, f"{winner.other.label} has no move left.")

    def material_lead(self) -> int:
        return self._state.cells.count("W") - self._state.cells.count("B")

    def can_win(self, colour: Colour) -> bool:
        return LETTERS[colour.seat] in self._state.cells


def _parse_fen(fen: str) -> BreakthroughPosition:
    found = re.fullmatch(r"\s*((?:[WB1-8]{1,8}/){7}[WB1-8]{1,8})\s+([wb])\s*", fen)
    ranks = re.sub(r"\d", lambda run: EMPTY * int(run[0]), found[1]).split("/") if found else []
    if not found or any(len(rank) != 8 for rank in ranks):
        raise InputError(
            f"Not a Breakthrough FEN: {fen[:100]!r}. "
            f"Give eight ranks of eight squares and the side to move, as in '{START}'."
        )
    counts = found[1].count("W"), found[1].count("B")
    if max(counts) > 16 or max(counts) == 0:
        raise InputError(f"The position {fen!r} is impossible: the board is empty, or a side has over 16.")
    if "W" in ranks[0] and "B" in ranks[7]:
        raise InputError(f"The position {fen!r} is impossible: both sides stand on their far rank.")
    return BreakthroughPosition(State(0, fen))


BREAKTHROUGH = fen_game(
    "Breakthrough",
    _parse_fen,
    (START, START.replace(" w", " b"), "8/8/2B1B3/8/3W4/8/8/8 w"),
    {"W": ("pawn", "white"), "B": ("pawn", "black")},
)
