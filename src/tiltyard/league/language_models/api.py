from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Router, Schema, Status
from pydantic import ConfigDict

from tiltyard.league.api.auth import caller
from tiltyard.league.api.errors import checked
from tiltyard.league.api.paging import DEFAULT_LIMIT, Id, Limit, Offset
from tiltyard.league.events import judging
from tiltyard.league.events.api.managing import ReasonIn
from tiltyard.league.events.api.schemas import FlagOut
from tiltyard.league.events.models import Flag
from tiltyard.league.events.pages.common import find_event, find_own_event
from tiltyard.league.language_models import organising, reading, submitting
from tiltyard.league.language_models.forms import SetAsideForm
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


class ProvisionalOut(Schema):
    depth: int
    score: dict[str, Any]


class ModelOut(Schema):
    id: int = Field(alias="pk")
    team: str = Field(alias="version.entry.name")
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
    provisional: ProvisionalOut | None = Field(
        description="A shallower score that never ranks. Null once the official one is in `score`."
    )


@router.post("/competitions/{slug}/models", response={202: ModelOut}, summary="Submit a model for your team")
def submit_model(request: HttpRequest, slug: str, body: ModelIn) -> Status[Submission]:
    named = {"repo", "revision", "template"}
    arguments: dict[str, Any] = body.model_dump(include=named) | {"sampling": body.model_dump(exclude=named)}
    return Status(
        202, submitting.submit(find_event(request, slug), caller(request), timezone.now(), **arguments)
    )


@router.get("/models/{int:id}", response=ModelOut, summary="A submission of yours, with its score")
def read_model(request: HttpRequest, id: Id) -> Submission:
    submission, private = reading.find_submission(id, caller(request))
    if not private:
        raise Http404
    return submission


@router.post(
    "/models/{int:id}/games/{int:number}/flag", response={201: FlagOut}, summary="Flag an evaluation's game"
)
def flag_game(request: HttpRequest, id: Id, number: Id, body: ReasonIn) -> Status[Flag]:
    user = caller(request)
    submission, _ = reading.find_submission(id, user)
    get_object_or_404(submission.games.only("pk"), number=number)
    event, version = submission.event, submission.version
    return Status(
        201, judging.flag_evaluation_game(event, user, version, number, body.reason, timezone.now())
    )


@router.get(
    "/competitions/{slug}/models",
    response=list[ModelOut],
    summary="For organisers: submissions, newest first",
)
def list_models(
    request: HttpRequest,
    slug: str,
    status: Submission.Status | None = None,
    offset: Offset = 0,
    limit: Limit = DEFAULT_LIMIT,
) -> QuerySet[Submission]:
    submissions = find_own_event(request, slug).model_submissions
    found = submissions.select_related("version__entry__entrant").order_by("-pk")
    return (found.filter(status=status) if status else found)[offset : offset + limit]


@router.post("/models/{int:id}/try-again", response=ModelOut, summary="Have a submission tried again")
def try_again(request: HttpRequest, id: Id) -> Submission:
    organising.try_again(reading.find_for_organiser(id, caller(request)), caller(request), timezone.now())
    return reading.find_for_organiser(id, caller(request))


@router.post("/models/{int:id}/set-aside", response=ModelOut, summary="Stop a submission from counting")
def set_aside(request: HttpRequest, id: Id, body: ReasonIn) -> Submission:
    submission = reading.find_for_organiser(id, caller(request))
    reason = checked(SetAsideForm, body).cleaned_data["reason"]
    organising.set_aside(submission, caller(request), reason, timezone.now())
    return reading.find_for_organiser(id, caller(request))


@router.post(
    "/competitions/{slug}/score-again", response={204: None}, summary="Analyse every stored game again"
)
def score_again(request: HttpRequest, slug: str) -> Status[None]:
    organising.score_again(find_event(request, slug), caller(request), timezone.now())
    return Status(204, None)
