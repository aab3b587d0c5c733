"""One game, live or over."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from tiltyard.games import Colour, Result
from tiltyard.league.play.events import now_ms
from tiltyard.league.play.models import Game
from tiltyard.league.play.records import GameView, view_of
from tiltyard.league.play.warming import warm_for
from tiltyard.league.play.watching import catch_up
from tiltyard.league.reviews.reviewing import add_review
from tiltyard.league.watch import parameters, wording
from tiltyard.reports.graphs import time_graph
from tiltyard.reports.replay import Replay, replay_from, viewer

STAGES = {
    "waiting": "Waiting for a free core. No clock runs until the game starts.",
    "loading": "The agents are starting, off the clock.",
    "paused": "The next move waits for a free core. No clock runs.",
}


@require_safe
@never_cache
def game(request: HttpRequest, pk: int) -> HttpResponse:
    games = Game.objects.visible_to(request.user).with_seats().select_related("competition")
    found = get_object_or_404(games, pk=pk)
    catch_up([found])
    view = view_of(found, request.user)
    replay = _replay(found, view)
    playing = {seat.colour for seat in found.seats.all() if seat.entry.entrant.user == request.user}
    if request.user.is_authenticated:
        warm_for(request.user)
    graphs = [time_graph([move.ms for move in view.moves], replay.movers)] if found.is_over else []
    graphs = add_review(found, replay) + graphs
    context = {
        "game": found,
        "seats": [found.white, found.black],
        "viewer": viewer(
            replay,
            graphs=graphs,
            ply=parameters.number(request, "ply"),
            flipped=playing == {Colour.BLACK} or view.own == {Colour.BLACK},
        ),
        "substituted": sum(move.substituted for move in view.moves),
        "forfeit": wording.why_not_substituted(found),
        "outputs": {replay.facts.label(colour): text for colour, text in view.outputs.items() if text},
        "withheld": view.withheld,
        "live": None if found.is_over else _live(found, view),
    }
    return render(request, "watch/game.html", context)


def _replay(game: Game, view: GameView) -> Replay:
    plugin = game.played.facts if game.game_key else None
    replay = replay_from(game.game_type, view.start_fen, plugin, view.start, view.moves)
    replay.white, replay.black = (
        render_to_string("watch/seat.html", {"seat": game.seat(colour)}) for colour in Colour
    )
    replay.result = Result(game.result) if game.is_over else None
    replay.reason = game.reason if game.is_over else _stage_text(game, view)
    for colour in Colour:
        if clock := game.seat(colour).rules.rule_set.clock:
            replay.start_clocks_ms[colour] = round(clock.base_s * 1000)
    replay.add_failures(view.failures)
    return replay


def _stage_text(game: Game, view: GameView) -> str:
    if view.stage == "waiting":
        latest = game.events.filter(attempt=game.attempt, number=view.last_event, kind="waiting").first()
        if latest and "reason" in latest.data:
            return str(latest.data["reason"])
    return STAGES.get(view.stage, "")


def _live(game: Game, view: GameView) -> dict[str, object]:
    """What live.js needs to carry on from where this page was drawn."""
    return {
        "stream": reverse("play:stream", args=[game.pk]),
        "last_event": view.last_event,
        "at_ms": view.at_ms,
        "now_ms": now_ms(),
        "stages": STAGES,
    }
