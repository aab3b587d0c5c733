"""What organisers do about submissions. Each act is in the competition's log."""

from datetime import datetime

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check
from tiltyard.league.events import audit
from tiltyard.league.events.models import Event
from tiltyard.league.events.organising import acting
from tiltyard.league.language_models import pipeline
from tiltyard.league.language_models.models import Evaluator, Submission

Status = Submission.Status


def try_again(submission: Submission, actor: User, now: datetime) -> None:
    """Games that were played stand. This also takes back a ruling."""
    with acting(submission.event, actor) as event:
        submission.refresh_from_db()
        if submission.status == Status.RULED_OUT and _has_made_its_cut(event, submission):
            raise RefusedError("This round has ended and named who goes on, so the ruling stands.")
        if not pipeline.resume(submission):
            raise RefusedError("Only a submission that is held up or ruled out can be tried again.")
        audit.record(event, actor, "tried again", str(submission), now, concerns=_team_of(submission))


def set_aside(submission: Submission, actor: User, reason: str, now: datetime) -> None:
    """It no longer counts, nor holds its round up. The team's other submissions do."""
    with acting(submission.event, actor) as event:
        if not reason.strip():
            raise RefusedError("Give a reason. The team will read it.")
        if submission.is_baseline:
            raise RefusedError("To replace the baseline, name another in the competition's file.")
        submission.refresh_from_db()
        if event.has_ended_stage(submission.stage_index) and submission.status != Status.HELD:
            raise RefusedError("This round has ended. To take a team out of the final, disqualify it.")
        Submission.objects.filter(pk=submission.pk).update(status=Status.SET_ASIDE, note=reason.strip())
        record_check(submission.version, Version.Status.ERROR, now=now)
        audit.record(
            event, actor, "set aside", f"{submission}. {reason.strip()}", now, concerns=_team_of(submission)
        )


def score_again(event: Event, actor: User, now: datetime) -> None:
    """With whichever Stockfish the workers now have. No game is played again."""
    with acting(event, actor) as held:
        Evaluator.objects.filter(event=held).delete()
        analysed = (Status.ANALYSING, Status.SCORED, Status.HELD)
        outdated = {"status": Status.ANALYSING, "scoring_version": 0, "analysis_began_at": now}
        held.model_submissions.filter(status__in=analysed, depth__gt=0).update(**outdated)
        pipeline.rescore_outdated(held)
        audit.record(held, actor, "scored again", "Every stored game is analysed again.", now)


def _has_made_its_cut(event: Event, submission: Submission) -> bool:
    return event.has_ended_stage(submission.stage_index) and event.plan.makes_a_cut(submission.stage_index)


def _team_of(submission: Submission) -> list[int]:
    return list(submission.version.entry.registrations.values_list("pk", flat=True))
