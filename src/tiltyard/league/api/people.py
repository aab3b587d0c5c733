"""Users, their ratings, and the leaderboard."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Router, Schema

from tiltyard.faults import InputError
from tiltyard.league.accounts.models import User
from tiltyard.league.api.auth import caller, optional, required
from tiltyard.league.api.paging import DEFAULT_LIMIT, Id, Limit, Offset
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.models import Entry, site_rules
from tiltyard.league.entries.titles import TITLES
from tiltyard.league.watch import queries
from tiltyard.league.watch.parameters import as_search
from tiltyard.league.watch.profiles import find_person

router = Router(tags=["Ratings"], auth=optional)


class EntryOut(Schema):
    id: int
    name: str
    username: str | None
    game: str = Field(alias="game_type")
    rating: int
    peak_rating: int
    title: str
    wins: int
    draws: int
    losses: int

    @staticmethod
    def resolve_username(entry: Entry) -> str | None:
        return entry.entrant.user.username if entry.entrant.user else None


class UserOut(Schema):
    username: str
    agent_name: str
    country: str
    is_guest: bool
    is_organiser: bool
    joined_at: datetime = Field(alias="date_joined")
    entries: list[EntryOut]

    @staticmethod
    def resolve_entries(user: User) -> list[Entry]:
        return list(Entry.objects.in_league().filter(entrant__user=user).select_related("entrant__user"))


class PlaceOut(Schema):
    rank: int
    entry: EntryOut


class LeaderboardOut(Schema):
    count: int
    places: list[PlaceOut]


class RatingOut(Schema):
    at: datetime
    rating: int


class ScoreOut(Schema):
    opponent: EntryOut
    wins: int
    draws: int
    losses: int


class MeOut(UserOut):
    upload_mb: int = Field(description="The largest zip that this site takes")

    @staticmethod
    def resolve_upload_mb(user: User) -> int:
        return int(settings.SITE.limits.upload_mb)


@router.get("/me", response=MeOut, auth=required, summary="The token's user")
def me(request: HttpRequest) -> User:
    return caller(request)


@router.get("/users/{username}", response=UserOut, summary="A user and their league entries")
def user(request: HttpRequest, username: str) -> User:
    return find_person(username)


@router.get("/leaderboard/{game}", response=LeaderboardOut, summary="The leaderboard of a game")
def leaderboard(
    request: HttpRequest,
    game: str,
    q: str = "",
    title: str = "",
    offset: Offset = 0,
    limit: Limit = DEFAULT_LIMIT,
) -> dict[str, Any]:
    titles = {known.name: known for known in TITLES}
    if title and title not in titles:
        raise InputError(f"There is no such title. Choose from: {', '.join(titles)}.")
    game_type = catalogue.find_known(game).name
    entries = queries.leaderboard(game_type, as_search(q), titles.get(title))
    places = queries.ranked(game_type, entries[offset : offset + limit])
    return {"count": entries.count(), "places": [{"rank": rank, "entry": entry} for rank, entry in places]}


@router.get("/entries/{id}/ratings", response=list[RatingOut], summary="An entry's rating over time")
def ratings(request: HttpRequest, id: Id) -> list[dict[str, Any]]:
    history = queries.rating_history(get_object_or_404(Entry.objects.in_league(), pk=id))
    return [{"at": at, "rating": rating} for at, rating in history]


@router.get(
    "/entries/{id}/opponents", response=list[ScoreOut], summary="An entry's score against each opponent"
)
def opponents(
    request: HttpRequest, id: Id, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT
) -> list[queries.Score]:
    return queries.scores_by_opponent(get_object_or_404(Entry.objects.in_league(), pk=id), offset, limit)


@router.get("/rules", summary="The league's rule set")
def rules(request: HttpRequest) -> dict[str, Any]:
    return site_rules(settings.SITE.league_rules).model_dump(mode="json")
