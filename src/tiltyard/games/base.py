"""What every game has in common."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol


class Colour(StrEnum):
    WHITE = "white"
    BLACK = "black"

    @property
    def other(self) -> "Colour":
        return _OTHERS[self]

    @property
    def label(self) -> str:
        return self.capitalize()


_OTHERS = {Colour.WHITE: Colour.BLACK, Colour.BLACK: Colour.WHITE}


class Result(StrEnum):
    WHITE_WINS = "1-0"
    BLACK_WINS = "0-1"
    DRAW = "1/2-1/2"
    NONE = "*"

    @staticmethod
    def win_for(colour: Colour) -> "Result":
        return Result.WHITE_WINS if colour is Colour.WHITE else Result.BLACK_WINS

    def points(self, colour: Colour) -> float:
        if self is Result.DRAW:
            return 0.5
        return float(self is Result.win_for(colour))


class Termination(StrEnum):
    CHECKMATE = "checkmate"
    STALEMATE = "stalemate"
    INSUFFICIENT_MATERIAL = "insufficient_material"
    THREEFOLD_REPETITION = "threefold_repetition"
    FIVEFOLD_REPETITION = "fivefold_repetition"
    FIFTY_MOVES = "fifty_moves"
    SEVENTYFIVE_MOVES = "seventyfive_moves"
    PLY_CAP = "ply_cap"
    REACHED_GOAL = "reached_goal"
    NO_MOVES = "no_moves"
    RESIGNATION = "resignation"
    ILLEGAL_MOVE = "illegal_move"
    MALFORMED_REPLY = "malformed_reply"
    CRASH = "crash"
    OUT_OF_MEMORY = "out_of_memory"
    FLAG = "flag"
    MOVE_TIMEOUT = "move_timeout"
    INIT_TIMEOUT = "init_timeout"
    BOTH_FAILED = "both_failed"
    STOPPED = "stopped"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Ending:
    result: Result
    termination: Termination
    reason: str


@dataclass(frozen=True)
class DrawRules:
    repetitions: int = 3
    quiet_plies: int = 100


class Position(Protocol):
    """A board and the moves that led to it. Moves are strings in exact UCI."""

    @property
    def turn(self) -> Colour: ...

    def fen(self) -> str: ...

    def pieces(self) -> dict[str, str]:
        """The FEN letter on each occupied square, such as {"e1": "K"}."""

    def legal_moves(self) -> list[str]: ...

    def is_legal(self, move: str) -> bool:
        """Takes any string."""

    def is_capture(self, move: str) -> bool: ...

    def notation(self, move: str) -> str:
        """A legal move as people write it."""

    def push(self, move: str) -> None:
        """Plays a move that is known to be legal."""

    def ending(self, draws: DrawRules) -> Ending | None: ...

    def material_lead(self) -> int:
        """White's material less Black's."""

    def can_win(self, colour: Colour) -> bool: ...


@dataclass(frozen=True)
class Game:
    name: str
    title: str
    start_fen: str
    # Where the champion contract's model check asks for a move.
    check_fens: tuple[str, ...]
    # Raises InputError for a position that is malformed or impossible.
    parse_fen: Callable[[str], Position]

    def start(self, fen: str | None = None) -> Position:
        return self.parse_fen(self.start_fen if fen is None else fen)
