"""The kinds of stage that a competition file can hold."""

from datetime import timedelta
from typing import Annotated, Any, ClassVar, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictInt,
    field_validator,
    model_validator,
)

from tiltyard.competitions.times import Duration, Moment
from tiltyard.games import Colour
from tiltyard.intake.resolve import list_house
from tiltyard.players.house.levels import LEVELS
from tiltyard.rulesets.checking import suggest
from tiltyard.rulesets.model import Seconds
from tiltyard.scoring.tiebreaks import Tiebreak, parse_tiebreak

# gacrux needs minutes for a round of this many.
SWISS_PLAYER_LIMIT = 1000
ONE_LINE = r"^[^\x00-\x1f\x7f]*$"
HOUSE_KINDS = ("random", "greedy", "shiri", *LEVELS)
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

    @property
    def fixed_agents(self) -> tuple[str, ...]:
        """The house and reference agents that play in it, each named as in `Competitor.house`."""
        return ()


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


def agent_label(name: str) -> str:
    return f"house:{name}" if name in HOUSE_KINDS else name


def _opponent_name(written: Any) -> str:
    """A house agent goes by its kind, with or without "house:". Any other name is a reference agent's."""
    name = written.strip() if isinstance(written, str) else ""
    if not (0 < len(name) <= 100 and name.isprintable()):
        raise ValueError('name each in up to 100 characters, as in ["house:greedy", "staff"]')
    if (kind := name.lower().removeprefix("house:").strip()) in HOUSE_KINDS:
        return kind
    if name.lower().startswith("house:"):
        raise ValueError(f"the house agents are {list_house(HOUSE_KINDS)}")
    return name


OpponentName = Annotated[str, BeforeValidator(_opponent_name)]


class Ladder(PlayingStage):
    amendable = PlayingStage.amendable | {"rounds"}
    label = "Ladder"

    format: Literal["ladder"]
    # It stops after this many rounds, or at `end`, or else at the lock.
    rounds: Count | None = None
    end: Moment | None = None
    # House or reference agents that play too, with ratings that stay fixed.
    anchors: dict[OpponentName, Annotated[float, Field(ge=-5000, le=5000)]] = {"greedy": 1000}

    @property
    def fixed_agents(self) -> tuple[str, ...]:
        return tuple(self.anchors)


def _share(written: Any) -> float:
    try:
        is_percentage = isinstance(written, str) and written.strip().endswith("%")
        share = round(float(written.strip()[:-1]) / 100, 12) if is_percentage else float(written)
    except (TypeError, ValueError, OverflowError):
        share = -1
    if isinstance(written, bool) or not 0 <= share <= 1:
        raise ValueError('write a share of the points from 0 to 1, such as 0.6 or "60%"')
    return share


class Gauntlet(PlayingStage):
    """Every entrant plays the same games against the same opponents, and never another entrant."""

    amendable = PlayingStage.amendable | {"pass_mark"}
    label = "Gauntlet"

    format: Literal["gauntlet"]
    opponents: tuple[OpponentName, ...] = Field(min_length=1, max_length=100)
    # Against each opponent. With an odd number, the entrant has White once more than Black.
    games: StrictInt = Field(default=2, ge=1, le=10_000)
    games_per_pairing: Literal[2] = 2
    # A share of all the points, or by opponent a share of the points against it.
    pass_mark: float | dict[str, float] | None = None

    @property
    def fixed_agents(self) -> tuple[str, ...]:
        return self.opponents

    @property
    def round_count(self) -> int:
        """A round is one opening, played from both sides against each opponent."""
        return (self.games + 1) // 2

    @field_validator("pass_mark", mode="before")
    @classmethod
    def _read_shares(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return {_opponent_name(name): _share(share) for name, share in value.items()}
        return None if value is None else _share(value)

    @model_validator(mode="after")
    def _check_together(self) -> "Gauntlet":
        if len(set(self.opponents)) < len(self.opponents):
            raise ValueError("name each of the opponents once")
        for name in self.pass_mark if isinstance(self.pass_mark, dict) else ():
            if name not in self.opponents:
                hint = suggest(name, self.opponents)
                raise ValueError(f"pass_mark names {name!r}, which is not in opponents.{hint} Correct one")
        return self
