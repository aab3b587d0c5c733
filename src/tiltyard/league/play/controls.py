"""Who may stop a game."""

from django.core.exceptions import PermissionDenied

from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Viewer
from tiltyard.league.play.models import Game
from tiltyard.league.play.results import stop_game


def may_stop(game: Game, viewer: Viewer) -> bool:
    """Never a player whose opponent is another person: it would be a way out of losing."""
    if not viewer.is_authenticated or game.kind in (Game.Kind.TOURNAMENT, Game.Kind.EVALUATION):
        return False
    against_house = any(seat.entry.entrant.is_house for seat in game.seats.all())
    return viewer.is_organiser or (game.created_by_id == viewer.pk and against_house and not game.rated)


def stop(game: Game, user: User) -> bool:
    """Returns False if the game was already over."""
    if not may_stop(game, user):
        raise PermissionDenied("You can stop only your own games against the house.")
    who = "the player who started it" if game.created_by_id == user.pk else "an organiser"
    return stop_game(game, f"The game was stopped by {who}. It has no result, and no rating changes.")
