from typing import Any

from django.http import Http404, HttpRequest
from django.utils import timezone
from ninja import Field, Router, Schema, Status
from pydantic import ConfigDict

from tiltyard.league.api.auth import caller
from tiltyard.league.api.paging import Id
from tiltyard.league.events.pages.common import find_event
from tiltyard.league.language_models import reading, submitting
from tiltyard.league.language_models.models import Submission

router = Router(tags=["Language models"])


class ModelIn(Schema):
    model_config = ConfigDict(extra="forbid")

    repo: str = Field(max_length=300, description="owner/name on Hugging Face")
    revision: str = Field("", max_length=200)
    template: str
    max_tokens: int | None = None
    temperature: float | None = None
    top_p: float | None = None


class ModelOut(Schema):
    id: int = Field(alias="pk")
    number: int = Field(alias="version.number")
    status: str
    repo: str
    commit: str = Field(alias="sha")
    problems: list[dict[str, str]] = Field(alias="version.problems")
    warnings: list[dict[str, str]] = Field(alias="version.warnings")
    note: str
    engine: str
    depth: int
    score: dict[str, Any] = Field(alias="summary")


@router.post("/competitions/{slug}/models", response={202: ModelOut}, summary="Submit a model for your team")
def submit_model(request: HttpRequest, slug: str, body: ModelIn) -> Status[Submission]:
    named = {"repo", "revision", "template"}
    arguments: dict[str, Any] = body.model_dump(include=named) | {"sampling": body.model_dump(exclude=named)}
    return Status(202, submitting.submit(find_event(slug), caller(request), timezone.now(), **arguments))


@router.get("/models/{int:id}", response=ModelOut, summary="A submission of yours, with its score")
def read_model(request: HttpRequest, id: Id) -> Submission:
    submission, private = reading.find_submission(id, caller(request))
    if not private:
        raise Http404
    return submission
