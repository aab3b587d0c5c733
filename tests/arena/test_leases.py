import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from tests.support import eventually
from tiltyard.arena import leases
from tiltyard.arena.leases import Leases
from tiltyard.arena.shared_cores import GAMES_PER_CORE, SharedCores
from tiltyard.records.events import Started, Waiting
from tiltyard.referee.game import Stopped


def never():
    return False


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.setattr(leases, "allowed_cores", lambda: [100, 101, 102, 103])


def must_wait(machine, cores, memory_mb=0):
    waited = threading.Event()
    try:
        with machine.lease(cores, memory_mb, waited.is_set, on_wait=waited.set):
            return False
    except Stopped:
        return True


def test_one_core_is_kept_for_the_platform_and_two_commands_share_none(four_cores):
    first, second = Leases(), Leases()
    with first.lease(2, 0, never) as one, second.lease(1, 0, never) as other:
        assert (one.cores, other.cores) == ((101, 102), (103,))
        assert must_wait(first, 1) and must_wait(second, 1)
    assert not must_wait(second, 3)


def test_memory_bounds_the_number_of_games(four_cores):
    machine = Leases()
    half = machine.memory_mb // 2 + 1
    assert (machine.capacity(1, 1), machine.capacity(2, 1), machine.capacity(1, half)) == (3, 1, 1)
    with machine.lease(1, half, never):
        assert must_wait(machine, 1, half) and not must_wait(machine, 1, 1)


def test_a_spare_core_is_taken_only_if_it_is_free(four_cores):
    machine = Leases()
    with machine.lease(1, 0, never, spare=1) as first, machine.lease(1, 0, never, spare=1) as second:
        assert (len(first.cores), len(second.cores)) == (2, 1)


def test_small_work_does_not_overtake_large_work_of_another_command(four_cores):
    first, second = Leases(), Leases()
    with ThreadPoolExecutor() as pool, first.lease(1, 0, never):
        stop = threading.Event()
        waiting = pool.submit(second.lease(3, 0, stop.is_set).__enter__)
        eventually(first.someone_waits)
        assert must_wait(first, 1)
        stop.set()
        assert isinstance(waiting.exception(), Stopped)


def test_a_background_game_yields_and_a_waiting_game_says_so(arena):
    supervisor, started, events = arena.supervisor, threading.Event(), []
    endless = arena.spec(arena.shuffler("import time", "time.sleep(600)"))
    with ThreadPoolExecutor() as pool:
        background = pool.submit(
            supervisor.play,
            endless,
            background=True,
            on_event=lambda e: isinstance(e, Started) and started.set(),
        )
        assert started.wait(60)
        with supervisor.lease(supervisor.core_count):
            assert background.result().termination == "stopped"
            waiting = pool.submit(supervisor.play, arena.spec(arena.shuffler()), on_event=events.append)
            eventually(lambda: Waiting() in events)
        assert waiting.result().termination == "threefold_repetition"


def test_games_that_only_wait_share_a_core_until_the_last_leaves(four_cores):
    machine = Leases()
    shared = SharedCores(machine)
    with ExitStack() as games:
        cores = [games.enter_context(shared.lease(never)).cores for _ in range(GAMES_PER_CORE + 1)]
        assert cores == [(101,)] * GAMES_PER_CORE + [(102,)]
        assert must_wait(machine, 2)
    assert not must_wait(machine, 3)
