"""What a submission shows, and to whom."""

from datetime import datetime, timedelta

from django.core.cache import cache
from django.db.models import QuerySet
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Viewer
from tiltyard.league.events import judging
from tiltyard.league.events.models import Event
from tiltyard.league.events.organising import require_organiser
from tiltyard.league.language_models.models import Submission

_CACHE_S = 3600


def find_submission(version_id: int, viewer: Viewer) -> tuple[Submission, bool]:
    """With it, whether the viewer may read its repo, template and prompts. Others see only what is scored."""
    submission = get_object_or_404(_visible_to(viewer), pk=version_id)
    is_private = viewer.is_authenticated and (
        submission.version.entry.is_open_to(viewer) or judging.may_read(viewer, submission.version)
    )
    if not (is_private or submission.status == Submission.Status.SCORED):
        raise Http404
    return submission, is_private or submission.is_baseline


def find_for_organiser(version_id: int, viewer: User) -> Submission:
    """Others are refused whether or not it exists, so that they cannot learn which do."""
    submission = _visible_to(viewer).filter(pk=version_id).first()
    require_organiser(viewer, submission.event if submission else None)
    if submission is None:
        raise Http404
    return submission


def _visible_to(viewer: Viewer) -> QuerySet[Submission]:
    found = Submission.objects.select_related("event__competition", "version__entry__entrant")
    return found.filter(event__in=Event.objects.visible_to(viewer))


def overview_of(submission: Submission, private: bool) -> SafeString:
    """Cached, because it is drawn from every game's whole record."""
    from tiltyard.analysis.assessment import Assessment, GameAssessment
    from tiltyard.league.language_models.scoring import assess
    from tiltyard.reports.evaluation import overview

    def link(game: GameAssessment, ply: int) -> str:
        return reverse("language_models:game", args=[submission.pk, game.record.number]) + f"?ply={ply}"

    def draw() -> str:
        games = assess(submission, list(submission.games.all()))
        return str(overview(Assessment(submission.engine, submission.depth, games), link, private=private))

    return mark_safe(cache.get_or_set(submission.overview_key(private), draw, _CACHE_S) or "")


def analysis_ends_at(submission: Submission, now: datetime) -> datetime | None:
    fresh = submission.positions_done - submission.positions_cached
    if submission.analysis_began_at is None or fresh <= 0:
        return None
    pace: timedelta = (now - submission.analysis_began_at) / fresh
    return now + pace * (submission.positions - submission.positions_done)
