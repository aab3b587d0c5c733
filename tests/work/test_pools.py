"""One suite for both pools. Ray's half runs when this file is run again, cut off from the network."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.games.test_plugins import stones
from tests.playing import Arena, marked, marker
from tests.programs.making import program
from tests.support import eventually, require, tiltyard
from tests.work.nodes import ADDRESS, NodeProcess, cut_off, is_cut_off
from tiltyard.analysis import Analyser
from tiltyard.analysis.cache import FileCache
from tiltyard.api import play_match
from tiltyard.arena.builds import BuildError
from tiltyard.games import get_game, open_game
from tiltyard.intake.parameters import with_parameters
from tiltyard.records.events import Moved
from tiltyard.work.analysing import PoolAnalyser
from tiltyard.work.opening import open_pool
from tiltyard.work.orders import Ask
from tiltyard.work.pool import Node, speed_warning

on_ray = pytest.mark.skipif(
    not is_cut_off(), reason="runs in the namespace of test_the_same_holds_on_a_cluster"
)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nodes")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_AUTH_TOKEN_PATH", str(folder / "token"))
        with NodeProcess("head", folder), NodeProcess("east", folder) as east:
            yield east


@pytest.fixture(scope="module", params=["local", pytest.param("ray", marks=on_ray)])
def pool(request):
    require(shutil.which("bwrap"), "bubblewrap")
    address = request.getfixturevalue("cluster") and ADDRESS if request.param == "ray" else None
    with open_pool(None, address, print) as pool:
        yield pool


@pytest.fixture
def arena(tmp_path):
    return Arena(None, tmp_path)


def test_a_game_sends_its_moves_and_a_plugin_goes_along(pool, arena, tmp_path):
    events, agent = [], arena.agent("def choose_move(turn): return turn.legal_moves[-1]")
    record = pool.play(arena.spec(agent, agent, game=open_game(stones(tmp_path)).key), on_event=events.append)
    assert [event.move.uci for event in events if isinstance(event, Moved)] == ["take 3"] * 7
    assert (record.result, record.sandbox) == ("1-0", "bubblewrap")


def test_a_stop_ends_the_game_and_its_processes(pool, arena):
    mark, stop = marker(), threading.Event()
    with ThreadPoolExecutor() as threads:
        game = threads.submit(
            pool.play, arena.spec(arena.shuffler("import os", f"os.system('sleep {mark}')")), stop=stop
        )
        eventually(lambda: marked(mark))
        stop.set()
        assert game.result().termination == "stopped"
    eventually(lambda: not marked(mark))


def test_a_check_and_a_refusal_come_back(pool, arena):
    steps = []
    report = pool.check(arena.spec(arena.shuffler(each_move="1 / 0")).white, "chess", steps.append)
    assert "ZeroDivisionError" in report.problems[0].text and steps[0] == "Preparing the runtime"
    with pytest.raises(BuildError, match=r"main\.c:1"):
        pool.prepare(arena.spec(program(arena, {"main.c": "nonsense"})).white, "chess")


def test_parameters_profiles_and_single_positions_travel(pool, arena):
    source = "import time\nMOVE = 'a2a3'\ndef get_move(fen, ms):\n    time.sleep(0.1)\n    return MOVE"
    spec = arena.spec(with_parameters(arena.agent(source), {"MOVE": "h2h4"}), "random", ply_cap=1)
    record = pool.play(replace(spec, white=replace(spec.white, profile=True)))
    functions = [stack.partition(":")[0] for stack in record.seats["white"].profile]
    assert (record.moves[0].uci, functions) == ("h2h4", ["get_move (agent.py"])
    assert pool.run(Ask(spec.white, "chess", record.start_fen)).move == "h2h4"


def test_analysis_is_the_same_as_one_engines(pool, tmp_path):
    fens = get_game("chess").check_fens
    alone = Analyser(8, cache=FileCache(tmp_path / "a")).analyse(fens)
    assert PoolAnalyser(pool, 8, cache=FileCache(tmp_path / "b")).analyse(fens) == alone


def test_a_machine_outside_the_range_of_speeds_plays_nothing(pool, arena):
    record = pool.play(arena.spec("random", "random", min_speed=1000))
    assert record.termination == "cancelled" and "min_speed of 1000" in record.reason


def test_only_a_wide_spread_of_speeds_is_warned_of():
    def warning(*speeds):
        return speed_warning([Node(f"n{speed}", 1, 1, "none", speed) for speed in speeds])

    assert warning(1, 1.2) == "" and "from 1 (n1) to 2 (n2)" in warning(2, 1.2, 1)


@on_ray
def test_ray_plays_the_same_moves_and_fetches_a_bundle_once(cluster, arena):
    agent = arena.agent(f"def choose_move(turn): return max(turn.legal_moves)  # {marker()}")
    here, there = (
        play_match(agent.code.path, "house:random", games=4, seed=3, cluster=at).games
        for at in (None, ADDRESS)
    )
    assert [[move.uci for move in game.moves] for game in here] == [
        [move.uci for move in game.moves] for game in there
    ]
    assert {game.node for game in there} == {"east"} and there[0].node_speed > 0
    assert cluster.log.count(f"Fetched the bundle {agent.code.digest[:12]}") == 1


@on_ray
def test_ray_gives_games_to_a_node_that_joins_and_loses_none_when_it_is_killed(cluster, arena, tmp_path):
    agent, games = arena.shuffler("import time", "time.sleep(0.15)").code.path, []
    with ThreadPoolExecutor() as threads:
        match = threads.submit(play_match, agent, agent, games=24, cluster=ADDRESS, on_game=games.append)
        eventually(lambda: games)
        with NodeProcess("west", tmp_path) as west:
            eventually(lambda: any(game.node == "west" for game in games))
            for process in [*(each for each in west.family() if each.name() == "raylet"), west.process]:
                process.terminate() if process is west.process else process.kill()
        assert [game.termination for game in match.result().games] == ["threefold_repetition"] * 24


@on_ray
def test_ray_refuses_a_wrong_token_and_a_wrong_address(cluster):
    match = ["match", "house:random", "house:random", "--cluster"]
    stranger = tiltyard(*match, ADDRESS, env=os.environ | {"RAY_AUTH_TOKEN": "0" * 64})
    assert stranger.returncode == 3 and "token" in stranger.stderr
    nowhere = tiltyard(*match, "127.0.0.1:6378")
    assert nowhere.returncode == 3 and "cannot be reached" in nowhere.stderr


@pytest.mark.slow
def test_the_same_holds_on_a_cluster(sandboxed, arena):
    require(os.geteuid() == 0 and shutil.which("ip"), "root and iproute2, for a network namespace")
    # Nothing can be installed in there.
    sandboxed.prepare(arena.spec("random").white, "chess")
    command = cut_off(sys.executable, "-m", "pytest", __file__, "-q", "-x", "-k", "ray", "-p", "no:xdist")
    done = subprocess.run(command, env=os.environ | {"PYTEST_ADDOPTS": ""}, capture_output=True, text=True)
    assert done.returncode == 0 and "skipped" not in done.stdout, done.stdout[-5000:]
