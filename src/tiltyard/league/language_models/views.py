from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from tiltyard.faults import RefusedError
from tiltyard.inside.template_variables import NAMES
from tiltyard.intake.llm.agents import Sampling
from tiltyard.intake.llm.template import read_template
from tiltyard.league.accounts.access import SignedIn, signed_in
from tiltyard.league.accounts.limits import spend_for_request
from tiltyard.league.entries.models import Entry
from tiltyard.league.events import judging
from tiltyard.league.events.forms import SuspicionForm
from tiltyard.league.events.pages.common import find_event, form_for, show, succeeds
from tiltyard.league.hub.client import ownership_code
from tiltyard.league.language_models import organising, reading, submitting
from tiltyard.league.language_models.forms import SetAsideForm, SubmissionForm
from tiltyard.league.language_models.models import Submission

_DOWNLOADS_PER_MINUTE = 10


@signed_in
def submit(request: SignedIn, slug: str) -> HttpResponse:
    event, now = find_event(request, slug), timezone.now()
    entry, stage, refusal = None, None, ""
    try:
        entry, index = submitting.require_open(event, request.user, now)
        stage = event.plan.stages[index]
    except RefusedError as error:
        refusal = str(error)
    form = SubmissionForm(request.POST if request.method == "POST" else None, initial=_last_used(entry))
    made: list[Submission] = []
    if succeeds(form, lambda _: made.append(submitting.submit(event, request.user, now, **form.arguments()))):
        return redirect(made[0])
    context = {
        "round": stage,
        "refusal": refusal,
        "form": form,
        "variables": NAMES,
        "code": ownership_code(request.user),
    }
    return show(request, event, "submit_model", **context)


def _last_used(entry: Entry | None) -> dict[str, Any]:
    last = Submission.objects.filter(version__entry=entry).order_by("pk").last() if entry else None
    if last is None or not (options := last.version.manifest.get("options")):
        return {"template": read_template(), **Sampling().model_dump()}
    return {"repo": last.repo, "template": options["template"], **options["sampling"]}


@require_safe
def show_submission(request: HttpRequest, version_id: int) -> HttpResponse:
    submission, private = reading.find_submission(version_id, request.user)
    context: dict[str, Any] = {"submission": submission, "version": submission.version, "private": private}
    if submission.is_under_way:
        context["played"] = submission.games.count()
        context["ends_at"] = reading.analysis_ends_at(submission, timezone.now())
    if submission.status == Submission.Status.SCORED:
        context["overview"] = reading.overview_of(submission, private)
        context["games"] = submission.games.defer("record", "positions")
    context["is_organiser"] = submission.event.is_organised_by(request.user)
    context["team"] = submission.event.registrations.filter(entry=submission.version.entry_id).first()
    return render(request, "language_models/submission.html", context | {"set_aside_form": SetAsideForm()})


@require_safe
def show_game(request: HttpRequest, version_id: int, number: int) -> HttpResponse:
    from tiltyard.league.language_models.scoring import assess
    from tiltyard.reports.evaluation import game_viewer

    submission, private = reading.find_submission(version_id, request.user)
    game = get_object_or_404(submission.games.all(), number=number)
    if submission.status != Submission.Status.SCORED:
        return redirect(submission)
    asked = request.GET.get("ply", "")[:6]
    [assessed] = assess(submission, [game])
    viewer = game_viewer(assessed, private=private, ply=int(asked) if asked.isdecimal() else None)
    event = submission.event
    is_open = not (submission.is_baseline or event.is_final)
    context = {"game": game, "viewer": viewer, "may_flag": is_open and judging.may_flag(event, request.user)}
    return render(request, "language_models/game.html", context | {"submission": submission})


@signed_in
@require_http_methods(["GET", "HEAD", "POST"])
def flag_game(request: SignedIn, version_id: int, number: int) -> HttpResponse:
    submission, _ = reading.find_submission(version_id, request.user)
    event, user, version = submission.event, request.user, submission.version
    judging.require_may_flag(event, user)
    game = get_object_or_404(submission.games.defer("record", "positions"), number=number)
    form = form_for(request, SuspicionForm)
    if succeeds(
        form,
        lambda v: judging.flag_evaluation_game(event, user, version, number, v["reason"], timezone.now()),
    ):
        messages.success(
            request, "Flagged. A judge will read the template, and the verdict will be in the log."
        )
        return redirect("language_models:game", version_id, number)
    return show(request, event, "flag_evaluation_game", submission=submission, game=game, form=form)


@signed_in
@require_safe
def download(request: SignedIn, version_id: int) -> HttpResponse:
    submission, private = reading.find_submission(version_id, request.user)
    if not private:
        raise Http404
    spend_for_request(request, "downloads of evaluations", _DOWNLOADS_PER_MINUTE, 60)
    lines = "".join(f"{record}\n" for record in submission.games.values_list("record", flat=True))
    name = f"{submission.event.slug}-{submission.version.number}.jsonl"
    headers = {"Content-Disposition": str(content_disposition_header(True, name))}
    return HttpResponse(lines, "application/jsonl; charset=utf-8", headers=headers)


@signed_in
@require_POST
def try_again(request: SignedIn, version_id: int) -> HttpResponse:
    submission = reading.find_for_organiser(version_id, request.user)
    try:
        organising.try_again(submission, request.user, timezone.now())
    except RefusedError as error:
        messages.error(request, str(error))
    return redirect(submission)


@signed_in
@require_POST
def set_aside(request: SignedIn, version_id: int) -> HttpResponse:
    submission, form = reading.find_for_organiser(version_id, request.user), SetAsideForm(request.POST)
    if not succeeds(
        form, lambda v: organising.set_aside(submission, request.user, v["reason"], timezone.now())
    ):
        messages.error(request, " ".join(str(text) for errors in form.errors.values() for text in errors))
    return redirect(submission)


@signed_in
@require_POST
def score_again(request: SignedIn, slug: str) -> HttpResponse:
    event = find_event(request, slug)
    try:
        organising.score_again(event, request.user, timezone.now())
        messages.success(request, "The stored games are being scored again.")
    except RefusedError as error:
        messages.error(request, str(error))
    return redirect(event)
