"""What a game reports while it runs. The record at its end holds all of it again."""

from dataclasses import dataclass

from tiltyard.games import Colour
from tiltyard.games.picture import Shown
from tiltyard.records.game import Failure, MoveRecord


@dataclass(frozen=True)
class Waiting:
    """No core is free yet."""


@dataclass(frozen=True)
class Loading:
    """The game has its cores, and the agents are starting."""


@dataclass(frozen=True)
class Started:
    """Both agents are ready, and the first clock runs."""

    fen: str
    clocks_ms: dict[Colour, int | None]
    # For a plug-in's game.
    shown: Shown | None = None


@dataclass(frozen=True)
class Moved:
    # 1 for the first move.
    ply: int
    colour: Colour
    move: MoveRecord
    fen: str
    clocks_ms: dict[Colour, int | None]


@dataclass(frozen=True)
class Paused:
    """The next move waits for a core, and no clock runs."""


@dataclass(frozen=True)
class Resumed:
    pass


@dataclass(frozen=True)
class Failed:
    failure: Failure


Event = Waiting | Loading | Started | Moved | Paused | Resumed | Failed
