"""What anyone can see."""

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe

from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Knockout
from tiltyard.competitions.state import Status
from tiltyard.faults import InputError
from tiltyard.league.community.markdown import to_html
from tiltyard.league.events import audit, exports, terms
from tiltyard.league.events.models import Event, Stage
from tiltyard.league.events.pages.common import find_event, find_stage, live_stamp, show, tables_of, unchanged
from tiltyard.league.events.plugins import runner_of
from tiltyard.league.manual.limits import limit_rows
from tiltyard.league.play.models import Game
from tiltyard.league.watch import parameters
from tiltyard.league.watch.lists import MOST_BOARDS

_PER_PAGE = 50


@require_safe
def competitions(request: HttpRequest) -> HttpResponse:
    taking_part = Q(registrations__status=Status.ACTIVE, registrations__house="")
    events = Event.objects.select_related("competition").annotate(
        entrants=Count("registrations", filter=taking_part)
    )
    past = events.exclude(phase__in=Event.LIVE).order_by("-pk")
    context = {
        "live": sorted(events.filter(phase__in=Event.LIVE), key=lambda event: event.plan.start),
        "page": Paginator(past, _PER_PAGE).get_page(request.GET.get("page")),
    }
    return render(request, "events/list.html", context)


@require_safe
def rules(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_event(slug)
    number = parameters.number(request, "version") or event.rules_version
    plan = Plan.model_validate(get_object_or_404(event.rules_versions.all(), number=number).values)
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
        address=request.build_absolute_uri(event.get_absolute_url()),
    )


@require_safe
def entrants(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_event(slug)
    rows = event.registrations.entrants().select_related("entrant__user", "entry__entrant__user", "version")
    rows = rows.prefetch_related("memberships__user").order_by("status", "-entry__rating", "pk")
    return show(
        request, event, "entrants", page=Paginator(rows, 2 * _PER_PAGE).get_page(request.GET.get("page"))
    )


@require_safe
def log(request: HttpRequest, slug: str) -> HttpResponse:
    event = find_event(slug)
    page = Paginator(audit.visible_to(event, request.user), _PER_PAGE).get_page(request.GET.get("page"))
    return show(request, event, "log", page=page)


@require_safe
def standings(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    stage = find_stage(slug, number)
    if runner := runner_of(stage):
        own = runner.context(stage, request)
        shared = {"stage": stage, "formats": exports.formats_of(stage), "runner_template": runner.TEMPLATE}
        return show(request, stage.event, "external_stage", **(own | shared))
    return unchanged(request, stage.event) or _show_stage(request, stage, "standings")


@require_safe
def results(request: HttpRequest, slug: str, number: int) -> HttpResponse:
    stage = _playing_stage(slug, number)
    return unchanged(request, stage.event) or _show_stage(request, stage, "results")


@require_safe
def round_boards(
    request: HttpRequest, slug: str, number: int, round_number: int | None = None
) -> HttpResponse:
    """With no number, the latest round, and then the next as it begins."""
    stage = _playing_stage(slug, number)
    if answer := unchanged(request, stage.event):
        return answer
    seen, tables = live_stamp(request, stage.event), tables_of(request, stage)
    rounds = tables.stage.rounds
    if round_number is not None and not 1 <= round_number <= len(rounds):
        raise Http404
    if not rounds:
        return _show_stage(request, stage, "round")
    shown = rounds[(round_number or 0) - 1]
    ids = [fixture.game for fixture in shown.fixtures if fixture.game and not fixture.forfeit]
    page = Paginator(ids, MOST_BOARDS).get_page(request.GET.get("page"))
    games = Game.objects.with_seats().in_bulk(list(page))
    return _show_stage(
        request,
        stage,
        "round",
        refresh_stamp=seen,
        round=shown,
        title=tables.round_title(shown.number),
        has_next=shown.number < len(rounds),
        games=[games[each] for each in page],
        page=page,
        pairings=tables.round(shown),
    )


@require_safe
def entrant(request: HttpRequest, slug: str, number: int, pk: int) -> HttpResponse:
    stage = _playing_stage(slug, number)
    if answer := unchanged(request, stage.event):
        return answer
    tables = tables_of(request, stage)
    line = next((line for line in tables.lines if line.competitor.id == pk), None)
    if line is None:
        raise Http404
    registration = stage.event.registrations.get(pk=pk)
    return _show_stage(
        request, stage, "entrant", line=line, registration=registration, working=tables.entrant(line)
    )


@require_safe
def export(request: HttpRequest, slug: str, number: int, extension: str) -> HttpResponseBase:
    try:
        return exports.respond(request, find_stage(slug, number), extension)
    except InputError:
        raise Http404 from None


def _playing_stage(slug: str, number: int) -> Stage:
    stage = find_stage(slug, number)
    if runner_of(stage):
        raise Http404
    return stage


def _show_stage(request: HttpRequest, stage: Stage, template: str, **context: object) -> HttpResponse:
    # The stamp is read first, so that a change during this request shows at the next poll.
    shared = {
        "refresh_stamp": live_stamp(request, stage.event),
        "stage": stage,
        "tables": tables_of(request, stage),
        "view": template,
        "formats": exports.formats_of(stage),
        "results_label": "Bracket" if isinstance(stage.plan, Knockout) else "Crosstable",
    }
    return show(request, stage.event, template, **(shared | context))
