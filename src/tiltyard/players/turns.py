"""A turn as `choose_move` and the house get it. Of a secret game it has only the seat's view and moves."""

from collections.abc import Mapping

from pydantic import JsonValue

from tiltyard.games import Game
from tiltyard.players.base import NewGame, Request


def rules_for_sandbox(game: Game) -> JsonValue:
    """The file that `turn.state` comes from."""
    if not game.gives_state:
        return None
    return {"source": game.file.source, "label": game.file.label, "is_plugin": game.is_plugin}


def libraries_for_sandbox(game: Game) -> tuple[str, ...]:
    return game.file.libraries if game.gives_state else ()


def turn_message(
    game: Game, setup: NewGame, request: Request, with_state: bool = True
) -> Mapping[str, object]:
    turn = {
        "seat": request.colour.seat,
        "view": request.fen,
        "legal_moves": request.legal_moves(game),
        "time_left_ms": request.clock_ms,
        "increment_ms": request.increment_ms,
    }
    if not (with_state and game.gives_state):
        return turn
    if game.is_plugin:
        return turn | {
            "options": game.file.options,
            "moves": [*setup.start_fen.splitlines(), *request.history],
        }
    # A position that is asked for on its own has no history.
    start = setup.start_fen if request.history else request.fen
    return turn | {"options": {"position": start}, "moves": list(request.history)}
