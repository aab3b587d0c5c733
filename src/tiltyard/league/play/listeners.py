from typing import Any

from tiltyard.league import hooks
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Entrant
from tiltyard.league.play.forgetting import withdraw
from tiltyard.league.play.jobs import forget_output
from tiltyard.league.play.models import Game, Seat


@hooks.deleting_account.register
def leave_games(user: User) -> None:
    if entrant := Entrant.objects.filter(user=user).first():
        withdraw(entrant)
        forget_output.enqueue(entrant.pk)


@hooks.game_ended.register
def forget_if_deleted_meanwhile(game: Game) -> None:
    """A tournament's game goes on when its player's account is deleted."""
    if game.kind == Game.Kind.TOURNAMENT:
        for entrant in Entrant.objects.filter(entries__seats__game=game, deleted_at__isnull=False):
            forget_output.enqueue(entrant.pk)


@hooks.exporting_account.register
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
    rows = seats.order_by("game_id").values_list(*columns.values())
    return {"games": [dict(zip(columns, row, strict=True)) for row in rows]}
