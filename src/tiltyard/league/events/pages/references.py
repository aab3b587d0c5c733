"""The organisers' page for reference agents."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from tiltyard.faults import RefusedError
from tiltyard.league.events import references
from tiltyard.league.events.forms import ReferenceForm
from tiltyard.league.events.pages.common import find_own_event, form_for, form_page, show, succeeds, user_of


@login_required
@form_page
def edit(request: HttpRequest, slug: str) -> HttpResponse:
    event, user, now = find_own_event(request, slug), user_of(request), timezone.now()
    if name := request.POST.get("remove", "").replace("\0", ""):
        try:
            references.remove(event, user, name, now)
        except RefusedError as error:
            messages.error(request, str(error))
        return redirect("events:references", slug)
    entries, named = list(references.entries_of(event)), references.named_in(event.plan)
    wanted = [name for name in named if name not in {entry.name for entry in entries}]
    form = form_for(request, ReferenceForm, name="".join(wanted[:1]))
    if succeeds(form, lambda values: references.upload(event, user, values["name"], values["file"], now)):
        return redirect("events:references", slug)
    ready = references.ready(event)
    rows = [
        (entry, entry.versions.order_by("number").last(), ready.get(entry.name), entry.name in named)
        for entry in entries
    ]
    return show(request, event, "references", form=form, rows=rows, wanted=wanted)
