import sys

import pytest

from tiltyard.games import GAMES, DrawRules
from tiltyard.inside import house
from tiltyard.players.base import NewGame, Request
from tiltyard.players.turns import rules_for_sandbox, turn_message


def choices(kind, game, fen, seeds=range(20)):
    game = GAMES[game]
    # Each game's rules are loaded under one name, as a sandbox has only one game.
    sys.modules.pop("_tiltyard_game", None)
    handle = house.load({"house": kind, "rules": rules_for_sandbox(game)})
    turn = game.start(fen).turn
    request = Request(fen, turn, (), None, None, 0, None, 1)
    message = turn_message(game, NewGame(game.key, fen, turn, 0), request)
    return [handle({**message, "seed": seed})["move"] for seed in seeds]


@pytest.mark.parametrize("game", GAMES)
def test_a_seed_fixes_the_move_and_every_move_can_come_up(game):
    fen = GAMES[game].start_fen
    moves = choices("random", game, fen, range(200))
    assert moves == choices("random", game, fen, range(200))
    assert set(moves) == set(GAMES[game].start().legal_moves())


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("kind", ["random", "greedy"])
def test_it_plays_legal_moves_to_the_end(game, kind):
    position = GAMES[game].start()
    while not position.ending(DrawRules()):
        [move] = choices(kind, game, position.fen(), [1])
        assert position.is_legal(move)
        position.push(move)


@pytest.mark.parametrize(
    ("game", "fen", "best"),
    [
        ("chess", "7k/8/6K1/8/8/7r/6P1/R7 w - - 0 1", {"a1a8"}),
        ("chess", "7k/8/8/2r1n3/3P4/8/8/K7 w - - 0 1", {"d4c5"}),
        ("chess", "7k/8/8/3pP3/8/8/8/K7 w - d6 0 1", {"e5d6"}),
        ("breakthrough", "8/W7/8/8/8/4B3/3W4/8 w", {"a7a8", "a7b8"}),
        ("breakthrough", "8/3B4/4W3/1B6/W7/8/8/8 b", {"d7e6"}),
        ("breakthrough", "8/7B/8/W7/8/8/7W/8 w", {"a5a6", "a5b6"}),
    ],
)
def test_greedy_takes_a_win_then_the_best_capture_then_the_longest_advance(game, fen, best):
    assert set(choices("greedy", game, fen)) == best
