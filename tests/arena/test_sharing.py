"""Games share cores by the move."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.players.test_champion_contract import champion
from tests.playing import Arena, marked, marker
from tests.support import eventually, require
from tiltyard.arena.supervisor import Supervisor
from tiltyard.records.events import Moved, Paused, Resumed, Started

THINKER = (
    "began = time.monotonic(); time.sleep(0.15); print(began, time.monotonic(), *os.sched_getaffinity(0))"
)


@pytest.fixture
def one_core(tmp_path):
    with Supervisor(cores=1) as supervisor:
        yield Arena(supervisor, tmp_path)


def paced(spec, seconds):
    return replace(spec, white=replace(spec.white, thinking_s=seconds))


def test_a_game_holds_no_core_while_it_waits_out_a_paced_move(one_core):
    supervisor, stop, events = one_core.supervisor, threading.Event(), []
    slow = paced(one_core.spec("random", "random", rules="agl"), 100)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(supervisor.play, slow, on_event=events.append, stop=stop)
        eventually(lambda: any(isinstance(event, Started) for event in events))
        assert len(one_core.play("random", "random", rules="agl", ply_cap=4).moves) == 4
        assert not waiting.done()
        stop.set()
        assert waiting.result().termination == "stopped"


@pytest.mark.parametrize("ponder", [False, True])
def test_games_take_turns_and_no_two_agents_think_on_one_core(arena, ponder):
    agent = arena.shuffler("import os, time", THINKER)
    spec = arena.spec(agent, agent, ponder=ponder)
    with ThreadPoolExecutor() as pool:
        records = list(
            pool.map(arena.supervisor.play, [spec] * (2 if ponder else arena.supervisor.core_count + 1))
        )
    games = [[tuple(map(float, move.output.split())) for move in record.moves] for record in records]
    assert max(game[0][0] for game in games) < min(game[-1][0] for game in games)
    for one, other in itertools.combinations(itertools.chain(*games), 2):
        assert one[2] != other[2] or one[1] <= other[0] or other[1] <= one[0]


def test_a_wait_for_a_core_is_on_no_clock_and_spectators_hear_of_it(one_core):
    supervisor, events = one_core.supervisor, []
    spec = paced(one_core.spec(one_core.shuffler(), rules="agl", clock="2+0", ply_cap=2), 1)
    with ThreadPoolExecutor() as pool:
        game = pool.submit(supervisor.play, spec, on_event=events.append)
        eventually(lambda: any(isinstance(event, Started) for event in events))
        with supervisor.lease(1):
            eventually(lambda: Paused() in events)
            threading.Event().wait(2)
        record = game.result()
    assert (record.termination, record.failures) == ("ply_cap", [])
    assert Resumed() in events and isinstance(events[-1], Moved)


def test_warming_gives_way(one_core):
    mark, supervisor = marker(), one_core.supervisor
    source = f"import os\nos.system('sleep {mark}')\ndef load(ctx): pass\ndef get_move(*arguments): pass"
    with ThreadPoolExecutor() as pool:
        warming = pool.submit(
            supervisor.warm, one_core.spec(champion(one_core, source), rules="agl").white, "chess"
        )
        eventually(lambda: marked(mark))
        stop = threading.Timer(60, lambda: None)
        stop.start()
        with supervisor.lease(1, stop=stop.finished):
            warming.result()
        stop.cancel()
    assert len(supervisor.pool) == 0


@pytest.mark.slow
def test_shiri_practises_on_an_idle_core_and_gives_it_up_in_mid_move(arena):
    supervisor, stop, events = arena.supervisor, threading.Event(), []
    require(supervisor.core_count > 1, "a second core")
    spec = arena.spec(arena.shuffler("import time", "time.sleep(600)"), "shiri", ponder=False, clock="900+0")
    spec = replace(spec, black=replace(spec.black, rules=spec.rules.changed(ponder=True)))
    with ThreadPoolExecutor() as pool:
        game = pool.submit(supervisor.play, spec, on_event=events.append, stop=stop)
        eventually(lambda: any(isinstance(event, Started) for event in events), 500)
        eventually(lambda: supervisor.leases._held_cores == 2)
        with supervisor.lease(supervisor.core_count - 1):
            assert not game.done()
        stop.set()
