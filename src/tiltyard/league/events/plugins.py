"""Where other apps supply a kind of stage or of submission."""

import importlib
from datetime import datetime
from typing import Any, Protocol, cast

from django.http import HttpRequest

from tiltyard.league.entries.models import Version
from tiltyard.league.events.models import Event, Stage
from tiltyard.players.llm import CONTRACT as MODELS

# The module that runs each external format.
STAGE_RUNNERS = {"evaluation": "tiltyard.league.language_models.stage"}
# For a contract that is not uploaded as a zip: the route of its form, which takes `slug`.
SUBMIT_PAGES = {MODELS.name: "language_models:submit"}


class StageRunner(Protocol):
    TEMPLATE: str

    def advance(self, stage: Stage, now: datetime) -> list[Version] | None:
        """None while the stage goes on. Then the versions that qualified, best first."""

    def waiting_for(self, stage: Stage, now: datetime) -> str:
        """A sentence for everyone, on why `advance` gave None."""

    def submitted_to(self, event: Event) -> set[int]:
        """The indexes of its stages that have taken a submission, whether or not they have begun."""

    def ranks(self, stage: Stage) -> dict[int, int | None]:
        """By registration."""

    def table(self, stage: Stage) -> tuple[list[str], list[list[Any]]]: ...

    def context(self, stage: Stage, request: HttpRequest) -> dict[str, Any]: ...


def runner_of(stage: Stage) -> StageRunner | None:
    module = STAGE_RUNNERS.get(stage.plan.format)
    return _runner(module) if module else None


def stages_submitted_to(event: Event) -> set[int]:
    return {index for module in STAGE_RUNNERS.values() for index in _runner(module).submitted_to(event)}


def _runner(module: str) -> StageRunner:
    return cast(StageRunner, importlib.import_module(module))
