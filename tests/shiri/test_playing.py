"""ShiRi in her real sandbox."""

import time
from dataclasses import replace

import pytest

from tests.playing import Arena
from tests.support import eventually
from tiltyard.arena.supervisor import Supervisor
from tiltyard.games import Colour, Result, Termination
from tiltyard.inside import shiri
from tiltyard.inside.shiri.mind import GAMES
from tiltyard.players.base import NewGame, Request

# The first start compiles her.
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def arena(tmp_path_factory):
    with Supervisor() as supervisor:
        yield Arena(supervisor, tmp_path_factory.mktemp("arena"))


@pytest.mark.parametrize("game", GAMES)
def test_she_beats_greedy_on_a_short_clock_within_her_memory(arena, game):
    record = arena.play("greedy", "shiri", rules="agl-shiri", game=game, clock="4+0.1")
    assert (record.result, record.failures) == (Result.BLACK_WINS, [])
    assert record.moves[1].notes["simulations"] > 0
    assert record.moves[-1].notes["estimate"] == 1
    assert (record.seats[Colour.BLACK].peak_memory_mb or 0) < 512


def test_she_keeps_the_chosen_time_and_is_not_held_to_it_when_her_clock_is_low(arena):
    seat = arena.spec("shiri", "random", rules="agl-shiri").white
    fen = GAMES["chess"].start_fen
    with arena.supervisor.player(seat, "chess") as player:
        player.new_game(NewGame("chess", fen, Colour.WHITE, 0))
        began = time.monotonic()
        player.move(Request(fen, Colour.WHITE, (), 60_000, 60_000, 0, 1, 30))
        assert time.monotonic() - began >= 1

    spec = arena.spec("shiri", "random", rules="agl-shiri", clock="10+0", ply_cap=1)
    record = arena.supervisor.play(replace(spec, white=replace(spec.white, thinking_s=15)))
    assert record.termination is Termination.PLY_CAP


def test_every_game_gets_a_new_process_even_under_warm_rules(arena):
    for _ in range(2):
        record = arena.play("shiri", "random", rules="agl", game="breakthrough", ply_cap=1, clock="2+0")
        assert record.seats[Colour.WHITE].init_ms is not None


def test_her_own_failure_cancels_the_game(arena):
    record = arena.play("shiri", "random", rules="agl-shiri", init_limit_s=0.01)
    assert (record.result, record.termination) == (Result.NONE, Termination.CANCELLED)
    assert "ShiRi was not ready" in record.reason


def test_she_practises_between_moves_and_a_new_game_starts_empty():
    session = shiri.load({"game": "breakthrough", "guided": True, "nodes": 0})
    game = {"start_fen": GAMES["breakthrough"].start_fen, "seed": 1, "history": []}
    session(game)
    first = session._mind
    eventually(lambda: first.memory.sizes.sum() > 200)

    move = session(game | {"history": ["a2a3"], "seconds": 0, "may_stop_early": False})["move"]
    assert (session._mind, first.history) == (first, ["a2a3", move])

    session(game)
    session._stop_practice()
    assert session._mind is not first
    learnt = session._mind.memory.sizes.sum()
    time.sleep(0.05)
    assert session._mind.memory.sizes.sum() == learnt
