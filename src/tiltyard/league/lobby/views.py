from datetime import UTC, datetime
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.access import SignedIn, signed_in
from tiltyard.league.accounts.models import User
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.design import refreshing
from tiltyard.league.entries.entering import (
    find_league_entry,
    forfeit_warning,
    house_version,
    playable_version,
    sparring_kind,
)
from tiltyard.league.entries.models import Entry, Viewer
from tiltyard.league.lobby import challenges, choices, seating, standing
from tiltyard.league.lobby.forms import ClockForm, PaceForm, TermsForm
from tiltyard.league.lobby.models import Challenge, Standing
from tiltyard.league.lobby.overview import overview
from tiltyard.league.lobby.terms import Terms
from tiltyard.league.play.models import Game
from tiltyard.league.play.warming import warm_for


# Back must not bring an old stamp, which would send the player to the same game again.
@never_cache
def home(request: HttpRequest) -> HttpResponse:
    user, now = request.user, timezone.now()
    since = _moment(request.headers.get(refreshing.HEADER, ""), now)
    if game := _joined_since(user, since):
        return refreshing.send_on(game.get_absolute_url())
    problems = {name: _problem(user, name) for name in catalogue.offered()} if user.is_authenticated else {}
    playable = [name for name, problem in problems.items() if not problem]
    asked = request.GET.get("game")
    initial = {"game_type": asked if asked in playable else next(iter(playable), None)}
    form = TermsForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_bound:
        if not user.is_authenticated:
            return redirect_to_login(request.path)
        if form.is_valid():
            try:
                return _act(request, user, form)
            except RefusedError as error:
                form.add_error(None, str(error))
    if not refreshing.is_refresh(request):
        warm_for(user)
    context = {
        "form": form,
        "playable": playable,
        "problems": problems.values(),
        "refresh_stamp": str(since.timestamp()),
    }
    return render(request, "lobby/home.html", overview(user, now) | context)


def _moment(timestamp: str, otherwise: datetime) -> datetime:
    try:
        return datetime.fromtimestamp(float(timestamp), UTC)
    except (ValueError, OverflowError, OSError):
        return otherwise


def _joined_since(viewer: Viewer, since: datetime) -> Game | None:
    """A challenger who waits in the Lobby is taken to their game when someone joins."""
    if not viewer.is_authenticated:
        return None
    joined = Challenge.objects.filter(entry__entrant__user=viewer, started_at__gt=since)
    challenge = joined.exclude(game__created_by=viewer).order_by("started_at").last()
    return challenge.game if challenge else None


def _problem(user: User, game_type: str) -> str | None:
    try:
        playable_version(user, game_type)
    except RefusedError as error:
        return str(error)
    return None


def _warnings(user: User, game_type: str) -> dict[str, list[str]]:
    entry = find_league_entry(user, game_type)
    warning = forfeit_warning(entry) if entry else None
    return {"forfeit_warnings": [warning] if warning else []}


def _act(request: HttpRequest, user: User, form: TermsForm) -> HttpResponse:
    terms, action = form.terms, request.POST.get("action", "challenge")
    _warn_of_pace(request, terms.minutes, terms.increment_s, terms.thinking_s)
    if action == "open":
        standing.set_open(user, terms, True)
    elif action == "queue":
        if not form.cleaned_data["count"]:
            raise RefusedError("Say how many games to queue for.")
        standing.queue_games(user, terms, form.cleaned_data["count"])
    else:
        opponent = (
            house_version(sparring_kind(terms.game_type), terms.game_type).entry
            if action == "house"
            else None
        )
        return _follow(challenges.create_challenge(user, terms, opponent))
    return redirect("lobby:home")


def _follow(challenge: Challenge) -> HttpResponse:
    return redirect(challenge.game or "lobby:home")


def _warn_of_pace(request: HttpRequest, minutes: int, increment_s: int, thinking_s: int | None) -> None:
    if warning := choices.pace_warning(minutes, increment_s, thinking_s):
        messages.warning(request, warning)


@require_GET
def live(request: HttpRequest) -> HttpResponse:
    """The lists alone. No page asks, but scripts may."""
    now = timezone.now()
    if game := _joined_since(request.user, _moment(request.GET.get("since", ""), now)):
        return JsonResponse({"game": game.get_absolute_url(), "since": now.timestamp()})
    return JsonResponse({"html": render_to_string("lobby/live.html", overview(request.user, now))})


@require_GET
def pace(request: HttpRequest) -> HttpResponse:
    form = ClockForm(request.GET)
    warning = None
    if form.is_valid():
        warning = choices.pace_warning(
            form.cleaned_data["minutes"], form.cleaned_data["increment_s"], form.pace
        )
    return render(request, "lobby/pace.html", {"warning": warning})


@signed_in
def join(request: SignedIn, pk: int) -> HttpResponse:
    challenge = Challenge.objects.open_to(request.user).filter(pk=pk).first()
    if challenge is None:
        messages.info(request, challenges.GONE)
        return redirect("lobby:home")
    form = PaceForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            game = challenges.join_challenge(request.user, challenge, form.pace)
            _warn_of_pace(request, challenge.minutes, challenge.increment_s, form.pace)
            return redirect(game)
        except RefusedError as error:
            form.add_error(None, str(error))
    problem = None if form.is_bound else _problem(request.user, challenge.entry.game_type)
    context = {"challenge": challenge, "form": form, "problem": problem}
    return render(request, "lobby/join.html", context | _warnings(request.user, challenge.entry.game_type))


@signed_in
def challenge_entry(request: SignedIn, pk: int) -> HttpResponse:
    opponent = get_object_or_404(Entry.objects.in_league(), pk=pk, entrant__deleted_at=None)
    offer = Standing.objects.filter(entry=opponent, is_open=True).first()
    initial: dict[str, Any] = model_to_dict(offer, ["minutes", "increment_s", "rated"]) if offer else {}
    form = TermsForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        try:
            made = challenges.create_challenge(request.user, form.terms, opponent)
            _warn_of_pace(request, made.minutes, made.increment_s, made.thinking_s)
            return _follow(made)
        except RefusedError as error:
            form.add_error(None, str(error))
    context = {
        "opponent": opponent,
        "offer": offer,
        "form": form,
        "can_be_rated": seating.can_be_rated(opponent),
        "problem": None if form.is_bound else _problem(request.user, opponent.game_type),
    }
    return render(request, "lobby/challenge.html", context | _warnings(request.user, opponent.game_type))


@signed_in
@require_POST
def cancel(request: SignedIn, pk: int) -> HttpResponse:
    try:
        challenge = Challenge.objects.filter(pk=pk).first()
        if challenge is None:
            raise RefusedError(challenges.GONE)
        challenges.cancel_challenge(request.user, challenge)
    except RefusedError as error:
        messages.info(request, str(error))
    return redirect("lobby:home")


@signed_in
@require_POST
def withdraw(request: SignedIn, game_type: str) -> HttpResponse:
    try:
        if request.POST.get("from") == "queue":
            standing.queue_games(request.user, Terms(game_type), 0)
        else:
            standing.set_open(request.user, Terms(game_type), False)
    except RefusedError as error:
        messages.error(request, str(error))
    return redirect("lobby:home")


@signed_in
@require_POST
def rematch(request: SignedIn, pk: int) -> HttpResponse:
    game = get_object_or_404(Game.objects.visible_to(request.user), pk=pk)
    try:
        challenge = challenges.rematch(request.user, game)
    except RefusedError as error:
        messages.error(request, str(error))
        return redirect(game)
    if challenge.game is None:
        messages.info(request, "You have offered a rematch. It starts when your opponent accepts.")
    return _follow(challenge)
