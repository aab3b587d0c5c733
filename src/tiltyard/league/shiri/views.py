from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from tiltyard.faults import RefusedError
from tiltyard.games import GAMES
from tiltyard.league.accounts.models import User
from tiltyard.league.design.refreshing import is_refresh
from tiltyard.league.entries.entering import find_league_entry
from tiltyard.league.lobby.choices import pace_warning
from tiltyard.league.play.warming import warm_for
from tiltyard.league.shiri.forms import StartForm
from tiltyard.league.shiri.jobs import prepare_shiri
from tiltyard.league.shiri.starting import Terms, champion_of, game_in_progress, start_game
from tiltyard.players.house.levels import LEVELS


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def start(request: HttpRequest) -> HttpResponse:
    """A GET takes the form's fields too, so the advice under the form can follow what is chosen."""
    user = cast(User, request.user)
    is_post = request.method == "POST"
    form = StartForm(request.POST if is_post else _usual_choices(user) | request.GET.dict())
    advice: dict[str, Any] = {}
    if form.is_valid():
        try:
            if is_post:
                return redirect(start_game(user, form.terms()))
            advice = _advice(user, form.terms())
            _ask_to_prepare()
        except RefusedError as refusal:
            advice = {"refusal": str(refusal)}
    if not is_refresh(request):
        warm_for(user)
    context = {"form": form, "in_progress": game_in_progress(user)} | advice
    if form.is_valid() and (level := LEVELS.get(form.terms().kind)):
        context |= {"simulations": level.simulations, "rating": level.ratings[form.terms().game_type]}
    return render(request, "shiri/start.html", context, status=400 if is_post else 200)


def _usual_choices(user: User) -> dict[str, Any]:
    usual = {name: field.initial for name, field in StartForm.base_fields.items()}
    entered = (name for name in GAMES if (entry := find_league_entry(user, name)) and entry.versions.exists())
    return usual | {"game_type": next(entered, usual["game_type"])}


def _advice(user: User, terms: Terms) -> dict[str, Any]:
    return {
        "champion": champion_of(user, terms.game_type),
        "warning": pace_warning(terms.minutes, terms.increment_s, terms.thinking_s),
    }


def _ask_to_prepare() -> None:
    """Cheap enough for every page view."""
    if cache.add("prepare-shiri", True, timeout=600):
        prepare_shiri.enqueue()
