"""Notices about submissions that went wrong."""

from django.urls import reverse

from tiltyard.league.accounts.models import User
from tiltyard.league.events.audit import tell
from tiltyard.league.events.models import Fixture
from tiltyard.league.language_models.models import Submission


def tell_organisers(submission_id: int) -> None:
    submission = Submission.objects.get(pk=submission_id)
    organisers, event, page = submission.event.organisers(), submission.event, submission.get_absolute_url()
    if submission.status == Submission.Status.HELD:
        text = f"{submission} is held up. {_effect_of_holding(submission)}\n\n{submission.note}"
        tell(organisers, event, "a submission is held up", f"{text}\n\nTry again, or set it aside.", page)
    elif submission.status == Submission.Status.REFUSED:
        text = "Name another in the competition's file, or nobody can be compared with it."
        tell(organisers, event, "the baseline was refused", text, page)


def tell_of_ruling(submission_id: int) -> None:
    submission = Submission.objects.get(pk=submission_id)
    if submission.status == Submission.Status.RULED_OUT:
        text = f"{submission} does not count. The team's other submissions do."
        undoing = "An organiser can have it tried again."
        _tell_all(submission, "a submission is ruled out", text, undoing, submission.get_absolute_url())


def tell_of_forfeit(submission_id: int, fixture_id: int) -> None:
    submission, fixture = Submission.objects.get(pk=submission_id), Fixture.objects.get(pk=fixture_id)
    text = f"{submission.version.entry.name} forfeits a game: {fixture}. Its next game is tried as usual."
    page = reverse("events:fixture", args=[submission.event.slug, fixture.pk])
    _tell_all(submission, "a game is forfeited", text, "An organiser can replay or score it.", page)


def _effect_of_holding(submission: Submission) -> str:
    event, index = submission.event, submission.stage_index
    if event.has_ended_stage(index):
        return "Its round has ended, and the leaderboard lacks its score."
    retry = "" if submission.had_last_try else " It gets one more try after submissions close."
    if event.plan.leads_on_freely(index):
        return f"The competition goes on without its score.{retry}"
    return f"{submission.plan.title} cannot end until it is scored or set aside.{retry}"


def _tell_all(submission: Submission, headline: str, text: str, undoing: str, organisers_page: str) -> None:
    event, body = submission.event, f"{text}\n\n{submission.note}\n\n{undoing}"
    team = User.objects.filter(event_memberships__registration__entry=submission.version.entry_id)
    tell(team, event, headline, body, submission.get_absolute_url())
    tell(event.organisers(), event, headline, body, organisers_page)
