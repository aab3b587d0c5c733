"""Flagging a game, and judging it."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_safe

from tiltyard.games import Colour
from tiltyard.league.events import evidence, judging
from tiltyard.league.events.forms import FlagForm, VerdictForm
from tiltyard.league.events.models import Flag
from tiltyard.league.events.pages.common import find_event, form_for, show, succeeds, user_of
from tiltyard.league.watch import parameters

_FILES_PER_PAGE = 200


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def flag_game(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    event, user = find_event(request, slug), user_of(request)
    judging.require_may_flag(event, user)
    game = get_object_or_404(event.competition.games.kept().with_seats(), pk=pk)
    form = form_for(request, FlagForm)
    if succeeds(
        form,
        lambda v: judging.raise_flag(event, user, game, Colour(v["colour"]), v["reason"], timezone.now()),
    ):
        messages.success(request, "Flagged. A judge will read the agent, and the verdict will be in the log.")
        return redirect(game)
    return show(request, event, "flag_game", game=game, form=form)


@login_required
@require_safe
def flags(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_event(request, slug)
    rows = judging.flags_for(event, request.user).order_by("-verdict", "-pk")
    return show(request, event, "flags", page=Paginator(rows, 50).get_page(request.GET.get("page")))


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def flag(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    event, judge, now = find_event(request, slug), user_of(request), timezone.now()
    found = get_object_or_404(judging.flags_for(event, judge), pk=pk)
    form = form_for(request, VerdictForm)
    if succeeds(form, lambda v: judging.decide(found, judge, Flag.Verdict(v["verdict"]), v["finding"], now)):
        return redirect("events:flags", slug)
    context = {}
    if judging.may_read(judge, found.version):
        judging.note_reading(found, judge, now)
        context = _files(request, found)
    return show(request, event, "flag", flag=found, form=form, **context)


def _files(request: HttpRequest, found: Flag) -> dict[str, Any]:
    if elsewhere := found.version.page_elsewhere:
        return {"elsewhere": elsewhere}
    archives = evidence.archives(found)
    part = parameters.choice(request, "part", archives) or next(iter(archives), "")
    if not part:
        return {}
    files = evidence.list_files(archives[part])
    usual = (found.version.manifest.get("modules") or [""])[-1] if part == "source" else ""
    name = request.GET.get("file", usual)
    shown = next((each for each in files if each.name == name), None)
    if "file" in request.GET and shown is None:
        raise Http404
    return {
        "parts": list(archives),
        "part": part,
        "page": Paginator(files, _FILES_PER_PAGE).get_page(request.GET.get("page")),
        "shown": shown,
        "content": evidence.read_file(archives[part], name) if shown else None,
        "is_cut": shown and shown.size_bytes > evidence.SHOWN_LIMIT,
    }
