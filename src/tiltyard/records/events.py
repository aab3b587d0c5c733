"""What a game reports while it runs. The record at its end holds all of it again."""

from dataclasses import dataclass
from typing import NamedTuple

from tiltyard.games import Colour
from tiltyard.games.picture import Shown
from tiltyard.records.game import Failure, MoveRecord


@dataclass(frozen=True)
class _Sign:
    """It says no more than its name."""


class Waiting(_Sign):
    """No core is free yet."""


class Loading(_Sign):
    """The game has its cores, and the agents are starting."""


class Started(NamedTuple):
    """Both agents are ready, and the first clock runs."""

    fen: str
    clocks_ms: dict[Colour, int | None]
    # For a plug-in's game.
    shown: Shown | None = None


class Moved(NamedTuple):
    # 1 for the first move.
    ply: int
    colour: Colour
    move: MoveRecord
    fen: str
    clocks_ms: dict[Colour, int | None]


class Paused(_Sign):
    """The next move waits for a core, and no clock runs."""


class Resumed(_Sign):
    pass


class Failed(NamedTuple):
    failure: Failure


Event = Waiting | Loading | Started | Moved | Paused | Resumed | Failed
