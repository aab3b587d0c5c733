"""The kinds of stage that a competition file can hold."""

from datetime import timedelta
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictInt, field_validator

from tiltyard.competitions.times import Duration, Moment
from tiltyard.games import Colour
from tiltyard.rulesets.model import Seconds
from tiltyard.scoring.tiebreaks import Tiebreak, parse_tiebreak

# gacrux needs minutes for a round of this many.
SWISS_PLAYER_LIMIT = 1000
ONE_LINE = r"^[^\x00-\x1f\x7f]*$"
Count = Annotated[StrictInt, Field(ge=1, le=100_000)]
TiebreakName = Annotated[Tiebreak, BeforeValidator(lambda value: parse_tiebreak(str(value)))]


class Table(BaseModel):
    """A table of the file."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, str_strip_whitespace=True)


class Stage(Table):
    # The keys that may change once the stage has begun.
    amendable: ClassVar[frozenset[str]] = frozenset({"name", "end", "advance"})
    label: ClassVar[str] = "Stage"

    name: str = Field(default="", max_length=60, pattern=ONE_LINE)
    # No sooner than this, and never before the stage ahead of it has ended.
    start: Moment | None = None
    # How many go on to the next stage.
    advance: Count | None = None

    @property
    def title(self) -> str:
        return self.name or self.label


class ExternalStage(Stage):
    """A stage that something else runs, and that ends with a list of who goes on."""

    end: Moment | None = None


class PlayingStage(Stage):
    """Entrants meet each other in rounds."""

    amendable = Stage.amendable | {"every", "concurrency"}

    # Two games share an opening and swap colours.
    games_per_pairing: Literal[1, 2] = 1
    # Rounds start on this beat. With none, each starts as the last one ends.
    every: Duration = timedelta(0)
    # The most games at once.
    concurrency: Count | None = None


class PointsStage(PlayingStage):
    tiebreaks: tuple[TiebreakName, ...]

    @field_validator("tiebreaks", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        return value.split(",") if isinstance(value, str) else value

    @field_validator("tiebreaks")
    @classmethod
    def _each_once(cls, value: tuple[Tiebreak, ...]) -> tuple[Tiebreak, ...]:
        if len(set(value)) < len(value):
            raise ValueError("name each tie-break once")
        return value


class Swiss(PointsStage):
    label = "Swiss"

    format: Literal["swiss"]
    rounds: StrictInt = Field(ge=1, le=99)
    # The top seed's colour in round 1.
    first_colour: Colour = Colour.WHITE
    tiebreaks: tuple[TiebreakName, ...] = (
        Tiebreak.DIRECT_ENCOUNTER,
        Tiebreak.BUCHHOLZ,
        Tiebreak.SONNEBORN_BERGER,
    )


class RoundRobin(PointsStage):
    label = "Round robin"

    format: Literal["round-robin"]
    cycles: StrictInt = Field(default=1, ge=1, le=20)
    tiebreaks: tuple[TiebreakName, ...] = (
        Tiebreak.DIRECT_ENCOUNTER,
        Tiebreak.SONNEBORN_BERGER,
        Tiebreak.WINS,
    )


class Knockout(PlayingStage):
    label = "Knockout"

    format: Literal["knockout"]
    armageddon_white_s: Seconds = 120
    armageddon_black_s: Seconds = 60


class Ladder(PlayingStage):
    amendable = PlayingStage.amendable | {"rounds"}
    label = "Ladder"

    format: Literal["ladder"]
    # It stops after this many rounds, or at `end`, or else at the lock.
    rounds: Count | None = None
    end: Moment | None = None
    # House agents that play too, with ratings that stay fixed.
    anchors: dict[Literal["random", "greedy", "shiri"], Annotated[float, Field(ge=-5000, le=5000)]] = {
        "greedy": 1000
    }
