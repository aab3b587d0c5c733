"""A game's own rules, and its file."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_safe

from tiltyard.games import Game
from tiltyard.league.catalogue import games
from tiltyard.league.catalogue.models import StoredGame
from tiltyard.league.community.markdown import to_html


@require_safe
def rules(request: HttpRequest, name: str) -> HttpResponse:
    game = _find(name)
    context = {
        "played": game,
        "rules": to_html(game.rules),
        "file_name": games.file_name(game),
        "option": games.option_for(game),
        "is_offered": game.name in games.offered(),
    }
    return render(request, "watch/about.html", context)


@require_safe
def file(request: HttpRequest, name: str) -> HttpResponse:
    game = _find(name)
    disposition = str(content_disposition_header(True, games.file_name(game) or "game.py"))
    return HttpResponse(
        game.file.source, "text/plain; charset=utf-8", headers={"Content-Disposition": disposition}
    )


def _find(name: str) -> Game:
    """A key gives the file that a competition or a past game was played with."""
    if game := games.known().get(name):
        return game
    if not StoredGame.objects.filter(key=name).exists():
        raise Http404
    return games.by_key(name)
