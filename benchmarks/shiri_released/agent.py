"""ShiRi as release 0.1.0 had her, at Breakthrough. strength.py puts her package beside this file.

She budgets her clock as the house does, and assumes an increment of 0.1 s.
"""

import random

from shiri.mind import GAMES, Mind, warm_up

INCREMENT_S = 0.1
GAME = "breakthrough"

warm_up(GAME)
mind = None


def get_move(fen, time_left_ms):
    global mind
    mind = mind or Mind(GAME, fen, random.SystemRandom().getrandbits(31))
    clock_s = time_left_ms / 1000
    mind.board = GAMES[GAME].parse(fen)
    seconds = min((clock_s / 20 + INCREMENT_S) * clock_s / (clock_s + 1.5), clock_s / 2)
    move = mind.think(seconds, may_stop_early=True).move
    # Her memory needs only the number of plies, and Breakthrough has no repetition.
    mind.history += [move, "reply"]
    return move
