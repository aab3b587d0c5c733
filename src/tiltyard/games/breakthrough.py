"""Breakthrough on 8x8: step forwards, capture diagonally, reach the far rank."""

import re
from collections.abc import Iterator

from tiltyard.faults import InputError
from tiltyard.games.base import Colour, DrawRules, Ending, Game, Result, Termination

_EMPTY = "."
_LETTERS = {Colour.WHITE: "W", Colour.BLACK: "B"}
_NAMES = [file + rank for rank in "12345678" for file in "abcdefgh"]
_SQUARES = {name: square for square, name in enumerate(_NAMES)}
_GOALS = {Colour.WHITE: slice(56, 64), Colour.BLACK: slice(0, 8)}
_GAPS = re.compile(r"\.+")
_START = "BBBBBBBB/BBBBBBBB/8/8/8/8/WWWWWWWW/WWWWWWWW"


class BreakthroughPosition:
    def __init__(self, cells: list[str], turn: Colour) -> None:
        self._cells = cells
        self.turn = turn

    def fen(self) -> str:
        ranks = "/".join("".join(self._cells[start : start + 8]) for start in range(56, -1, -8))
        return f"{_GAPS.sub(lambda gap: str(len(gap[0])), ranks)} {self.turn[0]}"

    def pieces(self) -> dict[str, str]:
        return {name: cell for name, cell in zip(_NAMES, self._cells, strict=True) if cell != _EMPTY}

    def legal_moves(self) -> list[str]:
        return [] if self._arrived() else list(self._moves())

    def is_legal(self, move: str) -> bool:
        origin, target = _SQUARES.get(move[:2]), _SQUARES.get(move[2:])
        if origin is None or target is None:
            return False
        return target in self._targets(origin) and not self._arrived()

    def is_capture(self, move: str) -> bool:
        return self._cells[_SQUARES[move[2:]]] != _EMPTY

    def notation(self, move: str) -> str:
        return f"{move[:2]}{'x' if self.is_capture(move) else '-'}{move[2:]}"

    def push(self, move: str) -> None:
        self._cells[_SQUARES[move[:2]]] = _EMPTY
        self._cells[_SQUARES[move[2:]]] = _LETTERS[self.turn]
        self.turn = self.turn.other

    def ending(self, draws: DrawRules) -> Ending | None:
        if arrived := self._arrived():
            reason = f"{arrived.label} reached the far rank."
            return Ending(Result.win_for(arrived), Termination.REACHED_GOAL, reason)
        if not self.can_win(self.turn.other):
            return _out_of_moves(self.turn.other)
        if not any(self._moves()):
            return _out_of_moves(self.turn)
        return None

    def material_lead(self) -> int:
        return self._cells.count("W") - self._cells.count("B")

    def can_win(self, colour: Colour) -> bool:
        return _LETTERS[colour] in self._cells

    def _arrived(self) -> Colour | None:
        return next((side for side, goal in _GOALS.items() if _LETTERS[side] in self._cells[goal]), None)

    def _moves(self) -> Iterator[str]:
        return (_NAMES[origin] + _NAMES[target] for origin in range(64) for target in self._targets(origin))

    def _targets(self, origin: int) -> Iterator[int]:
        own = _LETTERS[self.turn]
        ahead = origin + (8 if self.turn is Colour.WHITE else -8)
        if self._cells[origin] != own or not 0 <= ahead < 64:
            return
        if self._cells[ahead] == _EMPTY:
            yield ahead
        for sideways in (-1, 1):
            if 0 <= origin % 8 + sideways < 8 and self._cells[ahead + sideways] != own:
                yield ahead + sideways


def _out_of_moves(loser: Colour) -> Ending:
    return Ending(Result.win_for(loser.other), Termination.NO_MOVES, f"{loser.label} has no move left.")


def _parse_fen(fen: str) -> BreakthroughPosition:
    found = re.fullmatch(r"\s*((?:[WB1-8]{1,8}/){7}[WB1-8]{1,8})\s+([wb])\s*", fen)
    ranks = re.sub(r"\d", lambda run: _EMPTY * int(run[0]), found[1]).split("/") if found else []
    if not found or any(len(rank) != 8 for rank in ranks):
        raise InputError(
            f"Not a Breakthrough FEN: {fen[:100]!r}. "
            f"Give eight ranks of eight squares and the side to move, as in '{_START} w'."
        )
    cells = list("".join(reversed(ranks)))
    counts = cells.count("W"), cells.count("B")
    if max(counts) > 16 or max(counts) == 0:
        raise InputError(f"The position {fen!r} is impossible: the board is empty, or a side has over 16.")
    if "W" in ranks[0] and "B" in ranks[7]:
        raise InputError(f"The position {fen!r} is impossible: both sides stand on their far rank.")
    return BreakthroughPosition(cells, Colour.WHITE if found[2] == "w" else Colour.BLACK)


BREAKTHROUGH = Game(
    name="breakthrough",
    title="Breakthrough",
    start_fen=f"{_START} w",
    check_fens=(f"{_START} w", f"{_START} b", "8/8/2B1B3/8/3W4/8/8/8 w"),
    parse_fen=_parse_fen,
)
