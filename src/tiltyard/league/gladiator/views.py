from datetime import timedelta
from typing import Any

from allauth.account.utils import complete_signup
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from tiltyard.faults import InputError, RefusedError
from tiltyard.games import GAMES, Game
from tiltyard.league.accounts.access import SignedIn, signed_in
from tiltyard.league.accounts.limits import TooFastError, spend
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import find_league_entry, league_entry
from tiltyard.league.entries.models import site_rules
from tiltyard.league.gladiator import jobs, linking, upgrading
from tiltyard.league.gladiator.checklist import checklist
from tiltyard.league.gladiator.diagnostics import Finding, request_diagnosis
from tiltyard.league.gladiator.forms import ReposForm, UpgradeForm
from tiltyard.league.hub.client import ownership_code
from tiltyard.league.hub.guests import hub_username
from tiltyard.league.hub.models import Diagnosis, Link
from tiltyard.league.watch.profiles import profile_context

_LOOK_EVERY = timedelta(minutes=5)
page_with_forms = require_http_methods(["GET", "HEAD", "POST"])


@signed_in
@require_safe
def own_gladiator(request: SignedIn) -> HttpResponse:
    return redirect("hub:gladiator", request.user.username)


@signed_in
@page_with_forms
@never_cache
def gladiator(request: SignedIn, username: str) -> HttpResponse:
    game, context = _own_tab(request, username)
    user = request.user
    link = Link.objects.filter(entry__entrant__user=user, entry__game_type=game.name).first()
    saved = {"model_repo": link.model_repo, "data_repo": link.data_repo} if link else {}
    form = ReposForm(request.POST if request.POST.get("action") == "connect" else None, initial=saved)
    if request.method == "POST" and _act(request, game, link, form):
        return redirect(f"{request.path}?game={game.name}")
    if link and not link.is_busy:
        _look_again_if_due(link)
    context |= {
        "setup": checklist(user, find_league_entry(user, game.name)),
        "form": form,
        "code": "" if user.is_guest else ownership_code(user),
        "hub_username": hub_username(user),
        "rules": site_rules(settings.SITE.guest_rules if user.is_guest else settings.SITE.league_rules),
    }
    return render(request, "gladiator/gladiator.html", context)


@signed_in
@page_with_forms
@never_cache
def diagnostics(request: SignedIn, username: str) -> HttpResponse:
    game, context = _own_tab(request, username)
    if request.method == "POST":
        request_diagnosis(league_entry(request.user, game.name), timezone.now())
        return redirect(f"{request.path}?game={game.name}")
    diagnoses = Diagnosis.objects.filter(entry__entrant__user=request.user, entry__game_type=game.name)
    diagnosis = diagnoses.first()
    findings = [Finding(**stored) for stored in diagnosis.findings] if diagnosis else []
    return render(
        request, "gladiator/diagnostics.html", context | {"diagnosis": diagnosis, "findings": findings}
    )


@signed_in
@page_with_forms
def upgrade(request: SignedIn) -> Any:
    guest = request.user
    if not guest.is_guest:
        return redirect("accounts:settings")
    if settings.SITE.registration != "open":
        raise PermissionDenied("Full accounts are by invitation here. Ask an organiser for one.")
    form = UpgradeForm(request.POST if request.method == "POST" else None)
    if form.is_bound:
        spend("tries", guest.pk, 20, 600)
    if form.is_valid():
        try:
            upgrading.upgrade(guest, form.cleaned_data, timezone.now())
        except RefusedError as error:
            form.add_error(None, str(error))
        else:
            # In again through the front door, where the address is confirmed if the site asks for that.
            logout(request)
            user = User.objects.get(pk=guest.pk)
            return complete_signup(request, user, settings.ACCOUNT_EMAIL_VERIFICATION, reverse("hub:mine"))
    return render(request, "gladiator/upgrade.html", {"form": form})


def _own_tab(request: SignedIn, username: str) -> tuple[Game, dict[str, Any]]:
    if username.lower() != request.user.username.lower():
        raise PermissionDenied("Only its owner sees this tab.")
    game = GAMES.get(request.GET.get("game", "chess"))
    if game is None:
        raise Http404
    return game, profile_context(request, username) | {"game": game, "games": GAMES.values()}


def _act(request: SignedIn, game: Game, link: Link | None, form: ReposForm) -> bool:
    """Returns False if the form has errors to show."""
    action, now = request.POST.get("action"), timezone.now()
    try:
        if form.is_valid():
            repos = form.cleaned_data
            linking.connect(request.user, game.name, repos["model_repo"], repos["data_repo"], now)
        elif link and action in ("recheck", "replace"):
            linking.recheck(link, replace_upload=action == "replace")
        elif link and action == "disconnect":
            linking.disconnect(link, now)
    except TooFastError:
        raise
    except (InputError, RefusedError) as error:
        if form.is_bound:
            form.add_error(None, str(error))
        else:
            messages.error(request, str(error))
    return not form.errors


def _look_again_if_due(link: Link) -> None:
    """Diagnostics changes nothing, so whatever it has found since our last look calls for another."""
    if link.looked_at is None:
        return
    diagnosis = Diagnosis.objects.filter(entry=link.entry_id, finished_at__gt=link.looked_at).first()
    if diagnosis or link.looked_at < timezone.now() - _LOOK_EVERY:
        key = f"hub-look:{link.pk}:{diagnosis and diagnosis.pk}"
        if cache.add(key, True, _LOOK_EVERY.total_seconds()):
            jobs.look_for_commits.enqueue(link.pk)
