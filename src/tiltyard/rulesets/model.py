"""The typed rule set. A field's description is what `tiltyard rules` and the site show for it."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_serializer, model_validator

from tiltyard.games import DrawRules
from tiltyard.rulesets.clock_text import is_endless, parse_clock

DAY_S = 86_400
BUILD_LIMIT_S = 120.0
Seconds = Annotated[float, Field(gt=0, le=DAY_S)]


class TimeControl(BaseModel):
    """Written as BASE+INCREMENT, in seconds."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid")

    base_s: Seconds
    increment_s: float = Field(default=0, ge=0, le=DAY_S)

    @model_validator(mode="before")
    @classmethod
    def _parse(cls, value: Any) -> Any:
        if isinstance(value, dict):
            return value
        base_s, increment_s = parse_clock(str(value)[:100])
        return {"base_s": base_s, "increment_s": increment_s}

    @model_serializer
    def __str__(self) -> str:
        return "+".join(f"{part:.9f}".rstrip("0").rstrip(".") for part in (self.base_s, self.increment_s))


class RuleSet(BaseModel):
    """A key that release 0.1.0 lacks is written only when it is changed, so that release reads the rest."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid", allow_inf_nan=False)

    format: Literal[1] = Field(default=1, description="Version of this file format")
    name: str = Field(min_length=1, max_length=100, description="Name shown in records")

    clock: TimeControl | None = Field(description="Base time and increment per side, in seconds")
    move_limit_s: Seconds | None = Field(description="Longest time for one move")
    init_limit_s: Seconds = Field(description="Time to start up, off the clock")
    build_limit_s: Seconds = Field(
        default=BUILD_LIMIT_S,
        exclude_if=lambda limit: limit == BUILD_LIMIT_S,
        description="Time to build a program",
    )

    memory_mb: int = Field(ge=32, le=1_048_576, description="Memory, scratch files included")
    tmp_mb: int = Field(ge=1, le=1_048_576, description="Scratch space in /tmp")
    processes: int = Field(ge=4, le=32_768, description="Processes and threads at once")
    cpu_share: float = Field(ge=0.05, le=1, description="Share of one core")
    host_programs: bool = Field(
        default=False,
        exclude_if=lambda shown: not shown,
        description="Sees all of the host's /usr/bin, not only a shell and the base utilities",
    )
    min_speed: float | None = Field(
        default=None,
        gt=0,
        exclude_if=lambda speed: speed is None,
        description="Slowest machine that may play it",
    )
    max_speed: float | None = Field(
        default=None,
        gt=0,
        exclude_if=lambda speed: speed is None,
        description="Fastest machine that may play it",
    )
    ponder: bool = Field(description="Runs during the opponent's turn, on a core of its own")
    warm: bool = Field(description="One process plays game after game")
    idle_limit_s: Seconds = Field(description="An idle warm process is stopped after this")

    failed_move: Literal["lose", "substitute", "resign"] = Field(
        description="What an illegal, empty, crashed or late move costs"
    )
    move_attempts: int = Field(ge=1, le=100, description="Tries for one move before it has failed")
    reply_bytes: int = Field(ge=64, le=1_048_576, description="Largest reply")
    flag_needs_mating_material: bool = Field(description="A flag is a draw if the opponent cannot win")

    repetitions: Literal[3, 5] = Field(description="Occurrences of a position that draw")
    quiet_plies: Literal[100, 150] = Field(description="Plies without a capture or pawn move that draw")
    ply_cap: int | None = Field(ge=1, le=100_000, description="Plies after which the game is adjudicated")
    ply_cap_result: Literal["material", "draw"] = Field(description="What decides at the ply cap")

    bundle_mb: int = Field(ge=1, le=1_048_576, description="Size of a submission, unpacked")
    bundle_files: int = Field(ge=1, le=1_000_000, description="Files in a submission")
    requirements: bool = Field(description="requirements.txt is allowed")
    rated_output: Literal["discard", "excerpt", "keep"] = Field(
        description="What the owner sees of the output in rated games: nothing, 8 KB, or each move's"
    )

    @field_validator("clock", "move_limit_s", "ply_cap", "min_speed", "max_speed", mode="before")
    @classmethod
    def _read_none(cls, value: Any) -> Any:
        """TOML has no null."""
        return None if isinstance(value, str) and value.strip().lower() == "none" else value

    @field_validator("clock", mode="before")
    @classmethod
    def _read_endless(cls, value: Any) -> Any:
        return None if is_endless(value) else value

    @model_validator(mode="after")
    def _bound_every_move(self) -> "RuleSet":
        if self.clock is None and self.move_limit_s is None:
            raise ValueError("with no clock and no move_limit_s a game could last for ever; set one of them")
        if self.min_speed and self.max_speed and self.min_speed > self.max_speed:
            raise ValueError("min_speed is above max_speed, so no machine could play")
        return self

    @property
    def limits_speed(self) -> bool:
        return bool(self.min_speed or self.max_speed)

    def why_not_at_speed(self, speed: float) -> str:
        if self.min_speed and speed < self.min_speed:
            return f"Its speed is {speed:g}, below the rules' min_speed of {self.min_speed:g}."
        if self.max_speed and speed > self.max_speed:
            return f"Its speed is {speed:g}, above the rules' max_speed of {self.max_speed:g}."
        return ""

    @property
    def draws(self) -> DrawRules:
        return DrawRules(self.repetitions, self.quiet_plies)

    def all_values(self) -> dict[str, Any]:
        return dict(self) | self.model_dump()

    def changed(self, **changes: object) -> "RuleSet":
        """A checked copy, such as `rules.changed(clock="60+1")`."""
        return RuleSet.model_validate(self.model_dump() | changes)
