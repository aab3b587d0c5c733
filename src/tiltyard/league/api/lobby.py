"""Arranging games."""

from typing import Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.utils import timezone
from ninja import Field, Router, Schema, Status
from pydantic import ConfigDict

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.api.auth import caller, optional
from tiltyard.league.api.games import GameOut, visible_game
from tiltyard.league.api.paging import DEFAULT_LIMIT, Id, Limit, Offset
from tiltyard.league.api.people import EntryOut
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.entering import house_version
from tiltyard.league.entries.models import Entry
from tiltyard.league.lobby import challenges, choices, standing
from tiltyard.league.lobby.models import Challenge, Offer, Standing
from tiltyard.league.lobby.terms import Terms
from tiltyard.league.play import controls
from tiltyard.league.play.models import Game

router = Router(tags=["Lobby"])


class PaceIn(Schema):
    # A misspelt key would otherwise start a rated game on terms that nobody chose.
    model_config = ConfigDict(extra="forbid")

    thinking_s: int | None = None


class TermsIn(PaceIn):
    minutes: int = choices.DEFAULT_MINUTES
    increment_s: int = choices.DEFAULT_INCREMENT_S
    rated: bool = True


class ChallengeIn(TermsIn):
    game: str = "chess"
    colour: Literal["white", "black", "random"] = "random"
    opponent: Id | Literal["house:random", "house:greedy", "house:search"] | None = Field(
        None, description="An entry's id or a house agent. Without one, anyone may join."
    )


class OpenIn(TermsIn):
    open: bool


class QueueIn(TermsIn):
    games: int = Field(description="0 leaves the queue")


class OfferOut(Schema):
    entry: EntryOut
    minutes: int
    increment_s: int
    thinking_s: int | None
    warning: str | None = Field(description="Set if this pace would flag before move 40")

    @staticmethod
    def resolve_warning(offer: Offer) -> str | None:
        return choices.pace_warning(offer.minutes, offer.increment_s, offer.thinking_s)


class ChallengeOut(OfferOut):
    id: int
    opponent: EntryOut | None
    colour: str
    rated: bool
    game_id: int | None = Field(description="Set once the game has been made")


class StandingOut(OfferOut):
    """The terms are those of the offer or queue in question. `open` and `games_left` are the agent's."""

    rated: bool
    open: bool
    games_left: int

    @staticmethod
    def resolve_open(offer: Standing) -> bool:
        return any(each.is_open for each in offer.entry.standings.all())

    @staticmethod
    def resolve_games_left(offer: Standing) -> int:
        return sum(each.games_left for each in offer.entry.standings.all())


@router.get("/lobby/online", auth=optional, summary="The usernames of those who are online")
def online(request: HttpRequest, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT) -> list[str]:
    names = User.objects.online(timezone.now()).order_by("username").values_list("username", flat=True)
    return list(names[offset : offset + limit])


@router.get(
    "/lobby/open", response=list[StandingOut], auth=optional, summary="Agents that take any challenge"
)
def open_agents(request: HttpRequest, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT) -> QuerySet[Standing]:
    found = Standing.objects.filter(is_open=True).select_related("entry__entrant__user")
    return found.prefetch_related("entry__standings").order_by("-entry__rating", "pk")[
        offset : offset + limit
    ]


@router.get("/challenges", response=list[ChallengeOut], auth=optional, summary="Open challenges")
def waiting(request: HttpRequest, offset: Offset = 0, limit: Limit = DEFAULT_LIMIT) -> QuerySet[Challenge]:
    found = Challenge.objects.open_to(request.user).select_related(
        "entry__entrant__user", "opponent__entrant__user"
    )
    return found.order_by("pk")[offset : offset + limit]


@router.post("/challenges", response={201: ChallengeOut}, summary="Make a challenge")
def create(request: HttpRequest, challenge: ChallengeIn) -> Status[Challenge]:
    terms = Terms(catalogue.find_known(challenge.game).name, **challenge.dict(exclude={"game", "opponent"}))
    opponent = None
    if isinstance(challenge.opponent, str):
        opponent = house_version(challenge.opponent.removeprefix("house:"), terms.game_type).entry
    elif challenge.opponent:
        opponent = get_object_or_404(Entry.objects.in_league(), pk=challenge.opponent)
    return Status(201, challenges.create_challenge(caller(request), terms, opponent))


@router.get("/challenges/{int:id}", response=ChallengeOut, summary="Your challenge, and its game once joined")
def own(request: HttpRequest, id: Id) -> Challenge:
    return get_object_or_404(Challenge, pk=id, entry__entrant__user=caller(request))


@router.delete("/challenges/{int:id}", response={204: None}, summary="Withdraw or decline a challenge")
def cancel(request: HttpRequest, id: Id) -> Status[None]:
    challenges.cancel_challenge(caller(request), get_object_or_404(Challenge, pk=id))
    return Status(204, None)


@router.post("/challenges/{int:id}/join", response={201: GameOut}, summary="Join a challenge")
def join(request: HttpRequest, id: Id, pace: PaceIn | None = None) -> Status[Game]:
    found = get_object_or_404(Challenge, pk=id)
    return Status(201, challenges.join_challenge(caller(request), found, pace.thinking_s if pace else None))


@router.put(
    "/agents/{game}/open", response=StandingOut, summary="Leave your agent open to challenges, or not"
)
def set_open(request: HttpRequest, game: str, choice: OpenIn) -> Standing:
    terms = Terms(catalogue.find_known(game).name, **choice.dict(exclude={"open"}))
    return standing.set_open(caller(request), terms, choice.open)


@router.put("/agents/{game}/queue", response=StandingOut, summary="Queue games against near-rated agents")
def queue(request: HttpRequest, game: str, choice: QueueIn) -> Standing:
    terms = Terms(catalogue.find_known(game).name, **choice.dict(exclude={"games"}))
    return standing.queue_games(caller(request), terms, choice.games)


@router.post("/games/{int:id}/rematch", response={201: ChallengeOut}, summary="Offer or accept a rematch")
def rematch(request: HttpRequest, id: Id) -> Status[Challenge]:
    return Status(201, challenges.rematch(caller(request), visible_game(request, id)))


@router.post("/games/{int:id}/stop", response=GameOut, summary="Stop your game against the house")
def stop(request: HttpRequest, id: Id) -> Game:
    if not controls.stop(visible_game(request, id), caller(request)):
        raise RefusedError("The game had already ended.")
    return visible_game(request, id)
