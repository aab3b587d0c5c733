"""Whose fault it is that a model cannot be served.

A model is blamed only by comparison: another one, its control, must get through what it failed at, on this
worker and at this time. An outage, a broken installation or a sick machine fails the control too.
"""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from django.db.models import QuerySet

from tiltyard.arena.serving import ServerSettings
from tiltyard.arena.serving.host import forget_model
from tiltyard.arena.serving.probe import probe
from tiltyard.arena.serving.process import model_home
from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.intake.hub.client import HubFile, NotApproved
from tiltyard.intake.llm.fetching import fetch_model, kept_model
from tiltyard.intake.llm.model import JSON_BYTES, Model
from tiltyard.league.jobs import stopping, supervisor
from tiltyard.league.language_models.checking import source_of
from tiltyard.league.language_models.findings import Finding, ModelsAtFault
from tiltyard.league.language_models.models import Submission
from tiltyard.players.llm.unanswered import Question

_UNTOLD = "Whose fault this is cannot be told:"
_CONTROLS_SEEN, _CONTROLS_TRIED = 200, 3
# Two trainings of one model differ by a few bytes.
_NEARLY = 0.99
# Converting weights writes them out up to twice, and may widen them.
_DISK_PER_WEIGHT = 4


def model_of(submission: Submission) -> Model:
    """Raises RefusedError if the Hub will not give it, and this worker has no copy."""
    model = kept_model(submission.repo, submission.sha) or fetch_model(*source_of(submission))
    Submission.objects.filter(pk=submission.pk).update(weight_bytes=model.facts.weight_bytes)
    # A fault's message may be shown with a public game, and a gated repo's name is its owner's affair.
    return replace(model, name=submission.version.entry.name)


def explain_absence(refusals: dict[Submission, RefusedError]) -> PlatformFault:
    findings = {}
    for submission, refusal in refusals.items():
        if not _is_withheld(submission):
            return PlatformFault(
                f"The model can no longer be fetched. {refusal} {_UNTOLD} "
                "Hugging Face did not both refuse it again and serve another repo in the same way."
            )
        reason = f"The model of {submission.version.entry.name} can no longer be read on Hugging Face."
        evidence = f"{refusal} Other repos can be read, and the worker has no copy."
        findings[submission.pk] = Finding(reason, evidence, is_lasting=False)
    return ModelsAtFault(findings)


def explain_failure(
    fault: PlatformFault, unanswered: dict[Submission, list[Question]], server: ServerSettings
) -> PlatformFault:
    """Each model is examined alone, since two that share an accelerator can break each other."""
    findings = {}
    try:
        for submission, questions in unanswered.items():
            if finding := _examine(submission, questions, server):
                findings[submission.pk] = finding
    except (PlatformFault, RefusedError) as doubt:
        return PlatformFault(f"{_UNTOLD} {doubt}\n\nThe first failure: {fault}")
    if not findings:
        return PlatformFault(f"{_UNTOLD} a new server did not fail again.\n\nThe first failure: {fault}")
    return ModelsAtFault(findings)


def _examine(submission: Submission, questions: Sequence[Question], server: ServerSettings) -> Finding | None:
    def breaks(model: Model) -> str | None:
        return probe(supervisor(), model, server, questions, stopping)

    model = model_of(submission)
    if not breaks(model):
        return None
    control = _control_for(submission, model)
    # The team reads these messages, so nothing that a control raises or logs goes into them.
    is_sound = False
    with suppress(PlatformFault):
        is_sound = not breaks(control)
    if not is_sound:
        raise PlatformFault("the server fails with a model that was scored before, so look at the worker.")
    if shutil.disk_usage(model.folder).free < _DISK_PER_WEIGHT * model.facts.weight_bytes:
        raise PlatformFault("the worker's disk is nearly full.")
    # Our copy may be damaged. It stays if it is the only one.
    if not _refusal_of(submission):
        forget_model(model_home(model))
    if not (failure := breaks(model_of(submission))):
        return None
    reason = f"The model of {model.name} keeps breaking its server, where another of its kind and size works."
    return Finding(reason, failure, is_lasting=True)


def _control_for(submission: Submission, model: Model) -> Model:
    """Of the same type and no smaller, so that what our server cannot take is not held against a team."""
    alike = _others(submission).filter(
        status=Submission.Status.SCORED,
        version__measures__type=model.facts.model_type,
        weight_bytes__gte=int(_NEARLY * model.facts.weight_bytes),
    )
    smallest = alike.order_by("weight_bytes", "-pk")[:_CONTROLS_SEEN]
    for each in sorted(smallest, key=lambda it: not kept_model(it.repo, it.sha))[:_CONTROLS_TRIED]:
        with suppress(RefusedError, PlatformFault):
            return model_of(each)
    raise PlatformFault("no other model of this type, and at least this size, is at hand to compare it with.")


def _is_withheld(submission: Submission) -> bool:
    refusal = _refusal_of(submission)
    if refusal is None:
        return False
    # If a gated repo no longer lets us in, it may be our token that changed.
    needs_token = submission.gated and isinstance(refusal, NotApproved)
    others = _others(submission).exclude(repo__iexact=submission.repo).filter(version__status="passed")
    if needs_token or not submission.gated:
        others = others.filter(gated=needs_token)
    # One of each entrant's, since a team may take all of its repos away at once.
    controls = {
        each.version.entry_id: each for each in others.order_by("-is_baseline", "-pk")[:_CONTROLS_SEEN]
    }
    with suppress(PlatformFault):
        return any(not _refusal_of(each) for each in list(controls.values())[:_CONTROLS_TRIED])
    return False


def _refusal_of(submission: Submission) -> RefusedError | None:
    """Raises PlatformFault if the Hub does not answer either way."""
    hub, commit = source_of(submission)
    try:
        hub.read(commit, HubFile("config.json"), JSON_BYTES)
    except RefusedError as refusal:
        return refusal
    return None


def _others(submission: Submission) -> QuerySet[Submission]:
    others = Submission.objects.exclude(sha__in=("", submission.sha))
    return others.select_related("version__entry__entrant").defer("version__manifest", "version__log")
