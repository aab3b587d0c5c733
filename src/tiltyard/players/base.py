"""The one protocol that the referee speaks to every kind of agent."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tiltyard.games import Colour, Game, Position, Termination
from tiltyard.intake.agent import Agent
from tiltyard.records.game import Notes
from tiltyard.rulesets import RuleSet


@dataclass(frozen=True)
class Seat:
    agent: Agent
    rules: RuleSet
    # A faster move is shown only when this time is up, and the clock runs meanwhile.
    thinking_s: float | None = None
    # Import the agent once, and fork a fresh copy for each game.
    snapshot: bool = False
    # Seats share a warm process only with others that have the same.
    warm_group: str = ""
    # Sample where a Python agent spends its time.
    profile: bool = False


class NewGame(NamedTuple):
    game: str
    start_fen: str
    colour: Colour
    seed: int


# This and Reply are made at every ply, and a frozen class takes four times as long to make.
@dataclass(slots=True)
class Request:
    """Everything known about a turn. Each contract shows its agent a part."""

    # The seat's view.
    fen: str
    colour: Colour
    # The moves since the start position.
    history: Sequence[str]
    # Whole milliseconds, read before the move. None when there is no clock.
    clock_ms: int | None
    opponent_clock_ms: int | None
    increment_ms: int
    thinking_s: float | None
    # The clock or the move limit, whichever ends first.
    limit_s: float
    # Never for an agent's eyes. A FEN alone is enough in a game that has them.
    position: Position | None = None

    def legal_moves(self, game: Game) -> list[str]:
        return (self.position or game.start(self.fen)).legal_moves()


@dataclass(slots=True)
class Reply:
    # None resigns.
    move: str | None
    notes: Notes = field(default_factory=dict)
    # The time to charge, if less than the call took: waiting that was ours is left out.
    charged_s: float | None = None


class EntrantFault(Exception):
    """The agent failed. The rule set says what that costs.

    The reason is public, and goes after the agent's colour: "crashed". A time-out of any kind is
    MOVE_TIMEOUT here; the referee knows whether it was the clock that ran out.
    """

    def __init__(
        self, kind: Termination, reason: str, notes: Notes | None = None, charged_s: float | None = None
    ) -> None:
        super().__init__(reason)
        self.kind = kind
        self.reason = reason
        self.notes = notes or {}
        self.charged_s = charged_s


class Player(ABC):
    """Any method may raise PlatformFault. The defaults suit a player with no process of its own."""

    # How long the last start took. None if it was warm.
    init_s: float | None = None
    # Whether a move that comes before the seat's thinking time is up is held back until then.
    paced = True
    # Whether `move` makes all of the rule set's attempts by itself.
    retries_itself = False
    # Whether it uses a spare core on the opponent's turn, where the rules let it ponder.
    practises = False
    # How long `recover` may take. The referee sets it.
    restart_limit_s = math.inf
    # Milliseconds by call stack, if its seat is profiled.
    profile: dict[str, float] | None = None

    @abstractmethod
    def move(self, request: Request) -> Reply:
        """Answers within `request.limit_s`, or raises EntrantFault. The referee checks legality."""

    def launch(self) -> None:
        """Begins to start up, without waiting."""

    def new_game(self, setup: NewGame) -> None:
        """Waits until the agent is ready, or raises EntrantFault. Off the clock."""

    def recover(self) -> None:
        """After a failed move in a game that goes on: restarts if need be, or raises EntrantFault."""

    def take_delay_s(self) -> float:
        """How long its failures and restarts have held the game up off the clock, since the last call."""
        return 0

    def move_to(self, cores: Sequence[int]) -> None:
        """The game has other cores. A sandbox has been moved already."""

    def leave(self) -> None:
        """The game is over, and its record is about to be made."""

    def last_words(self) -> str:
        """What its owner should see of a failure, beside its output."""
        return ""

    def end_game(self) -> None:
        """Lets go of whatever the game used."""

    def suspend(self) -> None:
        """Stops the agent from running until `resume`."""

    def resume(self) -> None:
        """Off the clock."""

    def is_dead(self) -> bool:
        return False

    def confirm_death(self) -> None:
        """Once `is_dead`: raises PlatformFault if the death was our doing."""

    def tend(self) -> None:
        """Called often while the opponent is waited for. Must not block."""

    def take_output(self) -> str:
        """What the agent printed since the last call, bounded."""
        return ""

    def all_output(self) -> str:
        """The first and last 4 KB that the agent printed in this game."""
        return ""
