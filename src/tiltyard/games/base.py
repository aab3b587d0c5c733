"""What every game has in common."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from pydantic import BaseModel, ConfigDict, JsonValue

from tiltyard.faults import InputError
from tiltyard.games.picture import Picture, Shown

SHIPPED = Path(__file__).parent / "shipped"
# A plug-in's game is drawn after this many plies, if the rule set has no lower cap.
MOST_PLIES = 10_000


class Colour(StrEnum):
    """Seat 0 and seat 1, by the names that records give them in every game."""

    WHITE = "white"
    BLACK = "black"

    @property
    def other(self) -> "Colour":
        return _OTHERS[self]

    @property
    def label(self) -> str:
        return self.capitalize()

    @property
    def seat(self) -> Literal[0, 1]:
        return 0 if self is Colour.WHITE else 1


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
    GAME_OVER = "game_over"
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


class Ending(NamedTuple):
    result: Result
    termination: Termination
    reason: str


class DrawRules(NamedTuple):
    repetitions: int = 3
    quiet_plies: int = 100


class Position(Protocol):
    """A game in progress. For a plug-in, any method may raise GameFault."""

    # Set by a plug-in's game once it is over.
    scores: list[float] | None

    @property
    def turn(self) -> Colour: ...

    def fen(self) -> str:
        """What a spectator sees."""

    def view(self, colour: Colour | None) -> str:
        """All that the seat may know."""

    def shown(self) -> Shown | None:
        """What a record keeps of it. None where the moves and the rules are enough."""

    def legal_moves(self) -> list[str]: ...

    def is_legal(self, move: str) -> bool:
        """Takes any string."""

    def is_capture(self, move: str) -> bool: ...

    def notation(self, move: str) -> str:
        """A legal move as people write it."""

    def push(self, move: str) -> None:
        """Plays a move that is known to be legal."""

    def ending(self, draws: DrawRules) -> Ending | None: ...

    def material_lead(self) -> int | None:
        """White's material less Black's, in a game that has any."""

    def can_win(self, colour: Colour) -> bool: ...


class GameFacts(BaseModel):
    """What a game says of itself. A plug-in's records carry it."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="ignore")

    title: str
    seats: tuple[str, str] = ("White", "Black")
    hidden: bool = False
    chance: bool = False
    # Of its file.
    sha256: str = ""
    options: dict[str, JsonValue] = {}

    @property
    def secret(self) -> bool:
        """Whether it is dealt from a seed, which its moves and its seats' views could give away."""
        return self.hidden or self.chance

    def label(self, colour: Colour) -> str:
        return self.seats[colour.seat]


@dataclass(frozen=True)
class GameFile:
    """A game's source as plain data, which can go to a referee, a sandbox or another machine."""

    # With its options, as in "nim,piles=5".
    name: str
    # What messages call it.
    label: str
    source: str
    sha256: str = ""
    options: dict[str, JsonValue] = field(default_factory=dict)
    # The layers that a sandbox needs to run it.
    libraries: tuple[str, ...] = ()


@dataclass(frozen=True)
class Game:
    name: str
    # Finds just this game again, though its file may have changed. Pass this on, and not the name.
    key: str
    facts: GameFacts
    # In Markdown.
    rules: str
    # Where agents get their `turn.state`.
    file: GameFile
    # From a start and a deal. Raises InputError for a FEN that is malformed or impossible.
    begin: Callable[[str, int], Position]
    # A start is a FEN or, for a plug-in, the moves of an opening. This is the usual one.
    start_fen: str = ""
    # Where the champion contract's model check asks for a move.
    check_fens: tuple[str, ...] = ("",)
    # From a FEN and the last move. A plug-in has none: its records hold its pictures.
    draw: Callable[[str, str], Picture] | None = None

    @property
    def title(self) -> str:
        return self.facts.title

    @property
    def is_plugin(self) -> bool:
        return self.draw is None

    @property
    def gives_state(self) -> bool:
        return not self.facts.secret

    def start(self, fen: str | None = None, deal: int = 0) -> Position:
        return self.begin(self.start_fen if fen is None else fen, deal)

    def exact_start(self, fen: str | None) -> str:
        """As records have it. No plug-in is run."""
        return fen or "" if self.is_plugin else self.start(fen).fen()

    def require_fens(self, what: str) -> None:
        if self.is_plugin:
            raise InputError(f"{what} is only for Chess and Breakthrough, and this game is {self.title}.")
