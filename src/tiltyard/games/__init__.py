"""Chess and Breakthrough behind one Game protocol."""

from tiltyard.faults import InputError
from tiltyard.games.base import Colour, DrawRules, Ending, Game, Position, Result, Termination
from tiltyard.games.breakthrough import BREAKTHROUGH
from tiltyard.games.chess import CHESS

__all__ = ["GAMES", "Colour", "DrawRules", "Ending", "Game", "Position", "Result", "Termination", "get_game"]

GAMES = {game.name: game for game in (CHESS, BREAKTHROUGH)}


def get_game(name: str) -> Game:
    try:
        return GAMES[name.strip().lower()]
    except KeyError:
        raise InputError(f"There is no game {name!r}. Choose from: {', '.join(GAMES)}.") from None
