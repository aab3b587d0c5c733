"""A team's page for practice games."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from tiltyard.league.events import practice
from tiltyard.league.events.forms import PracticeForm
from tiltyard.league.events.pages.common import find_event, form_for, form_page, show, succeeds, user_of
from tiltyard.league.play.models import Game

_GAMES_SHOWN = 30


@login_required
@form_page
def play(request: HttpRequest, slug: str) -> HttpResponse:
    event, user, now = find_event(request, slug), user_of(request), timezone.now()
    membership = event.membership_of(user)
    if membership is None or not practice.is_offered(event):
        return redirect(event)
    if "willing" in request.POST:
        practice.set_willing(event, user, request.POST["willing"] == "yes")
        return redirect("events:practice", slug)
    team = event.registrations.get(pk=membership.registration_id)
    form = form_for(request, PracticeForm)
    form.fields["opponent"].widget.choices = [(each.id, each.name) for each in practice.opponents_of(team)]
    started: list[Game] = []
    if succeeds(form, lambda values: started.append(practice.start(event, user, values["opponent"], now))):
        return redirect(started[0])
    return show(
        request,
        event,
        "practice",
        team=team,
        form=form,
        left=practice.left_today(team, now),
        why_not=practice.why_not_start(team, now),
        games=practice.games_of(team).with_seats()[:_GAMES_SHOWN],
    )
