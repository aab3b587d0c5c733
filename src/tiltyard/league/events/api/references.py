from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, File, Router, Schema, Status, UploadedFile

from tiltyard.league.api.agents import VersionOut
from tiltyard.league.api.auth import caller
from tiltyard.league.entries.models import Version
from tiltyard.league.events import references
from tiltyard.league.events.api.schemas import Word
from tiltyard.league.events.pages.common import find_own_event

router = Router(tags=["Organising and judging a competition"])


class ReferenceOut(Schema):
    name: str
    version: int | None = Field(description="The number of the one that plays")
    newest: VersionOut | None


@router.get("/competitions/{slug}/references", response=list[ReferenceOut], summary="Its reference agents")
def list_references(request: HttpRequest, slug: str) -> list[dict[str, Any]]:
    event = find_own_event(request, slug)
    playing = {name: version.number for name, version in references.ready(event).items()}
    return [
        {
            "name": entry.name,
            "version": playing.get(entry.name),
            "newest": entry.versions.order_by("number").last(),
        }
        for entry in references.entries_of(event)
    ]


@router.post(
    "/competitions/{slug}/references/{name}/upload",
    response={202: VersionOut},
    summary="Upload a reference agent",
)
def upload_reference(
    request: HttpRequest, slug: str, name: Word, file: File[UploadedFile]
) -> Status[Version]:
    return Status(
        202, references.upload(find_own_event(request, slug), caller(request), name, file, timezone.now())
    )


@router.delete(
    "/competitions/{slug}/references/{name}", response={204: None}, summary="Remove a reference agent"
)
def remove_reference(request: HttpRequest, slug: str, name: Word) -> Status[None]:
    references.remove(find_own_event(request, slug), caller(request), name, timezone.now())
    return Status(204, None)
