"""Reading a query string. A value that makes no sense counts as not given, as a stale link's would."""

from collections.abc import Iterable

from django.http import HttpRequest

from tiltyard.files import printable
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.play.models import Game
from tiltyard.league.watch.queries import GameFilter

_MOST_DIGITS = 15
_LONGEST_SEARCH = 100


def as_number(text: str) -> int | None:
    return int(text) if text.isascii() and text.isdecimal() and len(text) <= _MOST_DIGITS else None


def as_search(text: str) -> str:
    return printable(text[:_LONGEST_SEARCH]).strip()


def number(request: HttpRequest, name: str) -> int | None:
    return as_number(request.GET.get(name, ""))


def choice(request: HttpRequest, name: str, allowed: Iterable[str]) -> str:
    value = request.GET.get(name, "")
    return value if value in allowed else ""


def game_filter(request: HttpRequest) -> GameFilter:
    entry = number(request, "entry")
    return GameFilter(
        game_type=choice(request, "game", catalogue.known()),
        kind=choice(request, "kind", Game.Kind.values),
        entries=[entry] if entry else None,
        opponent=number(request, "opponent"),
        viewer=request.user,
    )
