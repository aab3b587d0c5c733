from typing import Any

from django.db.models import F, QuerySet

from tiltyard.games import Colour
from tiltyard.league import statements
from tiltyard.league.accounts import hooks as account_hooks
from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import hooks as entry_hooks
from tiltyard.league.entries.models import Entrant
from tiltyard.league.play import hooks as play_hooks
from tiltyard.league.play.forgetting import erase_name, withdraw
from tiltyard.league.play.jobs import forget_output
from tiltyard.league.play.models import Attempt, Game, Seat
from tiltyard.league.play.records import redacted
from tiltyard.league.play.withholding import is_withheld, withheld
from tiltyard.records.game import GameRecord


@entry_hooks.entrant_closed.register
def leave_games(entrant: Entrant, eraser: Eraser) -> None:
    withdraw(entrant)
    erase_name(entrant, eraser)
    forget_output.enqueue(entrant.pk)


@statements.compiled
def _deleted_players(game_id: int) -> QuerySet[Entrant]:
    return Entrant.objects.filter(entries__seats__game=game_id, deleted_at__isnull=False)


@play_hooks.game_ended.register
def forget_if_deleted_meanwhile(game: Game) -> None:
    """A tournament's game goes on when its player's account is deleted."""
    if game.kind == Game.Kind.TOURNAMENT:
        for entrant in _deleted_players(game.pk):
            forget_output.enqueue(entrant.pk)


@account_hooks.exporting_account.register
def export_games(user: User) -> dict[str, Any]:
    seats = Seat.objects.filter(entry__entrant__members=user).exclude(game__kind=Game.Kind.PRACTICE)
    columns = {
        "id": "game_id",
        "game": "game__game_type",
        "colour": "colour",
        "version": "version__number",
        "opponent": "opponent__entrant__name",
        "result": "game__result",
        "termination": "game__termination",
        "finished_at": "game__finished_at",
        "rating_before": "rating_before",
        "rating_after": "rating_after",
    }
    games = [
        dict(zip(columns, row, strict=True))
        for row in seats.order_by("game_id").values_list(*columns.values())
    ]
    for game in games:
        game["log"] = _log_of(game["id"], Colour(game["colour"]))
    return {"games": games}


def _log_of(game_id: int, colour: Colour) -> dict[str, Any] | None:
    """What one side printed, and how it failed. None until the game is over."""
    last = Attempt.objects.filter(game=game_id, number=F("game__attempt"))
    stored = last.values_list("record", flat=True).first()
    if not stored:
        return None
    record = GameRecord.model_validate(stored)
    if record.deal and is_withheld(Game.objects.get(pk=game_id)):
        record = withheld(record)
    # The other side's moves lose their output here.
    moves = enumerate(redacted(record, [colour]).moves, 1)
    return {
        "output": record.seats[colour].output if colour in record.seats else "",
        "moves": [
            {"ply": ply, "uci": move.uci, "output": move.output, "notes": move.notes}
            for ply, move in moves
            if move.output or move.notes
        ],
        "failures": [
            failure.model_dump(mode="json") for failure in record.failures if failure.colour is colour
        ],
    }
