"""The game record: what `--jsonl` writes and the site stores. docs/records.md describes each field."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from tiltyard.games import Colour, Result, Termination
from tiltyard.rulesets import RuleSet

Notes = dict[str, JsonValue]


class Record(BaseModel):
    """Unknown keys are ignored, so that a later version can add some within one format."""

    model_config = ConfigDict(frozen=True, extra="ignore")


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
    rules: RuleSet
    bundle: str | None = None
    data_bundle: str | None = None
    runtime: str | None = None
    # None when the process was already warm.
    init_ms: float | None = None
    peak_memory_mb: float | None = None
    # The first and last 4 KB. Only for the agent's owner.
    output: str = ""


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
    rules: RuleSet | None = None
    seed: int | None = None
    sandbox: str | None = None
    started_at: datetime | None = None
    # What the caller adds, such as the match or the round that the game belongs to.
    tags: dict[str, str] = {}

    def name_of(self, colour: Colour) -> str:
        return self.white if colour is Colour.WHITE else self.black
