from collections.abc import Callable
from typing import Any, TypeVar, cast

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from tiltyard.competitions.state import Fixture
from tiltyard.faults import InputError, RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.design import refreshing
from tiltyard.league.design.navigation import Item
from tiltyard.league.events import practice
from tiltyard.league.events.models import Event, Flag, Stage
from tiltyard.league.events.organising import require_organiser
from tiltyard.league.events.snapshots import snapshot
from tiltyard.reports.competition import StageTables

Form = TypeVar("Form", bound=forms.Form)
form_page = require_http_methods(["GET", "HEAD", "POST"])


def find_event(request: HttpRequest, slug: str) -> Event:
    """To an outsider, a private one is as one that does not exist."""
    events = Event.objects.visible_to(request.user).select_related("competition")
    return get_object_or_404(events, competition__slug=slug)


def find_own_event(request: HttpRequest, slug: str) -> Event:
    """For its organisers."""
    event = find_event(request, slug)
    require_organiser(user_of(request), event)
    return event


def find_stage(request: HttpRequest, slug: str, number: int) -> Stage:
    return get_object_or_404(find_event(request, slug).stages.all(), index=number - 1)


def user_of(request: HttpRequest) -> User:
    """For views that need a signed-in user."""
    return cast(User, request.user)


def form_for(request: HttpRequest, form_class: type[Form], action: str = "", **initial: object) -> Form:
    """Bound if it was posted. Where a page has several forms, the button named `do` says which."""
    if request.method == "POST" and (not action or request.POST.get("do") == action):
        return form_class(request.POST, request.FILES, auto_id=f"id_{action}_%s")
    return form_class(initial=initial, auto_id=f"id_{action}_%s")


def succeeds(form: forms.Form, act: Callable[[dict[str, Any]], object]) -> bool:
    """Acts on a valid form. A refusal becomes the form's own error."""
    if not form.is_valid():
        return False
    try:
        act(form.cleaned_data)
    except (InputError, RefusedError) as error:
        form.add_error(None, str(error))
        return False
    return True


def live_stamp(request: HttpRequest, event: Event) -> str:
    return refreshing.stamp_of(request, snapshot(event).stamp, event.waiting_for, event.waiting_until)


def unchanged(request: HttpRequest, event: Event) -> HttpResponse | None:
    return refreshing.unchanged(request, live_stamp(request, event))


def show(request: HttpRequest, event: Event, template: str, **context: Any) -> HttpResponse:
    membership = event.membership_of(request.user)
    shared: dict[str, Any] = {"event": event, "plan": event.plan, "membership": membership}
    shared["is_organiser"] = is_organiser = event.is_organised_by(request.user)
    tabs = _tabs(request, event, has_team=membership is not None and event.is_season, manages=is_organiser)
    return render(request, f"events/{template}.html", shared | {"event_tabs": tabs} | context)


def tables_of(request: HttpRequest, stage: Stage) -> StageTables:
    event, seen = stage.event, snapshot(stage.event)
    membership = event.membership_of(request.user)
    # Reversed once, since a crosstable has thousands of links.
    base, stage_base = event.get_absolute_url(), stage.get_absolute_url()

    def fixture_url(fixture: Fixture) -> str:
        is_plain = fixture.game and not fixture.forfeit and fixture.progress in ("playing", "done")
        return f"/games/{fixture.game}/" if is_plain else f"{base}fixtures/{fixture.id}/"

    return StageTables(
        seen.plan,
        seen.state,
        stage.index,
        seen.lines(stage.index),
        lambda competitor: f"{stage_base}entrants/{competitor}/",
        fixture_url,
        membership.registration_id if membership else None,
    )


def _tabs(request: HttpRequest, event: Event, *, has_team: bool, manages: bool) -> list[Item]:
    def link(label: str, route: str) -> tuple[str, str]:
        return label, reverse(f"events:{route}", args=[event.slug])

    links = [link("Overview", "overview"), *([link("My team", "team")] if has_team else [])]
    links += [link("Practice", "practice")] if has_team and practice.is_offered(event) else []
    links += [(str(stage), stage.get_absolute_url()) for stage in event.stages.all()]
    links += [link("Entrants", "entrants"), link("Rules", "rules"), link("Log", "log")]
    if event.is_judged_by(request.user):
        waiting = event.flags.filter(verdict=Flag.Verdict.OPEN).count()
        links.append(link(f"Flags ({waiting})" if waiting else "Flags", "flags"))
        links += [link("Similar source", "similar")] if event.plan.entry.takes_files else []
    if manages:
        links.append(link("Manage", "manage"))
    current = max((url for _, url in links if request.path.startswith(url)), key=len, default=None)
    return [Item(label, url, url == current) for label, url in links]
