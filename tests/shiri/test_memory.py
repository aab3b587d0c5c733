import chess
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shiri import boards
from tests.support import pieces_in
from tiltyard.games import Colour, get_game
from tiltyard.inside.shiri import memory, rules, vectors
from tiltyard.inside.shiri.memory import LOSS, SHORTLIST, WIN
from tiltyard.inside.shiri.mind import GAMES, Mind

pytestmark = pytest.mark.slow

embed = boards.callable_from_python(rules.embed)
remember = boards.callable_from_python(memory.remember)
find_centre = boards.callable_from_python(memory.find_centre)
find_nearest = boards.callable_from_python(memory.find_nearest)


def compiled_vector(name, fen):
    vector = np.zeros(GAMES[name].piece_kinds * vectors.RANK, np.float32)
    embed(GAMES[name].parse(fen), vector)
    return vector


def textbook_vector(name, fen):
    """A·D·(I + 0.5·C)·T at full size, from the referee's board."""
    position = get_game(name).start(fen)
    moved_white = position.turn is Colour.BLACK
    flip, values = 0 if moved_white else 56, dict(zip("pnbrqk", (1, 3, 3.2, 5, 9, 2), strict=True))
    reach, pieces = np.zeros((64, 64)), np.zeros((64, GAMES[name].piece_kinds))
    for at, letter in pieces_in(position.fen()).items():
        square = chess.parse_square(at)
        if name == "chess":
            theirs, targets = letter.isupper() != moved_white, list(chess.Board(fen).attacks(square))
            column, value = list(values).index(letter.lower()) + 6 * theirs, values[letter.lower()]
        else:
            theirs = column = int((letter == "W") != moved_white)
            moves = get_game(name).start(f"{fen[:-1]}{letter.lower()}").legal_moves()
            targets, value = [chess.parse_square(move[2:]) for move in moves if move[:2] == at], 1
        pieces[square ^ flip, column] = -value if theirs else value
        reach[square ^ flip, [target ^ flip for target in targets]] = 1 / max(len(targets), 1)
    vector = vectors.smoothing_matrix() @ (np.eye(64) + reach / 2) @ pieces
    return vector / np.linalg.norm(vector)


@pytest.mark.parametrize("name", GAMES)
@settings(max_examples=40)
@given(data=st.data())
def test_a_vector_is_the_formula_in_the_leading_directions(name, data):
    fen, moves = data.draw(boards.games(name))
    position = get_game(name).start(fen)
    for move in moves[:-1]:
        position.push(move)
    directions = np.linalg.svd(vectors.smoothing_matrix())[0][:, : vectors.RANK]
    kept = (directions.T @ textbook_vector(name, position.fen())).T.ravel()
    assert np.linalg.norm(kept) > 0.98
    assert compiled_vector(name, position.fen()) == pytest.approx(kept / np.linalg.norm(kept), abs=1e-5)


def small_memory(size):
    return memory.empty_memory(GAMES["breakthrough"].settings._replace(store_size=size), 2)


def board(number):
    return GAMES["breakthrough"].parse("7B/8/8/8/8/8/8/W7 w")._replace(own=number + 1)


def test_a_repeat_raises_a_count_and_the_rarest_then_the_oldest_go():
    stores = small_memory(16)
    for number in (0, 0, 2, 2, 2, *range(1, 17)):
        remember(stores, WIN, board(number), 100 + number, 0)
    kept = stores.records[WIN, : stores.sizes[WIN]]
    assert list(kept["ply"] - 100) == [0, 2, *range(4, 17)]
    assert list(kept["count"][:3]) == [2, 4, 1]
    assert stores.sizes[LOSS] == 0


def test_what_the_game_has_left_behind_goes_first_however_common():
    stores = small_memory(8)
    for number in (*range(8), 7, 7):
        remember(stores, WIN, board(number), 1 if number == 7 else 20, 0)
    remember(stores, WIN, board(8), 20, 10)
    assert set(stores.records[WIN, : stores.sizes[WIN]]["ply"]) == {20}


@pytest.mark.parametrize("ply", [3, 6, 9])
def test_centres_and_neighbours_match_a_plain_scan_after_many_evictions(ply):
    game = GAMES["breakthrough"]
    mind = Mind(
        "breakthrough",
        game.start_fen,
        nodes=1,
        settings=game.settings._replace(store_size=500, store_rate=1.0),
    )
    for _ in range(200):
        mind.practise()
    stores, query = mind.memory, compiled_vector("breakthrough", game.start_fen)
    gaps = stores.records[WIN, : stores.sizes[WIN]]["ply"] - ply
    within = np.flatnonzero((abs(gaps) <= 6) & (gaps % 2 == 0))

    centre, nearest = np.zeros_like(query), np.zeros(SHORTLIST, np.int64)
    assert find_centre(stores, WIN, ply, 6, centre) == len(within) > SHORTLIST
    assert centre == pytest.approx(stores.vectors[WIN, within].mean(0), abs=1e-4)
    assert find_nearest(stores, WIN, query, ply, 6, nearest) == SHORTLIST
    best = np.sort(stores.vectors[WIN, within] @ query)[::-1][:SHORTLIST]
    assert stores.vectors[WIN, nearest] @ query == pytest.approx(best, abs=1e-6)
