"""The competition file, typed: a rule set, dates, caps and stages."""

from datetime import datetime, timedelta
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, Field, PrivateAttr, StrictInt, model_validator

from tiltyard.competitions.evaluation import EvaluationStage
from tiltyard.competitions.stages import (
    ONE_LINE,
    SWISS_PLAYER_LIMIT,
    Count,
    ExternalStage,
    Gauntlet,
    Knockout,
    Ladder,
    RoundRobin,
    Stage,
    Swiss,
    Table,
)
from tiltyard.competitions.times import Duration, Moment
from tiltyard.games import Game, get_game
from tiltyard.intake.contracts import Contract, all_contracts, contract_named, usual_contracts
from tiltyard.rulesets import RuleSet

AnyStage = Swiss | RoundRobin | Knockout | Ladder | Gauntlet | EvaluationStage
_NO_NUL = r"^[^\x00]*$"


def _entered_contract(name: str) -> str:
    if name not in (names := [each.name for each in all_contracts() if each.is_entered]):
        raise ValueError(f"it should be one of {', '.join(map(repr, names))}")
    return name


class EntryRules(Table):
    # "league": players bring their league agent, pinned when they join. "season": teams upload.
    mode: Literal["league", "season"] = "season"
    contracts: tuple[Annotated[str, AfterValidator(_entered_contract)], ...] = Field(
        default=usual_contracts(), min_length=1
    )
    # Of programs. Empty allows every one.
    languages: tuple[Annotated[str, Field(pattern=r"^[a-z0-9_-]{1,40}$")], ...] = Field(
        default=(), max_length=50
    )
    capacity: Count | None = None
    opens: Moment | None = None
    closes: Moment | None = None

    qualifying_games: StrictInt = Field(default=0, ge=0, le=100_000)

    team_size: StrictInt = Field(default=1, ge=1, le=50)
    uploads_per_day: Count = 6
    # Unrated games that a team may start, against fixed agents and willing teams.
    practice_per_day: StrictInt = Field(default=20, ge=0, le=1000)
    uploads_close: Moment | None = None
    lock: Moment | None = None

    @property
    def terms(self) -> list[Contract]:
        return [contract_named(name) for name in self.contracts]

    @property
    def takes_files(self) -> bool:
        return any(each.has_files for each in self.terms)

    def why_not_take(self, contract: str, language: str | None) -> str:
        """Empty if such an agent may enter. Only a program has a language."""
        if contract not in self.contracts:
            taken = " and ".join(each.plural for each in self.terms)
            return f"It takes only {taken}, and not {contract_named(contract).plural}."
        if language and self.languages and language not in self.languages:
            return f"It takes programs only in {', '.join(self.languages)}, and not in {language}."
        return ""


class Plan(Table):
    format: Literal[1] = 1
    name: str = Field(min_length=1, max_length=100, pattern=ONE_LINE)
    game: str = "chess"
    # On a site, a private one is seen only by its staff, its entrants, and those on its roster or invited.
    visibility: Literal["public", "private"] = "public"
    timezone: str = "UTC"
    start: Moment
    # Markdown. Entrants accept the rules text together with the limits and the terms of entry.
    overview: str = Field(default="", max_length=50_000, pattern=_NO_NUL)
    rules_text: str = Field(default="", max_length=100_000, pattern=_NO_NUL)
    rules: RuleSet
    # The shipped book, the game's start position, or these FENs.
    openings: Literal["balanced", "none"] | tuple[str, ...] = "none"
    seed: StrictInt = 0
    # A game that a platform fault cancels is tried this many times in all, this far apart.
    attempts: StrictInt = Field(default=3, ge=1, le=20)
    replay_after: Duration = timedelta(seconds=60)
    entry: EntryRules = EntryRules()
    stages: tuple[Annotated[AnyStage, Field(discriminator="format")], ...] = Field(
        min_length=1, max_length=20
    )

    _plugin: Game | None = PrivateAttr(default=None)

    @property
    def played(self) -> Game:
        """A plug-in's name does not say which file it is, so that is given with `playing`."""
        return self._plugin or get_game(self.game)

    def playing(self, game: Game) -> "Plan":
        plan = self.model_copy()
        plan._plugin = game if game.is_plugin else None
        return plan

    @property
    def is_private(self) -> bool:
        return self.visibility == "private"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def start_of(self, stage: Stage) -> datetime:
        """The earliest start. Only stages that rate every upload as it comes may begin before the lock."""
        lock = None if isinstance(stage, Ladder | ExternalStage) else self.entry.lock
        return max(moment for moment in (self.start, stage.start, lock) if moment)

    def end_of(self, stage: Stage) -> datetime | None:
        return stage.end or self.entry.lock if isinstance(stage, Ladder | ExternalStage) else None

    def is_open_to_all(self, index: int) -> bool:
        """Whether a team may submit to this evaluation without having gone on from the stage before."""
        return all(
            isinstance(each, EvaluationStage) and each.qualify == "all" and each.advance is None
            for each in self.stages[:index]
        )

    def leads_on_freely(self, index: int) -> bool:
        """Whether a stage follows this evaluation, and its scores have no bearing on who takes part."""
        following = self.stages[index + 1 : index + 2]
        return any(isinstance(each, EvaluationStage) for each in following) and self.is_open_to_all(index + 1)

    def makes_a_cut(self, index: int) -> bool:
        """Whether this evaluation's scores decide who plays the next stage, or with which version."""
        return index + 1 < len(self.stages) and not self.leads_on_freely(index)

    @property
    def takes_late_entries(self) -> bool:
        return self.entry.mode == "season" and isinstance(self.stages[0], Ladder | ExternalStage)

    @property
    def plays_best_version(self) -> bool:
        """An evaluation picks each team's version. Otherwise the newest plays."""
        return isinstance(self.stages[0], ExternalStage)

    @property
    def uploads_close(self) -> datetime | None:
        return self.entry.uploads_close or self.entry.lock

    @property
    def registration_closes(self) -> datetime | None:
        if self.takes_late_entries:
            return self.entry.closes or self.uploads_close
        ends = (self.entry.closes, self.uploads_close, self.start_of(self.stages[0]))
        return min(moment for moment in ends if moment)

    @model_validator(mode="after")
    def _check_together(self) -> "Plan":
        problems = [*self._entry_problems(), *self._stage_problems()]
        if problems:
            raise ValueError(". ".join(problems))
        return self

    def _entry_problems(self) -> list[str]:
        entry, problems = self.entry, []
        if entry.mode == "league" and (entry.lock or entry.uploads_close or entry.team_size > 1):
            problems.append('entry: lock, uploads_close and team_size need mode = "season". Remove them')
        if entry.mode == "season" and entry.qualifying_games:
            problems.append('entry.qualifying_games needs mode = "league". Set it to 0')
        if entry.lock and entry.uploads_close and entry.uploads_close > entry.lock:
            problems.append("entry.uploads_close is after entry.lock. Close uploads first")
        if entry.opens and self.registration_closes and entry.opens >= self.registration_closes:
            problems.append("entry.opens is not before registration closes. Open it sooner")
        return problems

    def _stage_problems(self) -> list[str]:
        problems, field, latest = [], self.entry.capacity, self.start
        for number, stage in enumerate(self.stages, 1):
            end = self.end_of(stage)
            if stage.start and stage.start < latest:
                problems.append(
                    f"stage {number}: start is before the start or end of what precedes it. Move it"
                )
            if end and end <= self.start_of(stage):
                problems.append(f"stage {number}: its end, or entry.lock, is not after its start. Move one")
            if isinstance(stage, Ladder) and not (stage.rounds or (end and stage.every)):
                problems.append(f"stage {number}: a ladder needs rounds, or every with end or entry.lock")
            if isinstance(stage, ExternalStage) and not end and number < len(self.stages):
                problems.append(f"stage {number}: it would never end, so the next could not begin. Set end")
            if isinstance(stage, Swiss) and field and field > SWISS_PLAYER_LIMIT:
                problems.append(
                    f"stage {number}: a Swiss takes at most {SWISS_PLAYER_LIMIT} players. "
                    "Lower entry.capacity, or set advance in the stage before"
                )
            field = stage.advance or field
            latest = max(self.start_of(stage), getattr(stage, "end", None) or latest)
        return problems
