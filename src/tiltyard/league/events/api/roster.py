from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Router, Schema

from tiltyard.league.accounts.models import verifies_addresses
from tiltyard.league.api.auth import caller
from tiltyard.league.events import roster
from tiltyard.league.events.pages.common import find_own_event

router = Router(tags=["Organising and judging a competition"])


class RosterIn(Schema):
    text: str = Field(description="Columns headed email, name and ID, parted by commas, semicolons or tabs")


class RowOut(Schema):
    email: str = Field(alias="row.email")
    name: str = Field(alias="row.name")
    id: str = Field(alias="row.roster_id")
    username: str | None = Field(None, alias="user.username", description="Of the account that claims it")
    verified: bool = Field(alias="is_verified")
    joined: bool = Field(alias="has_joined")


class RosterOut(Schema):
    rows: list[RowOut]
    warning: str | None = Field(description="If the site cannot verify addresses")


@router.get("/competitions/{slug}/roster", response=RosterOut, summary="The roster, and who claims each row")
def read(request: HttpRequest, slug: str) -> dict[str, Any]:
    rows = roster.claims(find_own_event(request, slug))
    return {"rows": rows, "warning": None if verifies_addresses() else roster.UNVERIFIED}


@router.put(
    "/competitions/{slug}/roster", response=RosterOut, summary="Replace the roster, wholly or not at all"
)
def replace(request: HttpRequest, slug: str, body: RosterIn) -> dict[str, Any]:
    roster.replace(find_own_event(request, slug), caller(request), body.text, timezone.now())
    return read(request, slug)
