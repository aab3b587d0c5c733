import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import shared_case
from tiltyard.faults import InputError
from tiltyard.games import DrawRules, Result, Termination, get_game

GAME = get_game("breakthrough")
DRAWS = DrawRules()


def perft(position, depth):
    moves = position.legal_moves()
    if depth == 1:
        return len(moves)
    total = 0
    for move in moves:
        child = copy.deepcopy(position)
        child.push(move)
        total += perft(child, depth - 1)
    return total


@pytest.mark.parametrize(
    ("depth", "count"),
    [(1, 22), (2, 484), (3, 11_132), (4, 256_036), pytest.param(5, 6_182_818, marks=pytest.mark.slow)],
)
def test_move_counts_are_openspiels(depth, count):
    assert perft(GAME.start(), depth) == count


def test_whole_games_agree_with_openspiel():
    games = [json.loads(line) for line in shared_case("breakthrough-games.jsonl").read_text().splitlines()]
    assert games
    for game in games:
        position = GAME.start()
        for ply in game["plies"]:
            assert position.ending(DRAWS) is None
            assert (position.fen(), sorted(position.legal_moves())) == (ply["fen"], ply["legal"].split())
            position.push(ply["move"])
        assert position.ending(DRAWS).result == game["result"]


def test_a_piece_captures_only_diagonally():
    assert sorted(GAME.start("8/8/8/BB6/W7/8/8/8 w").legal_moves()) == ["a4b5"]


@pytest.mark.parametrize(
    ("fen", "move", "result", "termination"),
    [
        ("B7/1W5B/8/8/8/8/8/8 w", "b7b8", Result.WHITE_WINS, Termination.REACHED_GOAL),
        ("8/8/8/3B4/4W3/8/8/8 b", "d5e4", Result.BLACK_WINS, Termination.NO_MOVES),
    ],
)
def test_the_far_rank_or_the_last_piece_wins(fen, move, result, termination):
    position = GAME.start(fen)
    position.push(move)
    ending = position.ending(DRAWS)
    assert (ending.result, ending.termination, position.legal_moves()) == (result, termination, [])


@pytest.mark.parametrize(
    "fen", ["8/8/8/8/8/8/8/8 w", "W7/8/8/8/8/8/8/B7 w", GAME.start_fen[:-2], get_game("chess").start_fen]
)
def test_a_bad_position_is_refused(fen):
    with pytest.raises(InputError):
        GAME.start(fen)


@settings(max_examples=20)
@given(
    st.randoms(use_true_random=True), st.from_regex(r"([a-h][1-8]){2}", fullmatch=True) | st.text(max_size=5)
)
def test_every_game_ends_in_a_win_for_the_last_mover(random, attempt):
    position = GAME.start()
    while not (ending := position.ending(DRAWS)):
        assert GAME.start(position.fen()).legal_moves() == position.legal_moves()
        assert position.is_legal(attempt) == (attempt in position.legal_moves())
        position.push(random.choice(position.legal_moves()))
    assert ending.result is Result.win_for(position.turn.other)


@given(st.integers(0, 50), st.integers(0, 3), st.text("WB189/ wb\u0663", max_size=3) | st.text())
def test_a_damaged_fen_parses_or_is_refused(at, cut, text):
    try:
        position = GAME.start(GAME.start_fen[:at] + text + GAME.start_fen[at + cut :])
    except InputError:
        return
    assert GAME.start(position.fen()).legal_moves() == position.legal_moves()
