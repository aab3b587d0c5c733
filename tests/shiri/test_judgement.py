"""What she knows of the games beyond their rules."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shiri import boards
from tiltyard.games import Colour, get_game
from tiltyard.inside.shiri import chess_tactics, rules, search
from tiltyard.inside.shiri.mind import GAMES, Mind
from tiltyard.inside.shiri.moves import DECIDED, KIND_BITS, MOST_MOVES, NO_MOVE, TRAITS, from_uci, to_uci

pytestmark = pytest.mark.slow

exchange = boards.callable_from_python(chess_tactics.exchange)
play, describe, endangered, forcing_move = map(
    boards.callable_from_python, (rules.play, rules.describe, rules.endangered, rules.forcing_move)
)


@pytest.mark.parametrize(
    ("fen", "move", "pawns"),
    [
        ("4k3/8/8/3n4/8/8/8/3RK3 w - - 0 1", "d1d5", 3),
        ("4k3/8/4p3/3n4/8/8/8/3RK3 w - - 0 1", "d1d5", -2),
        # The second rook takes through the first, so Black does better not to take back with the queen.
        ("3qk3/8/8/3n4/8/8/3R4/3RK3 w - - 0 1", "d2d5", 3),
        ("3rk3/3r4/8/3p4/8/8/3R4/3RK3 w - - 0 1", "d2d5", -4),
        # A king cannot take a defended piece.
        ("4k3/3p4/8/1B6/8/8/8/3QK3 w - - 0 1", "d1d7", 1),
        ("4k3/3p4/8/8/8/8/8/3QK3 w - - 0 1", "d1d7", -8),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1", "e5d6", 1),
        ("4k3/P7/8/8/8/8/8/4K3 w - - 0 1", "a7a8q", 8),
        ("1r2k3/P7/8/8/8/8/8/4K3 w - - 0 1", "a7a8q", -1),
        ("4k1n1/8/8/6P1/8/8/8/4K3 b - - 0 1", "g8f6", -3),
    ],
)
def test_an_exchange_is_worth_what_best_play_on_its_square_gives(fen, move, pawns):
    assert exchange(GAMES["chess"].parse(fen), from_uci(move, " b " in fen)) == pawns


@pytest.mark.parametrize("name", GAMES)
@settings(max_examples=100)
@given(data=st.data())
def test_a_playout_moves_legally_and_every_move_has_traits_within_the_direction(name, data):
    fen, moves = data.draw(boards.games(name))
    position = get_game(name).start(fen)
    for move in moves:
        board, black = GAMES[name].parse(position.fen()), position.turn is Colour.BLACK
        forced = forcing_move(board, np.zeros(MOST_MOVES, np.int64))
        assert forced == NO_MOVE or position.is_legal(to_uci(forced, black))
        packed = from_uci(move, black)
        assert 0 <= describe(board, packed, play(board, packed), endangered(board)) >> KIND_BITS < TRAITS
        position.push(move)


@pytest.mark.parametrize(
    ("name", "fen", "least", "most"),
    [
        # She takes a free queen, leaves a defended pawn, and sees that a knight alone does not win.
        ("chess", "rnb1kbnr/pppp1ppp/8/4p1q1/3P4/8/PPP1PPPP/RNBQKBNR w KQkq - 0 3", 8, 12),
        ("chess", "rnbqkbnr/ppp2ppp/4p3/3p4/8/5Q2/PPPPPPPP/RNB1KBNR w KQkq - 0 3", -1, 1),
        ("chess", "4k3/7p/8/8/8/8/8/1N2K3 w - - 0 1", 0, 0.5),
        ("chess", "3r2k1/5ppp/8/8/8/8/8/3RK3 w - - 0 1", DECIDED, DECIDED),
        ("breakthrough", "BBBBBBBB/BBB1BBBB/8/8/8/3B4/WWWWWWWW/WWWWWWWW w", 0.5, 2),
        ("breakthrough", "BBBBBBBB/8/8/8/8/8/B7/W1WWWWWW w", -DECIDED, -DECIDED),
    ],
)
def test_a_playout_settles_the_captures_that_pay(name, fen, least, most):
    mind = Mind(name, fen, nodes=0)
    assert least <= search.lead(mind.board, mind.tree) <= most
