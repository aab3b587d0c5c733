import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shiri import boards
from tiltyard.games import Colour, DrawRules, Result, Termination, get_game
from tiltyard.inside.shiri.mind import GAMES, Mind
from tiltyard.inside.shiri.moves import DRAWN, LOST, OPEN, WINS_NEXT


def referee_perft(name, fen, depth):
    moves = get_game(name).start(fen).legal_moves()
    if depth == 1:
        return len(moves)
    leaves = 0
    for move in moves:
        position = get_game(name).start(fen)
        position.push(move)
        leaves += referee_perft(name, position.fen(), depth - 1)
    return leaves


@pytest.mark.parametrize(("name", "fen"), [(name, fen) for name in GAMES for fen in boards.STARTS[name]])
def test_perft_agrees_with_the_referee(name, fen):
    assert boards.perft(GAMES[name].parse(fen), 3) == referee_perft(name, fen, 3)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "fen", "depth", "leaves"),
    [
        ("chess", get_game("chess").start_fen, 6, 119_060_324),
        ("chess", boards.KIWIPETE, 5, 193_690_690),
        ("chess", boards.PASSING_PINS, 6, 11_030_083),
        ("chess", boards.PROMOTIONS, 5, 15_833_292),
        ("chess", boards.PROMOTING_CAPTURE, 5, 89_941_194),
        ("breakthrough", get_game("breakthrough").start_fen, 6, 149_264_638),
    ],
)
def test_deep_perft_gives_the_known_counts(name, fen, depth, leaves):
    assert boards.perft(GAMES[name].parse(fen), depth) == leaves


@pytest.mark.parametrize("name", GAMES)
@settings(max_examples=100)
@given(data=st.data())
def test_moves_and_endings_agree_with_the_referee_at_every_ply(name, data):
    fen, moves = data.draw(boards.games(name))
    position, mind = get_game(name).start(fen), Mind(name, fen, nodes=1)
    for move in moves:
        position.push(move)
        mind.push(move)
        legal, verdict = boards.inspect(mind.board, position.turn is Colour.BLACK)
        assert sorted(legal) == sorted(position.legal_moves())
        ending = position.ending(DrawRules(repetitions=99))
        if ending is None:
            assert verdict in (OPEN, WINS_NEXT)
        elif ending.termination is not Termination.STALEMATE:
            assert verdict == (DRAWN if ending.result is Result.DRAW else LOST)
    assert boards.inspect(GAMES[name].parse(position.fen()), position.turn is Colour.BLACK) == boards.inspect(
        mind.board, position.turn is Colour.BLACK
    )
