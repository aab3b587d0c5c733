"""A person's public pages."""

from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from tiltyard.league.accounts.models import User
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.entries.models import Entrant, Entry
from tiltyard.league.watch import parameters, queries
from tiltyard.league.watch.lists import GAMES_PER_PAGE
from tiltyard.reports.graphs import rating_graph

OPPONENTS_PER_PAGE = 50


def find_person(username: str) -> User:
    if "\0" in username:
        raise Http404
    people = User.objects.filter(is_active=True).select_related("entrant")
    return people.filter(username=username).first() or get_object_or_404(people, username__iexact=username)


def profile_context(request: HttpRequest, username: str) -> dict[str, Any]:
    """What watch/profile_base.html needs. `entry` is the league entry for ?game=, or the most played."""
    person = find_person(username)
    entrant: Entrant | None = getattr(person, "entrant", None)
    entries = list(Entry.objects.in_league().filter(entrant__user=person).select_related("entrant"))
    entries.sort(key=lambda entry: list(catalogue.known()).index(entry.game_type))
    asked = request.GET.get("game")
    entry = max(entries, key=lambda entry: (entry.game_type == asked, entry.rated_games), default=None)
    return {
        "person": person,
        "entrant": entrant,
        "entries": entries,
        "entry": entry,
        "own": person == request.user,
    }


def entry_ids(person: User) -> list[int]:
    return list(Entry.objects.filter(entrant__user=person).values_list("pk", flat=True))


@require_safe
def overview(request: HttpRequest, username: str) -> HttpResponse:
    context = profile_context(request, username)
    if entry := context["entry"]:
        context |= {
            "rank": queries.ranked(entry.game_type, [entry])[0][0] if entry.listed else None,
            "graph": rating_graph(queries.rating_history(entry)),
            "live": queries.live_games(request.user, 5, [entry.pk]),
            "recent": queries.past_games(queries.GameFilter(entries=[entry.pk]), None, 8).games,
        }
    return render(request, "watch/profile.html", context)


@require_safe
def history(request: HttpRequest, username: str) -> HttpResponse:
    context = profile_context(request, username)
    wanted = queries.GameFilter(
        parameters.choice(request, "game", catalogue.known()), entries=entry_ids(context["person"])
    )
    page = queries.past_games(wanted, parameters.number(request, "before"), GAMES_PER_PAGE)
    return render(
        request,
        "watch/history.html",
        context | {"page": page, "wanted": wanted, "game_types": catalogue.known().values()},
    )


@require_safe
def opponents(request: HttpRequest, username: str) -> HttpResponse:
    context = profile_context(request, username)
    start = parameters.number(request, "start") or 0
    entry = context["entry"]
    scores = queries.scores_by_opponent(entry, start, OPPONENTS_PER_PAGE + 1) if entry else []
    more = start + OPPONENTS_PER_PAGE if len(scores) > OPPONENTS_PER_PAGE else None
    return render(
        request, "watch/opponents.html", context | {"scores": scores[:OPPONENTS_PER_PAGE], "more": more}
    )
