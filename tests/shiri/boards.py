"""Ways in to ShiRi's compiled rules, which Python cannot call directly."""

import numba
import numpy as np
from hypothesis import strategies as st

from tiltyard.games import DrawRules, get_game
from tiltyard.inside.shiri import rules
from tiltyard.inside.shiri.moves import MOST_MOVES, to_uci

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"
PASSING_PINS = "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1"
PROMOTIONS = "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1"
PROMOTING_CAPTURE = "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8"
STARTS = {
    "chess": [
        get_game("chess").start_fen,
        KIWIPETE,
        PASSING_PINS,
        PROMOTIONS,
        PROMOTING_CAPTURE,
        "8/8/8/3k4/8/3K4/8/7R b - - 80 90",
        "8/2b5/4k3/3n4/3BK3/8/8/8 w - - 0 1",
    ],
    "breakthrough": [*get_game("breakthrough").check_fens, "BB4BB/2B2B2/B6B/3BW3/W6W/2W2W2/8/WW4WW b"],
}


@numba.njit
def _inspect(board, moves, scratch):
    return rules.list_moves(board, moves), rules.verdict(board, scratch)


def inspect(board, black):
    """The legal moves in UCI, and the verdict."""
    moves = np.zeros((2, MOST_MOVES), np.int64)
    total, verdict = _inspect(board, moves[0], moves[1])
    return [to_uci(move, black) for move in moves[0, :total].tolist()], verdict


@numba.njit
def _perft(board, depth, moves):
    total = rules.list_moves(board, moves[depth])
    if depth == 1:
        return total
    leaves = 0
    for index in range(total):
        leaves += _perft(rules.play(board, moves[depth, index]), depth - 1, moves)
    return leaves


def perft(board, depth):
    return _perft(board, depth, np.zeros((depth + 1, MOST_MOVES), np.int64))


@st.composite
def games(draw, name):
    """A start position, and random moves from it, perhaps to the end of the game."""
    fen, dice = draw(st.sampled_from(STARTS[name])), draw(st.randoms(use_true_random=True))
    position, moves = get_game(name).start(fen), []
    for _ in range(draw(st.integers(0, 120))):
        if position.ending(DrawRules()):
            break
        moves.append(dice.choice(position.legal_moves()))
        position.push(moves[-1])
    return fen, moves


def callable_from_python(function):
    return numba.njit(lambda *arguments: function(*arguments))
