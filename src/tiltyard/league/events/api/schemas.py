from datetime import datetime
from typing import Annotated, Any

from ninja import Field, Schema
from pydantic import StringConstraints

from tiltyard.competitions.places import Place
from tiltyard.league.events.kits import offered
from tiltyard.league.events.models import Event, Flag
from tiltyard.league.events.placings import Placing

Text = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000, pattern=r"^[^\x00]*$")
]
Word = Annotated[str, StringConstraints(max_length=200, pattern=r"^[^\x00]*$")]
Number = Annotated[int, Field(ge=1, le=1_000_000)]


class CompetitionOut(Schema):
    slug: str
    name: str = Field(alias="plan.name")
    game: str = Field(alias="plan.game")
    visibility: str = Field(alias="plan.visibility")
    mode: str = Field(alias="plan.entry.mode")
    start: datetime = Field(alias="plan.start")
    phase: str = Field(description="upcoming, running, provisional, confirmed or cancelled")
    paused: bool
    rules_version: int


class CompetitionDetailOut(CompetitionOut):
    waiting_for: str
    waiting_until: datetime | None
    needs_password: bool
    stages_begun: int
    kits: list[str] = Field(description="The languages that have a starter kit")
    rule_set: dict[str, Any]
    file: dict[str, Any] = Field(alias="values", description="The competition file, with every key filled in")
    file_digest: str = Field(description="Give this as an amendment's `base`")

    @staticmethod
    def resolve_needs_password(event: Event) -> bool:
        return bool(event.password_hash)

    @staticmethod
    def resolve_kits(event: Event) -> list[str]:
        return list(offered(event.plan))

    @staticmethod
    def resolve_stages_begun(event: Event) -> int:
        return event.stages.count()

    @staticmethod
    def resolve_rule_set(event: Event) -> Any:
        return event.values["rules"]


class EntrantOut(Schema):
    id: int = Field(alias="registration.id")
    name: str = Field(alias="registration.entrant.name")
    members: list[str]
    status: str = Field(alias="registration.status")
    place: Place
    reason: str = Field(alias="registration.reason")
    version: int | None = Field(
        None,
        alias="registration.version.number",
        description="The number of the version that a new round takes",
    )
    playing: int | None = Field(description="The number of the version that is paired for games still open")
    commit: str = Field(alias="registration.commit")

    @staticmethod
    def resolve_members(placing: Placing) -> list[str]:
        return [each.user.username for each in placing.registration.memberships.all()]


class FlagOut(Schema):
    id: int
    game: int | None = Field(alias="game_id", description="None for a game of an evaluation")
    model: int | None = Field(description="The id of the language model that was flagged, if it is one")
    evaluation_game: int | None = Field(description="The game's number in that model's evaluation")
    entrant: int = Field(alias="registration_id")
    version: int = Field(alias="version.number")
    reason: str
    verdict: str
    finding: str
    created_at: datetime

    @staticmethod
    def resolve_model(flag: Flag) -> int | None:
        return flag.version_id if flag.version.page_elsewhere else None
