from datetime import datetime
from typing import Any

from django.http import Http404, HttpRequest
from django.utils import timezone
from ninja import Field, Router, Schema, Status

from tiltyard.league.api.auth import caller
from tiltyard.league.api.paging import Id
from tiltyard.league.events import similar
from tiltyard.league.events.models import Comparison
from tiltyard.league.events.pages.common import find_event

router = Router(tags=["Organising and judging a competition"])


class SubmissionOut(Schema):
    id: int = Field(description="The version's")
    name: str = Field(alias="entry.name")
    number: int


class SimilarPairOut(Schema):
    first: SubmissionOut
    second: SubmissionOut
    share: float = Field(description="Of the smaller one's own source")


class ComparisonOut(Schema):
    finished_at: datetime | None
    compared: int
    fault: str
    pairs: list[SimilarPairOut]

    @staticmethod
    def resolve_pairs(comparison: Comparison) -> list[similar.Pair]:
        return similar.pairs_of(comparison)


class ExtractOut(Schema):
    file: str
    first_line: int
    text: str


class PassageOut(Schema):
    tokens: int
    first: ExtractOut
    second: ExtractOut


@router.post("/competitions/{slug}/similar", response={202: ComparisonOut}, summary="Look for similar source")
def compare(request: HttpRequest, slug: str) -> Status[Comparison]:
    return Status(202, similar.request(find_event(request, slug), caller(request)))


@router.get("/competitions/{slug}/similar", response=ComparisonOut, summary="The most similar pairs")
def comparison(request: HttpRequest, slug: str) -> Comparison:
    if (found := similar.latest(find_event(request, slug), caller(request))) is None:
        raise Http404
    return found


@router.get(
    "/competitions/{slug}/similar/{int:first}/{int:second}",
    response=list[PassageOut],
    summary="What two versions share",
)
def passages(request: HttpRequest, slug: str, first: Id, second: Id) -> list[Any]:
    return similar.read(find_event(request, slug), caller(request), first, second, timezone.now())[1]
