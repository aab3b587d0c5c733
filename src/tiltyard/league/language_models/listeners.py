from contextlib import AbstractContextManager
from typing import Any

from django.core.cache import cache
from django.db.models import QuerySet

from tiltyard.games import Colour
from tiltyard.league import statements
from tiltyard.league.accounts import hooks as account_hooks
from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import hooks as entry_hooks
from tiltyard.league.entries.models import Entrant
from tiltyard.league.language_models.models import BaselineGame, Submission
from tiltyard.league.play import hooks as play_hooks
from tiltyard.league.play.models import Game, Seat
from tiltyard.referee.spec import GameSpec


@statements.compiled
def _seats_of_models(game_id: int) -> QuerySet[Seat]:
    seats = Seat.objects.filter(game=game_id, version__submission__isnull=False)
    return seats.select_related("version__submission")


def _submissions(game: Game) -> dict[Colour, Submission]:
    if game.kind != Game.Kind.TOURNAMENT:
        return {}
    return {Colour(seat.colour): seat.version.submission for seat in _seats_of_models(game.pk)}


@play_hooks.around_game.register
def serve_models(game: Game, spec: GameSpec) -> AbstractContextManager[GameSpec] | None:
    if submissions := _submissions(game):
        from tiltyard.league.language_models.playing import served_game

        return served_game(game, spec, submissions)
    return None


@entry_hooks.entrant_closed.register
def forget_models(entrant: Entrant, eraser: Eraser) -> None:
    theirs = Submission.objects.filter(version__entry__entrant=entrant)
    for submission in theirs.exclude(scored_at=None):
        cache.delete_many([submission.overview_key(private) for private in (True, False)])
    BaselineGame.objects.filter(submission__in=theirs).delete()
    theirs.update(status=Submission.Status.SET_ASIDE, repo="", revision="", sha="", note="")
    # An inquest into one model names the others that it tried.
    eraser.rows(Submission.objects.filter(event__registrations__entrant=entrant), "note")


@account_hooks.exporting_account.register
def export_models(user: User) -> dict[str, Any]:
    theirs = Submission.objects.filter(version__entry__entrant__members=user).select_related(
        "version", "event"
    )
    return {
        "language_models": [
            {
                "competition": str(each.event),
                "repo": each.repo,
                "commit": each.sha,
                "status": each.status,
                "score": each.summary,
                **each.version.manifest.get("options", {}),
            }
            for each in theirs
        ]
    }
