"""Where a competition stands. The site loads this from its database; the command line keeps it in memory."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from tiltyard.games import Colour, Result

_POINTS = {result: (result.points(Colour.WHITE), result.points(Colour.BLACK)) for result in Result}


class Status(StrEnum):
    ACTIVE = "active"
    WITHDRAWN = "withdrawn"
    DISQUALIFIED = "disqualified"


class Progress(StrEnum):
    WAITING = "waiting"
    PLAYING = "playing"
    POSTPONED = "postponed"
    DONE = "done"


@dataclass(slots=True)
class Competitor:
    id: int
    name: str
    # The version that would play now. None until one has passed validation.
    version: int | None
    submitted: datetime | None = None
    # Seeds the first stage.
    rating: float = 0
    status: Status = Status.ACTIVE
    # For a ladder's anchor or a gauntlet's opponent: the kind of house agent, or a reference agent's name.
    house: str = ""

    @property
    def can_play(self) -> bool:
        return self.status is Status.ACTIVE and self.version is not None


@dataclass(slots=True)
class Fixture:
    """One game that counts, however many tries it takes."""

    white: int
    black: int
    opening: str | None = None
    armageddon: bool = False
    progress: Progress = Progress.WAITING
    # Once it is done, NONE means void.
    result: Result = Result.NONE
    forfeit: bool = False
    faults: int = 0
    faulted_at: datetime | None = None
    id: int = 0
    # The number of its latest game, if one has begun.
    game: int | None = None

    @property
    def is_done(self) -> bool:
        return self.progress is Progress.DONE

    def points(self, competitor: int) -> float:
        return _POINTS[self.result][competitor != self.white]


@dataclass(slots=True)
class Pairing:
    """`first` has White in the first game. With no `second`, this is a bye."""

    first: int
    second: int | None
    # Fixed when the round is paired, for all of its games.
    versions: dict[int, int | None] = field(default_factory=dict)
    fixtures: list[Fixture] = field(default_factory=list)
    id: int = 0


@dataclass(slots=True)
class Round:
    number: int
    started_at: datetime
    pairings: list[Pairing]

    @property
    def fixtures(self) -> list[Fixture]:
        return [fixture for pairing in self.pairings for fixture in pairing.fixtures]


@dataclass(frozen=True)
class Totals:
    """By competitor. A forfeit gives points, and is no game."""

    points: dict[int, float]
    games: Counter[int]


@dataclass(slots=True)
class StageState:
    # Top seed first.
    seeds: list[int]
    started_at: datetime
    rounds: list[Round] = field(default_factory=list)
    finished: bool = False
    # Why it ended other than as planned.
    note: str = ""
    # Who goes on from an external stage, best first.
    qualifiers: list[int] = field(default_factory=list)
    # So many of the first rounds are known to have no game open, and next_step passes over them.
    settled: int = 0

    @property
    def unsettled(self) -> list[Round]:
        return self.rounds[self.settled :]

    def totals(self) -> Totals:
        points: dict[int, float] = defaultdict(float)
        games: dict[int, int] = defaultdict(int)
        for fixture in (fixture for each in self.rounds for fixture in each.fixtures):
            if fixture.progress is Progress.DONE:
                for side, got in zip((fixture.white, fixture.black), _POINTS[fixture.result], strict=True):
                    points[side] += got
                    games[side] += not fixture.forfeit
        return Totals(dict(points), Counter(games))


@dataclass(slots=True)
class State:
    competitors: dict[int, Competitor]
    # The stages that have begun.
    stages: list[StageState] = field(default_factory=list)
    paused: bool = False
    cancelled: bool = False
    # The number by which people know each version that has been paired.
    version_numbers: dict[int | None, int] = field(default_factory=dict)
