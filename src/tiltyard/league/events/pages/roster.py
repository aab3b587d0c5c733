"""The organisers' page for the roster."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from tiltyard.files import text_of
from tiltyard.league.accounts.models import verifies_addresses
from tiltyard.league.events import roster
from tiltyard.league.events.forms import RosterForm
from tiltyard.league.events.pages.common import find_own_event, form_for, form_page, show, succeeds, user_of

_PER_PAGE = 200


@login_required
@form_page
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_own_event(request, slug)
    form = form_for(request, RosterForm, text=roster.as_text(event))

    def save(values: dict[str, Any]) -> None:
        text = text_of(values["file"].read(), "The roster") if values["file"] else values["text"]
        roster.replace(event, user_of(request), text, timezone.now())

    if succeeds(form, save):
        messages.success(request, "The roster is saved.")
        return redirect("events:roster", slug)
    claims = roster.claims(event)
    return show(
        request,
        event,
        "roster",
        form=form,
        page=Paginator(claims, _PER_PAGE).get_page(request.GET.get("page")),
        joined=sum(claim.has_joined for claim in claims),
        warning="" if verifies_addresses() else roster.UNVERIFIED,
        address=request.build_absolute_uri(event.get_absolute_url()),
    )
