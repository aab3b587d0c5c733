"""Putting a submission on its way: each function queues the step that is due."""

from tiltyard.competitions.evaluation import EvaluationStage
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import clear_verdicts
from tiltyard.league.events.models import Event
from tiltyard.league.jobs import Priority
from tiltyard.league.language_models import jobs
from tiltyard.league.language_models.models import Submission

Status = Submission.Status
_PROVISIONAL_DEPTH = 12
_RESCORED_AT_ONCE = 50


def go_on(submission: Submission) -> None:
    """Queues the first step that is not done."""
    if not submission.inspected:
        jobs.inspect.enqueue(submission.pk, owner=submission.owner)
    elif submission.games.count() < submission.plan.games:
        # The mark to beat is of most use when it is known early.
        priority = Priority.LIVE if submission.is_baseline else Priority.NORMAL
        jobs.play.enqueue(submission.pk, owner=submission.owner, priority=priority)
    else:
        start_analysis(submission)


def resume(submission: Submission) -> bool:
    """For one that is held up or ruled out. Games that were played stand."""
    stopped = Submission.objects.filter(pk=submission.pk, status__in=(Status.HELD, Status.RULED_OUT))
    if not stopped.update(status=Status.CHECKING, note="", ruled_at=None):
        return False
    unchecked = Version.objects.filter(
        pk=submission.pk, status__in=(Version.Status.ERROR, Version.Status.FAILED)
    )
    clear_verdicts(unchecked)
    submission.refresh_from_db()
    go_on(submission)
    return True


def start_analysis(submission: Submission) -> None:
    """The old score goes at once, so that no leaderboard mixes two kinds of scoring."""
    depth = submission.plan.depth
    Submission.objects.filter(pk=submission.pk).update(
        status=Status.ANALYSING,
        depth=depth,
        analysis_began_at=None,
        provisional_depth=_PROVISIONAL_DEPTH if depth > _PROVISIONAL_DEPTH else 0,
        provisional_summary={},
    )
    jobs.deal_positions.enqueue(submission.pk, owner=submission.owner)


def rescore_outdated(event: Event) -> None:
    """Only a batch, since the caller holds the database. The next tick goes on."""
    from tiltyard.league.language_models.scoring import SCORING_VERSION

    analysed = event.model_submissions.filter(
        status__in=(Status.ANALYSING, Status.SCORED), analysis_began_at__isnull=False
    )
    for index, stage in enumerate(event.plan.stages):
        if isinstance(stage, EvaluationStage):
            analysed = analysed.exclude(stage_index=index, depth=stage.depth, scoring_version=SCORING_VERSION)
    batch = list(analysed.select_related("version__entry").order_by("pk")[:_RESCORED_AT_ONCE])
    for submission in batch:
        start_analysis(submission)
