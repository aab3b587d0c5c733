from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.registry import declare

# With no retry, an unforeseen error uses up an attempt like any other platform fault.
play_game = declare("play.play_game", Queue.GAMES, retries=0)
warm_entry = declare("play.warm_entry", Queue.BACKGROUND, retries=0)
forget_output = declare("play.forget_output", Queue.CHORES)
sweep_games = declare("play.sweep_games", Queue.CHORES, retries=0)
