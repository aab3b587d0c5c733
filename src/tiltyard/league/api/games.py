"""Games, running and past."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from tiltyard.games import Colour
from tiltyard.games import Game as PlayedGame
from tiltyard.games.picture import Shown
from tiltyard.league.api.auth import optional
from tiltyard.league.api.paging import DEFAULT_LIMIT, Id, Limit
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.models import Viewer
from tiltyard.league.play.models import Game
from tiltyard.league.play.records import view_of
from tiltyard.league.play.watching import catch_up
from tiltyard.league.watch import exports, queries
from tiltyard.league.watch.profiles import entry_ids, find_person
from tiltyard.records.game import Failure, MoveRecord

router = Router(tags=["Games"], auth=optional)


class SeatOut(Schema):
    entry: int = Field(alias="entry_id")
    name: str
    thinking_s: float | None
    rating_before: int
    rating_after: int | None


class GameOut(Schema):
    id: int
    game: str = Field(alias="game_type")
    kind: str
    rated: bool
    clock: str | None
    white: SeatOut
    black: SeatOut
    status: str
    result: str
    termination: str
    reason: str
    plies: int
    created_at: datetime
    finished_at: datetime | None

    @staticmethod
    def resolve_clock(game: Game) -> str | None:
        clock = game.rules.rule_set.clock
        return str(clock) if clock else None


class GamePageOut(Schema):
    games: list[GameOut]
    older: int | None = Field(description="Give this as `before` for the next page")


class MovesOut(Schema):
    start_fen: str
    start: Shown | None = Field(description="The first position, in a game that comes from a file")
    withheld: bool = Field(description="Whether all that could reveal its deal is left out, for now")
    moves: list[MoveRecord]
    failures: list[Failure]
    outputs: dict[Colour, str] = Field(description="All that your own agent printed")
    last_event: int = Field(description="Give this to the game's stream as `after`")


class GameTypeOut(Schema):
    name: str
    title: str
    rules: str = Field(description="In Markdown")
    seats: list[str] = Field(alias="facts.seats")
    hidden: bool = Field(alias="facts.hidden")
    chance: bool = Field(alias="facts.chance")
    sha256: str = Field(alias="facts.sha256", description="Of its file. Empty for Chess and Breakthrough")


class Wanted(Schema):
    game: str = ""
    kind: Literal["", "lobby", "house", "tournament", "evaluation"] = ""
    user: str = Field("", description="A username")
    entry: Id | None = None
    opponent: Id | None = Field(None, description="An entry; needs `user` or `entry`")
    before: Id | None = None

    def as_filter(self, viewer: Viewer) -> queries.GameFilter:
        entries = [self.entry] if self.entry else entry_ids(find_person(self.user)) if self.user else None
        return queries.GameFilter(
            self.game and catalogue.find_known(self.game).name,
            self.kind,
            entries,
            self.opponent,
            viewer=viewer,
        )


@router.get("/games", response=GamePageOut, summary="Games that are over, newest first")
def past(request: HttpRequest, wanted: Query[Wanted], limit: Limit = DEFAULT_LIMIT) -> queries.GamePage:
    return queries.past_games(wanted.as_filter(request.user), wanted.before, limit)


@router.get("/games.pgn", summary="The same games, as PGN")
def export(request: HttpRequest, wanted: Query[Wanted]) -> HttpResponseBase:
    return exports.export(request, wanted.as_filter(request.user), wanted.before, "games")


@router.get("/games.jsonl", summary="The same games, as records")
def records(request: HttpRequest, wanted: Query[Wanted]) -> HttpResponseBase:
    return exports.export(request, wanted.as_filter(request.user), wanted.before, "games", "jsonl")


@router.get("/game-types", response=list[GameTypeOut], summary="The games that the site offers")
def game_types(request: HttpRequest) -> list[PlayedGame]:
    return list(catalogue.offered().values())


@router.get("/games/live", response=list[GameOut], summary="Games that are running or waiting")
def live(request: HttpRequest, limit: Limit = DEFAULT_LIMIT) -> list[Game]:
    games = queries.live_games(request.user, limit)
    catch_up(games)
    return games


@router.get("/games/{int:id}", response=GameOut, summary="One game")
def game(request: HttpRequest, id: Id) -> Game:
    return visible_game(request, id)


@router.get(
    "/games/{int:id}/moves", response=MovesOut, summary="Its moves so far, with your own agent's output"
)
def moves(request: HttpRequest, id: Id) -> Any:
    return view_of(visible_game(request, id), request.user)


@router.get("/games/{int:id}/pgn", summary="Its PGN")
def pgn(request: HttpRequest, id: Id) -> HttpResponse:
    return exports.game(request, id)


def visible_game(request: HttpRequest, pk: int) -> Game:
    found = get_object_or_404(Game.objects.visible_to(request.user).with_seats(), pk=pk)
    catch_up([found])
    return found
