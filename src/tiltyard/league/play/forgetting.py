"""Removing from games what belonged to a deleted account. Moves, results and ratings stay."""

from typing import Any

from django.db import transaction

from tiltyard.games import Colour
from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.entries.models import Entrant
from tiltyard.league.play.models import Attempt, Game, GameEvent, Seat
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


def erase_name(entrant: Entrant, eraser: Eraser) -> None:
    """From the sentences that say why a game ended. Those of an ordinary ending name only a colour."""
    games = Game.objects.filter(pk__in=Seat.objects.filter(entry__entrant=entrant).values("game"))
    eraser.rows(games, "reason")
    attempts = Attempt.objects.filter(game__in=games)
    eraser.rows(attempts, "fault")
    for attempt in attempts.filter(eraser.mentions("record__reason")):
        attempts.filter(pk=attempt.pk).update(record=_erased(attempt.record, eraser))
    events = GameEvent.objects.filter(game__in=games)
    for event in events.filter(eraser.mentions("data__reason")):
        events.filter(pk=event.pk).update(data=_erased(event.data, eraser))


def _erased(values: Any, eraser: Eraser) -> Any:
    return values | {"reason": eraser.text(values["reason"])}


def forget_output(entrant_id: int) -> None:
    """Also gives the records today's name. A team that was only renamed keeps its output."""
    for seat in Seat.objects.filter(entry__entrant=entrant_id).select_related("game", "entry__entrant"):
        is_closed = seat.entry.entrant.deleted_at is not None
        if is_closed:
            seat.game.events.filter(data__colour=seat.colour).update(private={})
        for attempt in seat.game.attempts.filter(record__isnull=False):
            with transaction.atomic():
                # Read again under a lock, since the opponent's account may be going too.
                held = Attempt.objects.select_for_update().filter(pk=attempt.pk)
                record = GameRecord.model_validate(held.get().record)
                record = redacted(record, [Colour(seat.colour).other]) if is_closed else record
                stored = record.model_dump(mode="json", exclude_defaults=True)
                held.update(record=stored | {"format": record.format, seat.colour: seat.name})
