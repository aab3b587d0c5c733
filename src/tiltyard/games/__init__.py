"""Every game behind one interface, and the registry that finds them."""

from tiltyard.games.base import Colour, DrawRules, Ending, Game, GameFacts, Position, Result, Termination
from tiltyard.games.breakthrough import BREAKTHROUGH
from tiltyard.games.chess import CHESS
from tiltyard.games.registry import GAMES, get_game, open_game

__all__ = [
    "BREAKTHROUGH", "CHESS", "GAMES", "Colour", "DrawRules", "Ending", "Game", "GameFacts", "Position",
    "Result", "Termination", "get_game", "open_game",
]  # fmt: skip
