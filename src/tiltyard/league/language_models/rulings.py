"""What the platform does about a model that is at fault. Each ruling is logged, told, and can be undone."""

from datetime import datetime

from django.db import transaction

from tiltyard.competitions.state import Progress
from tiltyard.files import KB, printable
from tiltyard.games import Colour, Result
from tiltyard.intake.agent import Problem
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check
from tiltyard.league.events import audit, fixtures
from tiltyard.league.events.models import Event, Fixture
from tiltyard.league.events.waking import changed
from tiltyard.league.language_models import jobs
from tiltyard.league.language_models.findings import Finding, ModelsAtFault
from tiltyard.league.language_models.models import Submission
from tiltyard.league.play.models import Game

NOTE_LIMIT = 4 * KB


@transaction.atomic
def rule_out(submission: Submission, finding: Finding, now: datetime) -> None:
    version = submission.version
    problems = [Problem(text=finding.reason)]
    record_check(version, Version.Status.FAILED, problems=problems, measures=version.measures, now=now)
    event = Event.objects.locked(submission.event_id)
    under_way = Submission.objects.filter(pk=submission.pk, status__in=Submission.UNDER_WAY)
    if under_way.update(status=Submission.Status.RULED_OUT, note=_note(finding), ruled_at=now):
        audit.record(event, None, "ruled out", f"{submission}. {finding.reason}", now)
        jobs.tell_of_ruling.enqueue(submission.pk)
        changed(event)


@transaction.atomic
def forfeit_game(game: Game, seated: dict[Colour, Submission], fault: ModelsAtFault, now: datetime) -> None:
    """Only this game is lost, so a team that puts its repo back plays the next."""
    losers = {colour: each for colour, each in seated.items() if each.pk in fault.findings}
    event = Event.objects.locked(next(iter(losers.values())).event_id)
    fixture = Fixture.objects.filter(game=game, progress=Progress.PLAYING).first()
    if fixture is None or not (fault.is_lasting or fixture.faults + 1 >= event.plan.attempts):
        return
    result = Result.WHITE_WINS if Colour.BLACK in losers else Result.BLACK_WINS
    reasons = " ".join(finding.reason for finding in fault.findings.values())
    fixtures.forfeit(fixture.pk, Result.NONE if len(losers) > 1 else result, now, f"Forfeited. {reasons}")
    audit.record(event, None, "forfeited", f"{fixture}. {reasons}", now)
    for each in losers.values():
        Submission.objects.filter(pk=each.pk).update(note=_note(fault.findings[each.pk]))
        jobs.tell_of_forfeit.enqueue(each.pk, fixture.pk)
    changed(event)


def _note(finding: Finding) -> str:
    return printable(str(finding))[:NOTE_LIMIT]
