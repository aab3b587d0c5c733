"""The overview, where people join, and a team's own page."""

from datetime import datetime
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_http_methods, require_POST

from tiltyard.competitions.state import Progress
from tiltyard.faults import RefusedError
from tiltyard.league.community.markdown import to_html
from tiltyard.league.events import audit, registration, submissions, terms, trials
from tiltyard.league.events.fixtures import POSTPONED
from tiltyard.league.events.forms import AcceptForm, JoinForm, UploadForm, UsernameForm
from tiltyard.league.events.models import Event, Registration, TeamInvitation
from tiltyard.league.events.pages.common import (
    find_event,
    form_for,
    live_stamp,
    show,
    succeeds,
    tables_of,
    unchanged,
    user_of,
)
from tiltyard.league.events.placings import placing_of
from tiltyard.league.events.plugins import SUBMIT_PAGES, runner_of
from tiltyard.league.play.models import Game
from tiltyard.league.watch import parameters

_LEADERS = 8
_VERSIONS_SHOWN = 30
_GAMES_SHOWN = 10


@require_http_methods(["GET", "HEAD", "POST"])
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    event, now = find_event(request, slug), timezone.now()
    if request.method == "POST" and not request.user.is_authenticated:
        return redirect_to_login(request.path)
    # The stamp says nothing of a user's invitations, team or agent.
    if not request.user.is_authenticated and (answer := unchanged(request, event)):
        return answer
    user, version = user_of(request), event.rules_version
    join_form = form_for(request, JoinForm, "join", rules_version=version).for_event(event)
    accept_form = form_for(request, AcceptForm, "accept", rules_version=version)
    if succeeds(join_form, lambda values: registration.join(event, user, now, **_without_accept(values))):
        messages.success(request, f"You have joined {event}.")
        return _onwards(event)
    if succeeds(accept_form, lambda values: _accept(request, event, values["rules_version"])):
        return _onwards(event)

    seen, begun = live_stamp(request, event), list(event.stages.all())
    latest = begun[-1] if begun and not runner_of(begun[-1]) else None
    tables = tables_of(request, latest) if latest else None
    return show(
        request,
        event,
        "overview",
        refresh_stamp=seen,
        text=to_html(event.plan.overview),
        announcements=event.audit.filter(action__in=audit.ANNOUNCEMENTS)[:5],
        stages=[
            (
                each.title,
                terms.summary_of(each),
                event.plan.start_of(each),
                begun[at] if at < len(begun) else None,
            )
            for at, each in enumerate(event.plan.stages)
        ],
        latest=latest,
        leaders=tables.standings(_LEADERS) if tables and tables.lines else "",
        postponed=event.fixtures.filter(progress=Progress.POSTPONED)[:20] if event.is_live else (),
        postponed_text=POSTPONED,
        entrant_count=event.registrations.active().count(),
        why_not=registration.why_not_join(event, user, now) if user.is_authenticated else None,
        invitations=TeamInvitation.objects.filter(registration__event=event, user=user.pk or 0),
        join_form=join_form,
        accept_form=accept_form,
        **_own_place(request, event),
    )


@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def team(request: HttpRequest, slug: str) -> HttpResponse:
    event, user, now = find_event(request, slug), user_of(request), timezone.now()
    membership = event.membership_of(user)
    if membership is None or not event.is_season:
        return redirect(event)
    own = event.registrations.get(pk=membership.registration_id)
    invite_form, upload_form = (
        form_for(request, UsernameForm, "invite"),
        form_for(request, UploadForm, "upload"),
    )
    if succeeds(invite_form, lambda values: registration.invite(event, user, values["username"], now)):
        return redirect("events:team", slug)
    if succeeds(upload_form, lambda values: submissions.upload(event, user, values["file"], now)):
        return redirect("events:team", slug)
    versions = placing_of(event, own).with_roles(own.entry.versions.order_by("-number")[:_VERSIONS_SHOWN])
    contracts = event.plan.entry.contracts
    return show(
        request,
        event,
        "team",
        team=own,
        versions=versions,
        **_trial(own, now),
        games=Game.objects.visible_to(user)
        .kept()
        .filter(seats__entry=own.entry)
        .with_seats()
        .order_by("-pk")[:_GAMES_SHOWN],
        may_leave=event.is_live and (own.is_active or own.left_freely),
        leaving_question=_leaving_question(event, own, now),
        allowance=submissions.allowance(event, own, now),
        why_not=submissions.why_not_submit(event, user, now),
        takes_zips=any(each not in SUBMIT_PAGES for each in contracts),
        submit_urls=[reverse(SUBMIT_PAGES[each], args=[slug]) for each in contracts if each in SUBMIT_PAGES],
        has_room=own.memberships.count() + own.invitations.count() < event.plan.entry.team_size,
        site=request.build_absolute_uri("/").rstrip("/"),
        invite_form=invite_form,
        upload_form=upload_form,
    )


@login_required
@require_POST
def leave(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_event(request, slug)
    try:
        registration.leave(event, user_of(request), timezone.now())
    except RefusedError as error:
        messages.error(request, str(error))
    return redirect(event)


@login_required
@require_POST
def drop_invitation(request: HttpRequest, slug: str, pk: int) -> HttpResponse:
    """Declined by its addressee, or taken back by the team."""
    event, user = find_event(request, slug), user_of(request)
    invitation = get_object_or_404(registration.invitations_of(event, user), pk=pk)
    invitation.delete()
    return redirect(event) if invitation.user == user else redirect("events:team", slug)


def _own_place(request: HttpRequest, event: Event) -> dict[str, Any]:
    if (membership := event.membership_of(request.user)) is None:
        return {}
    placing = placing_of(event, membership.registration)
    return {
        "placing": placing,
        "is_held": placing.place.is_in and not event.is_season,
        "must_accept": placing.place.is_in and membership.rules_accepted < event.rules_version,
    }


def _trial(own: Registration, now: datetime) -> dict[str, Any]:
    """Shown until the run that counts takes its place."""
    event = own.event
    rules = trials.gauntlet_of(event.plan)
    if rules is None or not (event.is_live and own.is_active and own.lock and now < own.lock):
        return {}
    return {
        "mark": terms.mark_of(rules),
        "has_trials": True,
        "trial": trials.standing_of(own),
        "why_no_trial": trials.why_none(own, now),
    }


def _leaving_question(event: Event, own: Registration, now: datetime) -> str:
    team = " You are its last member, so it is withdrawn." if own.memberships.count() == 1 else ""
    afterwards = (
        "Registration is closed, so you cannot start or join another."
        if registration.why_closed(event, now)
        else "You can start or join another until registration closes. Your uploads of today still count."
    )
    return f"Leave {own}?{team} {afterwards}"


def _accept(request: HttpRequest, event: Event, rules_version: int) -> None:
    user, now = user_of(request), timezone.now()
    if pk := parameters.as_number(request.POST.get("invitation", "")):
        invitation = get_object_or_404(registration.invitations_of(event, user), pk=pk, user=user)
        registration.accept_invitation(invitation, rules_version, now)
    else:
        registration.accept_rules(event, user, rules_version, now)


def _without_accept(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key != "accept"}


def _onwards(event: Event) -> HttpResponse:
    return redirect("events:team", event.slug) if event.is_season else redirect(event)
