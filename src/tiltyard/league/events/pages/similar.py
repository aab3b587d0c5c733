"""The judges' pages for similar source."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_safe

from tiltyard.faults import RefusedError
from tiltyard.league.events import similar
from tiltyard.league.events.pages.common import find_event, form_page, show, user_of


@login_required
@form_page
def pairs(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_event(request, slug)
    if request.method == "POST":
        try:
            similar.request(event, user_of(request))
        except RefusedError as error:
            messages.error(request, str(error))
        return redirect("events:similar", slug)
    comparison = similar.latest(event, request.user)
    return show(
        request,
        event,
        "similar",
        comparison=comparison,
        pairs=similar.pairs_of(comparison) if comparison else [],
    )


@login_required
@require_safe
def pair(request: HttpRequest, slug: str, first: int, second: int) -> HttpResponse:
    event = find_event(request, slug)
    found, passages = similar.read(event, user_of(request), first, second, timezone.now())
    return show(request, event, "similar_pair", pair=found, passages=passages)
