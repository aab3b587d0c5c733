"""What anyone who may see a competition can see."""

from typing import Any

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_safe

from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Gauntlet, Knockout, Swiss
from tiltyard.competitions.state import Status
from tiltyard.faults import InputError
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.community.markdown import to_html
from tiltyard.league.events import audit, exports, kits, terms
from tiltyard.league.events.models import Event, Stage
from tiltyard.league.events.pages.common import find_event, find_stage, live_stamp, show, tables_of, unchanged
from tiltyard.league.events.pages.paging import page_of_lines, page_of_pairings
from tiltyard.league.events.placings import placings
from tiltyard.league.events.plugins import runner_of
from tiltyard.league.manual.limits import limit_rows
from tiltyard.league.play.models import Game
from tiltyard.league.watch import parameters

_PER_PAGE = 50


@require_safe
def competitions(request: HttpRequest) -> HttpResponse:
    taking_part = Q(registrations__status=Status.ACTIVE, registrations__house="")
    events = (
        Event.objects.visible_to(request.user)
        .select_related("competition")
        .annotate(entrants=Count("registrations", filter=taking_part))
    )
    past = events.exclude(phase__in=Event.LIVE).order_by("-pk")
    context = {
        "live": sorted(events.filter(phase__in=Event.LIVE), key=lambda event: event.plan.start),
        "page": Paginator(past, _PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "events/list.html", context)


@require_safe
def rules(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_event(request, slug)
    number = parameters.number(request, "version") or event.rules_version
    plan = Plan.model_validate(get_object_or_404(event.rules_versions.all(), number=number).values)
    plan = plan.playing(
        event.plan.played if plan.game == event.plan.game else catalogue.find_known(plan.game)
    )
    return show(
        request,
        event,
        "rules",
        shown=plan,
        number=number,
        text=to_html(plan.rules_text),
        entry_terms=terms.entry_terms(plan),
        stages=[(stage.title, terms.stage_terms(plan, stage)) for stage in plan.stages],
        play_terms=terms.play_terms(plan),
        limit_rows=limit_rows([plan.rules]),
        versions=event.rules_versions.defer("values").order_by("-number"),
        site=request.build_absolute_uri("/").rstrip("/"),
        address=request.build_absolute_uri(event.get_absolute_url()),
    )


@require_safe
def entrants(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_event(request, slug)
    rows = (
        event.registrations.entrants()
        .listed()
        .select_related("entrant__user", "entry__entrant__user", "version")
    )
    rows = rows.prefetch_related("memberships__user").order_by("status", "-entry__rating", "pk")
    page = Paginator(rows, 2 * _PER_PAGE).get_page(request.GET.get("page"))
    return show(request, event, "entrants", page=page, placings=placings(event, page))


@require_safe
def log(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_event(request, slug)
    page = Paginator(audit.visible_to(event, request.user), _PER_PAGE).get_page(request.GET.get("page"))
    return show(request, event, "log", page=page)


@require_safe
def standings(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    stage = find_stage(request, slug, number)
    if runner := runner_of(stage):
        own = runner.context(stage, request)
        frame = {"stage": stage, "formats": exports.formats_of(stage), "runner_template": runner.TEMPLATE}
        return show(request, stage.event, "external_stage", **(own | frame))
    if answer := unchanged(request, stage.event):
        return answer
    shared = _stage_context(request, stage, "standings")
    tables = shared["tables"]
    paged = page_of_lines(request, tables.lines, tables.mine)
    table = tables.standings(only=paged["page"].object_list)
    return show(request, stage.event, "standings", table=table, **shared, **paged)


@require_safe
def results(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    stage = _playing_stage(request, slug, number)
    if answer := unchanged(request, stage.event):
        return answer
    shared = _stage_context(request, stage, "results")
    tables = shared["tables"]
    paged = (
        page_of_lines(request, tables.lines, tables.mine) if isinstance(stage.plan, Swiss | Gauntlet) else {}
    )
    table = tables.results(paged["page"].object_list if paged else None)
    return show(request, stage.event, "results", table=table, **shared, **paged)


@require_safe
def round_boards(
    request: HttpRequest, slug: str, number: int, round_number: int | None = None
) -> HttpResponse:
    """With no number, the latest round, and then the next as it begins."""
    stage = _playing_stage(request, slug, number)
    if answer := unchanged(request, stage.event):
        return answer
    shared = _stage_context(request, stage, "round")
    tables = shared["tables"]
    rounds = tables.stage.rounds
    if round_number is not None and not 1 <= round_number <= len(rounds):
        raise Http404
    if not rounds:
        return show(request, stage.event, "round", **shared)
    shown = rounds[(round_number or 0) - 1]
    paged = page_of_pairings(request, shown, tables.mine)
    ids = [
        each.game for pairing in paged["page"] for each in pairing.fixtures if each.game and not each.forfeit
    ]
    games = Game.objects.with_seats().in_bulk(ids)
    return show(
        request,
        stage.event,
        "round",
        round=shown,
        title=tables.round_title(shown.number),
        has_next=shown.number < len(rounds),
        games=[games[each] for each in ids],
        pairings=tables.round(shown, paged["page"].end_index(), max(paged["page"].start_index() - 1, 0)),
        **shared,
        **paged,
    )


@require_safe
def entrant(request: HttpRequest, slug: str, number: int, pk: int) -> HttpResponse:
    stage = _playing_stage(request, slug, number)
    if answer := unchanged(request, stage.event):
        return answer
    shared = _stage_context(request, stage, "entrant")
    tables = shared["tables"]
    line = next((line for line in tables.lines if line.competitor.id == pk), None)
    if line is None:
        opponent = get_object_or_404(stage.event.registrations.exclude(house=""), pk=pk)
        return redirect(f"{reverse('watch:games')}?entry={opponent.entry_id}")
    registration = stage.event.registrations.get(pk=pk)
    working = tables.entrant(line)
    return show(
        request, stage.event, "entrant", line=line, registration=registration, working=working, **shared
    )


@require_safe
def export(request: HttpRequest, slug: str, number: int, extension: str) -> HttpResponseBase:
    try:
        return exports.respond(request, find_stage(request, slug, number), extension)
    except InputError:
        raise Http404 from None


@require_safe
def kit(request: HttpRequest, slug: str, language: str) -> HttpResponse:
    return kits.respond(request, find_event(request, slug), language)


def _playing_stage(request: HttpRequest, slug: str, number: int) -> Stage:
    stage = find_stage(request, slug, number)
    if runner_of(stage):
        raise Http404
    return stage


def _stage_context(request: HttpRequest, stage: Stage, view: str) -> dict[str, Any]:
    # The stamp is read first, so that a change during this request shows at the next poll.
    return {
        "refresh_stamp": live_stamp(request, stage.event),
        "stage": stage,
        "tables": tables_of(request, stage),
        "view": view,
        "formats": exports.formats_of(stage),
        "results_label": "Bracket" if isinstance(stage.plan, Knockout) else "Crosstable",
    }
