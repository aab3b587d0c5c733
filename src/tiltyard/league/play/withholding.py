"""Whatever would reveal a deal is kept from everyone, organisers too, until all its games are over."""

import secrets

from tiltyard.games.picture import Shown
from tiltyard.league.play import hooks
from tiltyard.league.play.models import Game
from tiltyard.records.game import GameRecord
from tiltyard.referee.spec import DEAL_BITS


def new_deal() -> str:
    return f"{secrets.randbits(DEAL_BITS):x}"


def is_withheld(game: Game) -> bool:
    if not game.deal:
        return False
    being_played = not game.is_over or Game.objects.unfinished().filter(deal=game.deal).exists()
    return being_played or any(hooks.deal_is_needed(game.deal))


def withheld(record: GameRecord) -> GameRecord:
    """What is left is the spectator's view, who moved, the clocks and how it ended."""
    silent: dict[str, object] = {"output": "", "notes": {}}
    return record.model_copy(
        update={
            "deal": None,
            "seed": None,
            "start": _for_spectators(record.start),
            "moves": [
                move.model_copy(update=silent | {"uci": "", "shown": _for_spectators(move.shown)})
                for move in record.moves
            ],
            "failures": [failure.model_copy(update=silent) for failure in record.failures],
            "seats": {
                colour: seat.model_copy(update={"output": ""}) for colour, seat in record.seats.items()
            },
        }
    )


def _for_spectators(shown: Shown | None) -> Shown | None:
    return shown and shown.model_copy(update={"seats": None})
