"""Who met whom in each round, and what each scored: the input to pairings, tie-breaks and TRF."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from tiltyard.games import Colour


class Kind(StrEnum):
    PLAYED = "played"
    # Paired, but won or lost without play.
    FORFEIT = "forfeit"
    # The odd one out of a Swiss round.
    BYE = "bye"
    # Not paired: withdrawn, sitting out, or on a requested bye.
    ABSENT = "absent"


@dataclass(frozen=True)
class Cell:
    """One player's round."""

    kind: Kind
    # The points from each game of the pairing. Games still running are left out.
    games: tuple[float, ...] = ()
    opponent: int | None = None
    # In the pairing's first game.
    colour: Colour | None = None

    @property
    def points(self) -> float:
        return sum(self.games)


@dataclass(frozen=True)
class Row:
    # The start number: 1 for the top seed.
    number: int
    name: str
    cells: tuple[Cell, ...] = ()
    submitted: datetime | None = None
    # An arbiter's bonus or penalty.
    adjustment: float = 0

    @property
    def points(self) -> float:
        return round(sum(cell.points for cell in self.cells) + self.adjustment, 9)


@dataclass(frozen=True)
class Crosstable:
    rows: tuple[Row, ...]
    games_per_pairing: int = 1
    # Everyone meets everyone, so a forfeit counts like a game.
    round_robin: bool = False
    # The points for one game.
    win: float = 1
    draw: float = 0.5

    @property
    def rounds(self) -> int:
        return max((len(row.cells) for row in self.rows), default=0)


def format_points(points: float) -> str:
    return f"{round(points, 3):.10g}"
