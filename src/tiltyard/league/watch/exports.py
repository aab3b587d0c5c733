"""Downloads of games: as records, or for Chess and Breakthrough as PGN."""

import threading
from collections.abc import AsyncIterator, Callable, Mapping
from dataclasses import replace

from asgiref.sync import sync_to_async
from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from tiltyard.games import Result, Termination
from tiltyard.league.accounts.limits import spend_for_request
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.play.models import Game
from tiltyard.league.play.records import record_from_events, record_of
from tiltyard.league.play.watching import catch_up
from tiltyard.league.watch import parameters, queries
from tiltyard.league.watch.profiles import entry_ids, find_person
from tiltyard.records.pgn.writing import to_pgn

MOST_GAMES = 10_000
EXPORTS_PER_HOUR = 20
_BATCH = 20
_TYPES = {"pgn": "application/x-chess-pgn; charset=utf-8", "jsonl": "application/jsonl; charset=utf-8"}
# Writing PGN replays every move. Exports take turns, so that many at once slow the pages no more than one.
_turn = threading.Lock()


@require_safe
def game(request: HttpRequest, pk: int, extension: str = "pgn") -> HttpResponse:
    found = get_object_or_404(Game.objects.visible_to(request.user).with_seats(), pk=pk)
    if extension == "pgn" and found.game_key:
        return HttpResponse(_no_pgn(found.played.title), "text/plain; charset=utf-8", status=404)
    if extension == "jsonl" and not found.is_over:
        raise Http404
    catch_up([found])
    text = pgn_of(found, _origin(request)) if extension == "pgn" else _line_of(found)
    return HttpResponse(text, _TYPES[extension], headers=_attachment(f"game-{pk}.{extension}"))


@require_safe
def games(request: HttpRequest, extension: str = "pgn") -> HttpResponseBase:
    before = parameters.number(request, "before")
    return export(request, parameters.game_filter(request), before, "games", extension)


@require_safe
def history(request: HttpRequest, username: str, extension: str = "pgn") -> HttpResponseBase:
    person = find_person(username)
    wanted = queries.GameFilter(
        parameters.choice(request, "game", catalogue.known()), entries=entry_ids(person)
    )
    return export(request, wanted, parameters.number(request, "before"), person.username, extension)


def export(
    request: HttpRequest, wanted: queries.GameFilter, before: int | None, name: str, extension: str = "pgn"
) -> HttpResponseBase:
    """The newest MOST_GAMES. If there are more, a Link header says where the rest begin."""
    if extension == "pgn" and not wanted.has_pgn:
        title = catalogue.find_known(wanted.game_type).title
        return HttpResponse(_no_pgn(title), "text/plain; charset=utf-8", status=404)
    ids = queries.past_game_ids(replace(wanted, without_plugins=extension == "pgn"), before, MOST_GAMES + 1)
    response = respond(request, ids[:MOST_GAMES], name, extension)
    if len(ids) > MOST_GAMES:
        query = request.GET.copy()
        query["before"] = str(ids[MOST_GAMES - 1])
        response["Link"] = f'<{request.path}?{query.urlencode()}>; rel="next"'
    return response


def respond(
    request: HttpRequest,
    ids: list[int],
    name: str,
    extension: str,
    write: Callable[[list[int], str], str] | None = None,
) -> StreamingHttpResponse:
    """These games, in this order, as NAME.EXTENSION. The caller has made sure that they may be seen.

    With `write`, the ids are of whatever that turns into text, given a few of them and the site's address.
    """
    spend_for_request(request, "exports", EXPORTS_PER_HOUR, 3600)
    origin = _origin(request)

    def in_turn(batch: list[int]) -> str:
        with _turn:
            return (write or (_write_games if extension == "pgn" else _write_records))(batch, origin)

    async def stream() -> AsyncIterator[str]:
        for start in range(0, len(ids), _BATCH):
            yield await sync_to_async(in_turn)(ids[start : start + _BATCH])

    return StreamingHttpResponse(
        stream(), content_type=_TYPES[extension], headers=_attachment(f"{name}.{extension}")
    )


def load_games(ids: list[int]) -> dict[int, Game]:
    return Game.objects.with_seats().prefetch_related("attempts", "competition").in_bulk(ids)


def _write_games(ids: list[int], origin: str) -> str:
    found = load_games(ids)
    return "".join(pgn_of(found[pk], origin) for pk in ids if pk in found)


def _write_records(ids: list[int], origin: str) -> str:
    found = load_games(ids)
    return "".join(_line_of(found[pk]) for pk in ids if pk in found)


def _line_of(game: Game) -> str:
    return record_of(game).model_dump_json() + "\n"


def _no_pgn(title: str) -> str:
    return f"PGN is only for Chess and Breakthrough, and this game is {title}. Ask for .jsonl instead."


def pgn_of(game: Game, origin: str, more: Mapping[str, str] | None = None) -> str:
    event = game.tags.get("event") or f"{settings.SITE.site_name}: {game.competition.name}"
    headers = {"Event": event, "Site": origin + game.get_absolute_url(), "Round": game.tags.get("round", "-")}
    for colour, number in game.seats.exclude(version__source="house").values_list(
        "colour", "version__number"
    ):
        headers[f"{colour.capitalize()}Version"] = str(number)
    if game.status == Game.Status.FINISHED and game.termination == Termination.STOPPED:
        headers["Termination"] = "adjudication"
    for seat in game.seats.all():
        if seat.rating_change is not None:
            side = seat.colour.capitalize()
            headers |= {f"{side}Elo": str(seat.rating_before), f"{side}RatingDiff": f"{seat.rating_change:+}"}
    if game.is_over:
        return to_pgn(record_of(game), {**headers, **(more or {})})
    so_far = record_from_events(game, Result.NONE, Termination.STOPPED, "The game is still being played.")
    return to_pgn(so_far, headers | {"Ending": "unfinished"})


def _origin(request: HttpRequest) -> str:
    return settings.SITE.public_url or f"{request.scheme}://{request.get_host()}"


def _attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": str(content_disposition_header(True, name))}
