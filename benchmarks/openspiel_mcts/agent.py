"""OpenSpiel's C++ MCTS bot at Breakthrough, as a zip agent that budgets its clock as ShiRi does.

It plays from the usual start position only, and assumes an increment of 0.1 s.
"""

import random

import pyspiel

INCREMENT_S = 0.1
GAME = pyspiel.load_game("breakthrough")
# OpenSpiel's first player starts at the top of the board, and is "b".
MIRROR = str.maketrans("12345678", "87654321")
LETTERS = str.maketrans("bw", "WB")

state = GAME.new_initial_state()


def cells_of_state(position):
    return [line[1:].translate(LETTERS) for line in reversed(str(position).splitlines()[:8])]


def cells_of_fen(fen):
    ranks = fen.split()[0].split("/")
    return ["".join("." * int(cell) if cell.isdigit() else cell for cell in rank) for rank in ranks]


def get_move(fen, time_left_ms):
    global state
    candidates = [state, *(state.child(action) for action in state.legal_actions())]
    state = next(candidate for candidate in candidates if cells_of_state(candidate) == cells_of_fen(fen))

    clock_s = time_left_ms / 1000
    seed = random.getrandbits(31)
    bot = pyspiel.MCTSBot(
        GAME,
        pyspiel.RandomRolloutEvaluator(1, seed),
        uct_c=2,
        max_simulations=10**9,
        max_memory_mb=300,
        solve=True,
        seed=seed,
        verbose=False,
        max_wall_clock_time=(clock_s / 20 + INCREMENT_S) * clock_s / (clock_s + 1.5),
    )
    action = bot.step(state)
    move = state.action_to_string(action).removesuffix("*").translate(MIRROR)
    state.apply_action(action)
    return move
