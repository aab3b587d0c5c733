"""Where the apps above take part in a game."""

from contextlib import AbstractContextManager

from tiltyard.league.hook import Hook
from tiltyard.league.play.models import Game
from tiltyard.referee.spec import GameSpec

# On a worker, in no transaction, before each attempt. Answers whether it may have ended the game.
# It may raise PlatformFault.
game_starting: Hook[[Game], bool] = Hook()
# Answers with a context manager that is held while the game is played, and yields the spec to play.
around_game: Hook[[Game, GameSpec], AbstractContextManager[GameSpec] | None] = Hook()
# Answers whether a game with this deal is still to be played.
deal_is_needed: Hook[[str], bool] = Hook()
# In the transaction that finishes or cancels the game, after the ratings have changed.
game_ended: Hook[[Game], None] = Hook()
