"""Asking for a review, and reading one."""

from django.db import transaction
from markupsafe import Markup

from tiltyard.analysis import Evaluation
from tiltyard.faults import RefusedError
from tiltyard.games.chess import CHESS
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.play.models import Game
from tiltyard.league.play.records import record_of
from tiltyard.league.reviews.jobs import review_game
from tiltyard.league.reviews.models import Review
from tiltyard.reports.replay import Replay
from tiltyard.reports.review.findings import DEFAULT_DEPTH, GameReview, positions_of
from tiltyard.reports.review.page import annotate

MOST_PLIES = 1000
REVIEWS_AN_HOUR = 20


def can_be_reviewed(game: Game) -> bool:
    return game.is_over and game.game_type == CHESS.name and 0 < game.plies <= MOST_PLIES


@transaction.atomic
def request_review(game: Game, user: User) -> None:
    """Asking again does nothing, unless the last try failed."""
    if not can_be_reviewed(game):
        raise RefusedError(f"Only a finished game of chess, of at most {MOST_PLIES} plies, can be reviewed.")
    review, created = Review.objects.get_or_create(game=game, defaults={"depth": DEFAULT_DEPTH})
    if created or review.status == Review.Status.FAILED:
        spend("reviews", user.pk, REVIEWS_AN_HOUR, 3600)
        Review.objects.filter(pk=review.pk).update(status=Review.Status.WAITING)
        review_game.enqueue(game.pk, owner=f"user:{user.pk}")


def review_of(game: Game) -> GameReview | None:
    """It rests on the public record, so it shows nothing of an agent's output."""
    review = Review.objects.filter(game=game, status=Review.Status.READY).first() if game.is_over else None
    if review is None:
        return None
    record = record_of(game)
    evaluations = (Evaluation(centipawns, mate, tuple(line)) for centipawns, mate, line in review.evaluations)
    return GameReview(record, dict(zip(positions_of(record), evaluations, strict=True)))


def add_review(game: Game, replay: Replay) -> list[Markup]:
    """Annotates the replay if the game has a review, and returns the graphs to show with it."""
    review = review_of(game)
    return [annotate(review, replay)] if review else []
