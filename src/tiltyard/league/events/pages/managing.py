"""Organisers' pages."""

from functools import partial
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_safe

from tiltyard.competitions.state import Progress
from tiltyard.faults import RefusedError
from tiltyard.games import Result
from tiltyard.league.accounts.models import User
from tiltyard.league.events import (
    arbitrating,
    deadlines,
    forms,
    grades,
    organising,
    readiness,
    rehearsing,
    roles,
)
from tiltyard.league.events.fixtures import POSTPONED
from tiltyard.league.events.leaving import changes_open_to
from tiltyard.league.events.models import Event, Rehearsal
from tiltyard.league.events.pages.common import (
    find_event,
    find_own_event,
    form_for,
    form_page,
    show,
    succeeds,
    user_of,
)
from tiltyard.league.events.placings import placing_of

_BUTTONS = {"pause": organising.pause, "resume": organising.resume, "confirm": organising.confirm}


@login_required
@form_page
def manage(request: HttpRequest, slug: str) -> HttpResponse:
    event, user, now = find_own_event(request, slug), user_of(request), timezone.now()
    if press := _BUTTONS.get(request.POST.get("do", "")):
        try:
            press(event, user, now)
        except RefusedError as error:
            messages.error(request, str(error))
        return redirect("events:manage", slug)
    acts: dict[str, tuple[Any, Any]] = {
        "announce": (forms.AnnouncementForm, lambda v: organising.announce(event, user, v["text"], now)),
        "password": (forms.PasswordForm, lambda v: organising.set_password(event, user, v["password"], now)),
        "cancel": (forms.ReasonForm, lambda v: organising.cancel(event, user, v["reason"], now)),
    }
    for role in roles.ROLES:
        for action, has_it in ((role, True), (f"un{role}", False)):
            acts[action] = forms.UsernameForm, partial(_set_role, event, user, role, has_it)
    shown = {name: form_for(request, form_class, name) for name, (form_class, _) in acts.items()}
    if any(succeeds(shown[name], act) for name, (_, act) in acts.items()):
        messages.success(request, "Done, and recorded in the log.")
        return redirect("events:manage", slug)
    return show(
        request,
        event,
        "manage",
        forms=shown,
        tasks=readiness.tasks_of(event),
        roles=[
            (name, role, role.people(event).order_by("username"), shown[name])
            for name, role in roles.ROLES.items()
            if name != "invitee" or event.plan.is_private
        ],
        forecast=organising.forecast_for(event.plan, now, organising.expected_entrants(event))
        if event.is_live
        else None,
        postponed=event.fixtures.filter(progress=Progress.POSTPONED)[:100],
    )


@login_required
@form_page
def entrant(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    event, user = find_own_event(request, slug), user_of(request)
    found = get_object_or_404(event.registrations.entrants(), pk=pk)
    form = form_for(request, forms.StatusForm).offering(changes_open_to(found))
    changes = organising.STATUS_CHANGES
    if succeeds(form, lambda v: changes[v["action"]](event, user, found, v["reason"], timezone.now())):
        return redirect("events:entrants", slug)
    placing = placing_of(event, found)
    versions = placing.with_roles(found.entry.versions.order_by("-number")[:30])
    return show(
        request,
        event,
        "manage_entrant",
        registration=found,
        placing=placing,
        versions=versions,
        form=form,
        may_extend=not deadlines.why_not_extend(event),
    )


@login_required
@form_page
def deadline(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    event, user = find_own_event(request, slug), user_of(request)
    team = get_object_or_404(event.registrations.entrants(), pk=pk)
    with timezone.override(event.plan.zone):
        form = form_for(request, forms.DeadlineForm, deadline=team.deadline)
        form.fields[
            "deadline"
        ].help_text = f"In {event.plan.timezone}. Leave it empty for the usual deadline."
        if succeeds(
            form, lambda v: organising.set_deadline(event, user, team, v["deadline"], timezone.now())
        ):
            messages.success(request, "The deadline is saved.")
            return redirect("events:manage_entrant", slug, pk)
        goes_ahead, why_not = deadlines.takes_latecomers(event), deadlines.why_not_extend(event)
        return show(request, event, "deadline", team=team, form=form, goes_ahead=goes_ahead, why_not=why_not)


@login_required
@form_page
def rehearse(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_own_event(request, slug)
    if request.method == "POST":
        try:
            rehearsing.request(event, user_of(request), timezone.now())
        except RefusedError as error:
            messages.error(request, str(error))
        return redirect("events:rehearsal", slug)
    latest = Rehearsal.objects.filter(event=event).first()
    return show(request, event, "rehearsal", rehearsal=latest, why_not=rehearsing.why_not(event))


@login_required
@require_safe
def show_grades(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_own_event(request, slug)
    index = grades.graded_stage(event)
    page = Paginator(grades.grades_of(event, index, timezone.now()), 200).get_page(request.GET.get("page"))
    return show(request, event, "grades", page=page, graded=event.plan.stages[index])


@form_page
def fixture(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    """Anyone may see where a game stands. Only organisers get the form."""
    event, now = find_event(request, slug), timezone.now()
    if (found := event.fixtures.filter(pk=pk).first()) is None:
        raise Http404
    form = form_for(request, forms.RulingForm)
    if request.method == "POST":
        organising.require_organiser(user_of(request), event)

    def rule(values: dict[str, Any]) -> None:
        if values["ruling"] == "replay":
            arbitrating.replay(event, user_of(request), found, values["reason"], now)
        else:
            arbitrating.score(event, user_of(request), found, Result(values["ruling"]), values["reason"], now)

    if succeeds(form, rule):
        return redirect("events:fixture", slug, pk)
    fault = found.game.attempts.values_list("fault", flat=True).last() if found.game else ""
    return show(
        request,
        event,
        "fixture",
        fixture=found,
        form=form,
        fault=fault,
        postponed_text=POSTPONED,
    )


def _set_role(event: Event, actor: User, role: str, has_it: bool, values: dict[str, Any]) -> None:
    roles.set_role(event, actor, role, values["username"], has_it, timezone.now())
