"""The stage in which language models play fixed opponents and are ranked by centipawn loss."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import Field, StrictInt, model_validator

from tiltyard.competitions.stages import ExternalStage, Table
from tiltyard.faults import InputError, RefusedError
from tiltyard.intake.hub.names import parse_repo

Item = TypeVar("Item")


class Opponent(Table):
    """Stockfish, held back."""

    skill: StrictInt = Field(default=0, ge=0, le=20)
    depth: StrictInt = Field(ge=1, le=20)


OFFICIAL_GAMES = 100
OFFICIAL_OPPONENTS = (Opponent(depth=1), Opponent(depth=5))


class ModelPolicy(Table):
    """Which models may be submitted."""

    # Values of `model_type` in config.json. With none, any is let in.
    types: tuple[str, ...] = ()
    # The most that the weights may take up.
    max_gb: float | None = Field(default=None, gt=0)


class EvaluationStage(ExternalStage):
    amendable = ExternalStage.amendable | {"depth", "baseline", "baseline_template", "qualify"}
    label = "Evaluation"

    format: Literal["evaluation"]
    games: StrictInt = Field(default=OFFICIAL_GAMES, ge=2, le=10_000)
    opponents: tuple[Opponent, ...] = Field(default=OFFICIAL_OPPONENTS, min_length=1, max_length=10)
    # Of the analysis. Changing it scores the stored games again.
    depth: StrictInt = Field(default=20, ge=1, le=60)
    models: ModelPolicy = ModelPolicy()
    # A public Hub repo, as owner/name or owner/name@revision. It is evaluated like any submission.
    baseline: str = Field(default="", max_length=300)
    # With none, the baseline gets the default template.
    baseline_template: str = Field(default="", max_length=65_536)
    qualify: Literal["all", "below-baseline"] = "all"

    @model_validator(mode="after")
    def _check_together(self) -> "EvaluationStage":
        if self.games % (cycle := 2 * len(self.opponents)):
            raise ValueError(f"games must be a multiple of {cycle}, so that colours and opponents are equal")
        if self.qualify == "below-baseline" and not self.baseline:
            raise ValueError('qualify = "below-baseline" needs a baseline, such as "owner/model"')
        try:
            if self.baseline:
                parse_repo(self.baseline)
            if self.baseline_template:
                from tiltyard.intake.llm.template import check_template

                check_template(self.baseline_template, "baseline_template")
        except (InputError, RefusedError) as error:
            raise ValueError(str(error).rstrip(".")) from None
        return self


@dataclass(frozen=True)
class Scored(Generic[Item]):
    item: Item
    team: int
    acpl: float
    win_rate: float
    # Rises with the time of submission.
    order: int


def best_of_each_team(submissions: Iterable[Scored[Item]]) -> list[Scored[Item]]:
    """Best first: by ACPL, then win rate, then the earlier submission."""
    best: dict[int, Scored[Item]] = {}
    for submission in sorted(submissions, key=lambda each: (each.acpl, -each.win_rate, each.order)):
        best.setdefault(submission.team, submission)
    return list(best.values())


def qualifiers(
    stage: EvaluationStage, ranked: list[Scored[Item]], baseline: float | None
) -> list[Scored[Item]]:
    if stage.qualify == "below-baseline":
        ranked = [each for each in ranked if baseline is not None and each.acpl < baseline]
    return ranked[: stage.advance]
