"""A submission's way: inspect, play, analyse, score. Each step may be cut off and run again.

The last two are taken twice: for a provisional score, and then for the official one.
"""

from datetime import datetime
from functools import partial

from django.db import transaction
from django.utils import timezone

from tiltyard.faults import RefusedError, TiltyardError
from tiltyard.files import printable
from tiltyard.intake.agent import Problem
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check
from tiltyard.league.events.models import Event
from tiltyard.league.jobs import Priority
from tiltyard.league.jobs.registry import tick
from tiltyard.league.language_models import jobs, notices, rulings
from tiltyard.league.language_models.findings import ModelsAtFault
from tiltyard.league.language_models.models import Submission
from tiltyard.league.language_models.pipeline import go_on, rescore_outdated, start_analysis

Status = Submission.Status

_NOT_CHECKED = Problem(
    text="The site could not check this model. It does not count against today's submissions.",
    fix="The organisers have been told, and can have it tried again.",
)


def _find(submission_id: int, *statuses: str) -> Submission | None:
    found = Submission.objects.filter(pk=submission_id, status__in=statuses)
    wanted = found.exclude(event__phase=Event.Phase.CANCELLED)
    return wanted.select_related("event", "version__entry__entrant").first()


def _give_up(submission_id: int, *arguments: object) -> None:
    error = arguments[-1]
    submission = _find(submission_id, *Submission.UNDER_WAY)
    # The baseline is the organisers' own, and teams are measured against it.
    if submission and isinstance(error, ModelsAtFault) and not submission.is_baseline:
        rulings.rule_out(submission, error.findings[submission.pk], timezone.now())
    elif submission:
        cause = str(error) if isinstance(error, TiltyardError) else f"{type(error).__name__} on a worker."
        submission.status, submission.note = Status.HELD, printable(cause)[: rulings.NOTE_LIMIT]
        submission.save(update_fields=["status", "note"])
        record_check(
            submission.version,
            Version.Status.ERROR,
            problems=[_NOT_CHECKED],
            measures=submission.version.measures,
        )
        jobs.tell_organisers.enqueue(submission_id)


@transaction.atomic
def _refuse(submission: Submission, error: RefusedError) -> None:
    version = submission.version
    record_check(
        version, Version.Status.FAILED, problems=[Problem(text=str(error))], measures=version.measures
    )
    Submission.objects.filter(pk=submission.pk, status=Status.CHECKING).update(status=Status.REFUSED)
    if submission.is_baseline:
        jobs.tell_organisers.enqueue(submission.pk)


@jobs.inspect.handler(give_up=_give_up)
def inspect(submission_id: int) -> None:
    from tiltyard.league.language_models.checking import inspect_repo

    if submission := _find(submission_id, Status.CHECKING):
        try:
            inspect_repo(submission)
        except RefusedError as error:
            _refuse(submission, error)
            return
        with transaction.atomic():
            submission.inspected = True
            submission.save(update_fields=["inspected"])
            go_on(submission)


@jobs.play.handler(give_up=_give_up)
def play(submission_id: int) -> None:
    from tiltyard.league.language_models.playing import play_submission

    if submission := _find(submission_id, Status.CHECKING, Status.PLAYING):
        try:
            play_submission(submission)
        except RefusedError as error:
            if submission.version.is_settled:
                raise
            _refuse(submission, error)
            return
        except ModelsAtFault as fault:
            if not fault.is_lasting:
                raise
            with transaction.atomic():
                _give_up(submission_id, fault)
            return
        with transaction.atomic():
            if _find(submission_id, Status.PLAYING):
                start_analysis(submission)


@jobs.deal_positions.handler(give_up=_give_up)
def deal_positions(submission_id: int) -> None:
    from tiltyard.league.language_models.scoring import begin_analysis

    with transaction.atomic():
        if submission := _find(submission_id, Status.ANALYSING):
            parts = begin_analysis(submission, timezone.now())
            # The official pass goes behind reviews and provisional scores, which someone is waiting to read.
            priority = Priority.NORMAL if submission.is_on_provisional_pass else Priority.BULK
            depth = submission.pass_depth
            for part in range(parts):
                jobs.analyse.enqueue(
                    submission_id, part, parts, depth, priority=priority, owner=submission.owner
                )


@jobs.analyse.handler(give_up=_give_up)
def analyse(submission_id: int, part: int, parts: int, depth: int | None = None) -> None:
    """A part that is left over from another pass is skipped. Jobs that 0.1.0 stored have no `depth`."""
    from tiltyard.league.language_models.scoring import analyse_part

    if submission := _find(submission_id, Status.ANALYSING):
        if depth in (None, submission.pass_depth):
            analyse_part(submission, part, parts)
        jobs.score.enqueue(submission_id)


@jobs.score.handler(give_up=_give_up)
def score(submission_id: int) -> None:
    from tiltyard.league.language_models.scoring import score_if_analysed

    if (submission := _find(submission_id, Status.ANALYSING)) and submission.analysis_began_at:
        go_deeper = partial(jobs.deal_positions.enqueue, submission_id, owner=submission.owner)
        score_if_analysed(submission, timezone.now(), go_deeper)


jobs.tell_organisers.handler()(notices.tell_organisers)
jobs.tell_of_ruling.handler()(notices.tell_of_ruling)
jobs.tell_of_forfeit.handler()(notices.tell_of_forfeit)


@tick(every_s=10)
def follow_scoring_changes(now: datetime) -> None:
    open_events = Event.objects.filter(phase__in=(*Event.LIVE, Event.Phase.PROVISIONAL))
    for event in open_events.filter(pk__in=Submission.objects.values("event")):
        with transaction.atomic():
            rescore_outdated(event)
