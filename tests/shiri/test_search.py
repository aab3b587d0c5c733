import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.shiri import boards
from tiltyard.games import DrawRules, Result, get_game
from tiltyard.inside.shiri.mind import GAMES, Mind
from tiltyard.inside.shiri.moves import to_uci
from tiltyard.inside.shiri.tree import FEWEST_NODES, ROOT, prune

# The first of these waits for the compiler.
pytestmark = pytest.mark.slow

pruned = boards.callable_from_python(prune)


def mind_at(name, fen, moves=(), nodes=200_000, seed=0, **changes):
    mind = Mind(name, fen, seed, nodes, GAMES[name].settings._replace(**changes))
    mind.follow(moves)
    return mind


def after(name, fen, *moves):
    position = get_game(name).start(fen)
    for move in moves:
        position.push(move)
    return position


def winning_moves(name, fen):
    start = after(name, fen)
    endings = {move: after(name, fen, move).ending(DrawRules()) for move in start.legal_moves()}
    return {move for move, end in endings.items() if end and end.result is Result.win_for(start.turn)}


def is_safe(name, fen, move):
    position = after(name, fen, move)
    return bool(position.ending(DrawRules())) or not winning_moves(name, position.fen())


@pytest.mark.parametrize(
    ("name", "fen", "moves"),
    [
        ("chess", "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1", {"a1a8"}),
        ("chess", "rnbqkbnr/pppp1ppp/8/4p3/6P1/5P2/PPPPP2P/RNBQKBNR b KQkq - 0 2", {"d8h4"}),
        ("chess", "6nb/5Ppk/6pp/8/8/8/8/K7 w - - 0 1", {"f7f8n"}),
        # Mate comes before the fifty-move rule.
        ("chess", "6k1/5ppp/8/8/8/8/8/R3K3 w - - 99 80", {"a1a8"}),
        ("breakthrough", "B7/W7/8/8/8/8/7B/8 w", {"a7b8"}),
        ("breakthrough", "8/8/8/3B4/4W3/8/8/8 b", {"d5e4"}),
    ],
)
def test_she_plays_a_win_in_one_without_searching(name, fen, moves):
    choice = mind_at(name, fen).think(seconds=60)
    assert choice.move in moves
    assert (choice.simulations, choice.estimate) == (0, 1)


@pytest.mark.parametrize("name", GAMES)
@settings(max_examples=40)
@given(data=st.data())
def test_with_no_time_she_still_takes_a_win_in_one_or_stops_one(name, data):
    fen, moves = data.draw(boards.games(name))
    # Wins and threats crowd the end of a game.
    for back in (1, 2):
        position = after(name, fen, *moves[:-back])
        now = position.fen()
        move = mind_at(name, now).think(seconds=0).move
        assert position.is_legal(move)
        if wins := winning_moves(name, now):
            assert move in wins
        elif not is_safe(name, now, move):
            assert not any(is_safe(name, now, other) for other in position.legal_moves())


@pytest.mark.parametrize(
    ("name", "fen"),
    [
        ("chess", "r1bqkbnr/pppp1ppp/2n5/4p2Q/2B1P3/8/PPPP1PPP/RNB1K1NR b KQkq - 3 3"),
        ("chess", "r5k1/5ppp/8/8/8/1N6/5PPP/6K1 w - - 0 1"),
        ("breakthrough", "BBBBBBBB/8/8/8/8/8/B7/WWWWWWWW w"),
    ],
)
def test_she_stops_a_win_in_one(name, fen):
    assert not all(is_safe(name, fen, move) for move in after(name, fen).legal_moves())
    assert is_safe(name, fen, mind_at(name, fen).think(seconds=0).move)


def test_she_plays_an_only_move_that_turns_out_to_lose():
    fen = "8/4N1k1/8/8/p1p2QnK/P4bP1/NP6/7q w - - 20 61"
    [only] = after("chess", fen).legal_moves()
    choices = [mind_at("chess", fen, seed=seed).think(seconds=60, may_stop_early=True) for seed in range(10)]
    assert {choice.move for choice in choices} == {only}
    assert min(choice.estimate for choice in choices) == 0


@pytest.mark.parametrize("seed", range(4))
def test_she_proves_a_mate_in_two(seed):
    """Rounding differs by processor, and her search with it, so this must not rest on one lucky seed."""
    fen = "r2qkb1r/pp2nppp/3p4/2pNN1B1/2BnP3/3P4/PPP2PPP/R2bK2R w KQkq - 1 10"
    choice = mind_at("chess", fen, seed=seed).think(simulations=1_000_000)
    assert (choice.move, choice.estimate) == ("d5f6", 1)


@pytest.mark.parametrize("fen", ["8/8/8/3k4/8/3K4/8/7R w - - 0 1", "8/8/8/3k4/8/3K4/8/6Q1 w - - 0 1"])
def test_she_mates_a_lone_king_that_resists(fen):
    position, history = after("chess", fen), []
    minds = mind_at("chess", fen), mind_at("chess", fen, seed=1)
    while not (ending := position.ending(DrawRules())):
        minds[len(history) % 2].follow(history)
        history.append(minds[len(history) % 2].think(simulations=3000 if len(history) % 2 else 60_000).move)
        position.push(history[-1])
    assert ending.result is Result.WHITE_WINS


def test_she_repeats_a_third_time_only_when_she_is_losing():
    fen, shuffle = "6k1/8/8/8/8/8/q7/6KN w - - 0 1", ["h1g3", "a2b2", "g3h1", "b2a2"] * 2
    losing = mind_at("chess", fen, shuffle).think(simulations=5000)
    assert (losing.move, losing.estimate) == ("h1g3", 0.5)
    assert mind_at("chess", fen, shuffle[:7]).think(simulations=5000).move != "b2a2"


def test_she_does_not_return_to_a_mate_that_her_opponent_missed():
    fen, moves = "r5k1/5ppp/8/8/8/8/5PPP/6K1 b - - 0 1", ["g8h8", "g1f1", "h8g8"]
    assert mind_at("chess", fen, moves).think(simulations=2000).move != "f1g1"


def test_her_estimate_is_her_own_expected_score():
    fen = "rnb1kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR {} KQkq - 0 1"
    assert mind_at("chess", fen.format("w")).think(simulations=2000).estimate > 0.85
    assert mind_at("chess", fen.format("b")).think(simulations=2000).estimate < 0.15


def children_of(mind, node):
    return mind.tree.nodes[node["first_child"] :][: node["children"]]


def outline(mind, node):
    """All that the tree holds from this node down, wherever in the array it lies."""
    below = [outline(mind, child) for child in children_of(mind, node)]
    return node[["move", "visits", "mean", "best_line", "prior", "proof"]].item(), below


def size(outlined):
    return 1 + sum(map(size, outlined[1]))


@pytest.mark.parametrize("name", GAMES)
def test_a_full_tree_is_pruned_and_goes_on_growing(name):
    mind = mind_at(name, GAMES[name].start_fen, nodes=FEWEST_NODES)
    assert mind.think(simulations=100_000).simulations == 100_000
    top = mind.tree.nodes[ROOT]
    assert children_of(mind, top)["visits"].sum() == 100_000 - 1
    assert size(outline(mind, top)) == mind.tree.used[0] <= FEWEST_NODES


@pytest.mark.parametrize("name", GAMES)
@settings(max_examples=5)
@given(seed=st.integers(0, 1000), plies=st.integers(1, 3))
def test_the_tree_below_the_moves_played_is_kept_whole(name, seed, plies):
    mind = mind_at(name, GAMES[name].start_fen, seed=seed)
    mind.think(simulations=2000)
    for _ in range(plies):
        children = children_of(mind, mind.tree.nodes[ROOT])
        chosen = children[children["visits"].argmax()]
        before = outline(mind, chosen)
        mind.push(to_uci(int(chosen["move"]), len(mind.history) % 2 == 1))
    pruned(mind.tree)
    assert outline(mind, mind.tree.nodes[ROOT]) == before
    assert mind.tree.used[0] == size(before) > 1
    assert mind.think(simulations=100).simulations == 100


@pytest.mark.parametrize("seed", range(4))
def test_far_behind_she_still_takes_a_free_piece(seed):
    fen = "rq3rk1/ppp2ppp/8/7n/8/8/PPP2PPP/3B2K1 w - - 0 1"
    assert mind_at("chess", fen, seed=seed).think(simulations=2000).move == "d1h5"


@pytest.mark.parametrize("name", GAMES)
def test_a_seed_fixes_the_search(name):
    first, same, other = (
        mind_at(name, GAMES[name].start_fen, seed=seed).think(simulations=3000) for seed in (1, 1, 2)
    )
    assert first == same != other


def priors(name, fen, target, seed, guided):
    """Those of the moves to this square, and those of the others."""
    mind = mind_at(name, fen, seed=seed, guided=guided)
    mind.think(simulations=20_000)
    assert mind.memory.sizes.any() == mind.memory.directions.any() == guided
    children = children_of(mind, mind.tree.nodes[ROOT])
    assert children["prior"].sum() == pytest.approx(1)
    chosen = np.array([to_uci(int(move), False).endswith(target) for move in children["move"]])
    return children["prior"][chosen], children["prior"][~chosen]


FREE_CAPTURES = [
    ("breakthrough", "BBBBBBBB/BBB1BBBB/8/8/8/3B4/WWWWWWWW/WWWWWWWW w", "d3"),
    ("chess", "rnbqkb1r/pppppppp/8/7n/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 3", "d1h5"),
]


@pytest.mark.parametrize("capture", FREE_CAPTURES)
def test_memory_favours_a_free_capture_on_average(capture):
    captures, others = zip(*(priors(*capture, seed, guided=True) for seed in range(8)), strict=True)
    assert np.mean(captures) > 2 * np.mean(others)


@pytest.mark.parametrize("capture", FREE_CAPTURES)
def test_without_guidance_priors_are_equal(capture):
    assert np.ptp(np.concatenate(priors(*capture, 0, guided=False))) == 0
