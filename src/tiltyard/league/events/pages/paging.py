"""A stage's long tables, a page at a time, with a way to one's own row."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest

from tiltyard.competitions.standings import Line
from tiltyard.competitions.state import Round
from tiltyard.league.watch import parameters

PER_PAGE = 100


def page_of_lines(request: HttpRequest, lines: Sequence[Line], mine: int | None) -> dict[str, Any]:
    """With ?q=, only those whose name holds it."""
    search = parameters.as_search(request.GET.get("q", ""))
    wanted = search.casefold()
    found = [line for line in lines if wanted in line.competitor.name.casefold()] if search else lines
    return {
        "page": Paginator(found, PER_PAGE).get_page(request.GET.get("page")),
        "search": search,
        "is_long": bool(search) or len(lines) > PER_PAGE,
        "my_page": _page_with([line.competitor.id == mine for line in lines]),
    }


def page_of_pairings(request: HttpRequest, shown: Round, mine: int | None) -> dict[str, Any]:
    is_mine = [mine is not None and mine in (each.first, each.second) for each in shown.pairings]
    return {
        "page": Paginator(shown.pairings, PER_PAGE).get_page(request.GET.get("page")),
        "my_page": _page_with(is_mine) if len(is_mine) > PER_PAGE else None,
    }


def _page_with(is_mine: list[bool]) -> int | None:
    return is_mine.index(True) // PER_PAGE + 1 if True in is_mine else None
