"""Removing from games what belonged to a deleted account. Moves, results and ratings stay."""

from tiltyard.games import Colour
from tiltyard.league.entries.models import Entrant
from tiltyard.league.play.models import Attempt, Game, Seat
from tiltyard.league.play.records import redacted
from tiltyard.league.play.results import stop_game
from tiltyard.records.game import GameRecord


def withdraw(entrant: Entrant) -> None:
    """A tournament decides for itself what a withdrawal costs."""
    games = Game.objects.filter(seats__entry__entrant=entrant).distinct()
    for game in games.unfinished().exclude(kind=Game.Kind.TOURNAMENT):
        stop_game(game, "The game was stopped because one of the accounts was deleted.")
    Game.objects.filter(
        pk__in=list(games.filter(kind=Game.Kind.PRACTICE).values_list("pk", flat=True))
    ).delete()


def forget_output(entrant_id: int) -> None:
    for seat in Seat.objects.filter(entry__entrant=entrant_id).select_related("game", "entry__entrant"):
        seat.game.events.filter(data__colour=seat.colour).update(private={})
        for attempt in seat.game.attempts.filter(record__isnull=False):
            record = redacted(GameRecord.model_validate(attempt.record), [Colour(seat.colour).other])
            stored = record.model_dump(mode="json", exclude_defaults=True)
            Attempt.objects.filter(pk=attempt.pk).update(
                record=stored | {"format": record.format, seat.colour: seat.name}
            )
