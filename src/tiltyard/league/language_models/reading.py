"""What a submission shows, and to whom."""

from datetime import datetime, timedelta

from django.core.cache import cache
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe

from tiltyard.league.entries.models import Viewer
from tiltyard.league.events import judging
from tiltyard.league.language_models.models import Submission

_CACHE_S = 3600


def find_submission(version_id: int, viewer: Viewer) -> tuple[Submission, bool]:
    """With it, whether the viewer may read its repo, template and prompts. Others see only what is scored."""
    found = Submission.objects.select_related("event__competition", "version__entry__entrant")
    submission = get_object_or_404(found, pk=version_id)
    is_private = viewer.is_authenticated and (
        submission.version.entry.entrant.is_open_to(viewer) or judging.may_read(viewer, submission.version)
    )
    if not (is_private or submission.status == Submission.Status.SCORED):
        raise Http404
    return submission, is_private or submission.is_baseline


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
