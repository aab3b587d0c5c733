"""The game record: what `--jsonl` writes and the site stores. docs/records.md describes each field."""

from datetime import datetime
from functools import partial
from operator import is_
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, field_serializer

from tiltyard.games import Colour, GameFacts, Result, Termination, get_game
from tiltyard.games.picture import Shown
from tiltyard.rulesets import RuleSet

Notes = dict[str, JsonValue]


def _optional() -> Any:
    """A key that is written only where it has a value."""
    return Field(default=None, exclude_if=partial(is_, None))


def _compact(shown: Shown | None) -> Any:
    return shown and shown.model_dump(mode="json", exclude_defaults=True)


def _ignoring_unknown_keys(model: type[BaseModel]) -> BeforeValidator:
    """For a model that refuses them where people write it."""
    return BeforeValidator(
        lambda value: model.model_validate(value, extra="ignore") if isinstance(value, dict) else value
    )


_Rules = Annotated[RuleSet, _ignoring_unknown_keys(RuleSet)]
_Shown = Annotated[Shown, _ignoring_unknown_keys(Shown)]


class Record(BaseModel):
    """Unknown keys are ignored, so that a later version can add some within one format."""

    model_config = ConfigDict(defer_build=True, frozen=True, extra="ignore")


class MoveRecord(Record):
    uci: str
    ms: float = 0
    # The mover's clock after the increment. None when there is no clock.
    clock_ms: int | None = None
    substituted: bool = False
    # Only for the agent's owner.
    output: str = ""
    # What the contract adds, such as a language model's prompts and replies.
    notes: Notes = {}
    seat: Literal[0, 1] | None = _optional()
    # The position after it.
    shown: _Shown | None = _optional()

    _write_shown = field_serializer("shown")(staticmethod(_compact))


class Failure(Record):
    """One time that an agent failed, whether or not it ended the game."""

    colour: Colour
    kind: Termination
    # The number of plies played before it.
    ply: int
    fen: str
    reason: str
    # The last output or traceback. Only for the agent's owner.
    output: str = ""
    notes: Notes = {}


class SeatRecord(Record):
    contract: str
    rules: _Rules
    bundle: str | None = None
    data_bundle: str | None = None
    runtime: str | None = None
    # None when the process was already warm.
    init_ms: float | None = None
    peak_memory_mb: float | None = None
    # The first and last 4 KB. Only for the agent's owner.
    output: str = ""
    parameters: dict[str, str] | None = _optional()
    # Milliseconds by call stack, which has a function on each line, outermost first.
    profile: dict[str, float] | None = _optional()


class GameRecord(Record):
    format: Literal[1] = 1
    number: int = 1
    game: str
    white: str
    black: str
    start_fen: str
    result: Result
    termination: Termination
    reason: str
    moves: list[MoveRecord]
    failures: list[Failure] = []
    seats: dict[Colour, SeatRecord] = {}
    rules: _Rules | None = None
    seed: int | None = None
    sandbox: str | None = None
    started_at: datetime | None = None
    # What the caller adds, such as the match or the round that the game belongs to.
    tags: dict[str, str] = {}
    # Where it was played, on a cluster.
    node: str | None = _optional()
    node_speed: float | None = _optional()
    plugin: GameFacts | None = _optional()
    start: _Shown | None = _optional()
    # The game's own, if it was played to its end.
    scores: list[float] | None = _optional()
    # The seed that a game of chance or hidden information was dealt from, in hexadecimal.
    deal: str | None = _optional()

    _write_start = field_serializer("start")(staticmethod(_compact))

    @property
    def facts(self) -> GameFacts:
        return self.plugin or get_game(self.game).facts

    def movers(self) -> list[Colour]:
        """Who played each move."""
        if self.plugin:
            return [Colour.BLACK if move.seat else Colour.WHITE for move in self.moves]
        first = get_game(self.game).start(self.start_fen).turn
        return [first.other if ply % 2 else first for ply in range(len(self.moves))]

    def name_of(self, colour: Colour) -> str:
        return self.white if colour is Colour.WHITE else self.black
