"""What an agent meets at each limit."""

import pytest

from tests.support import write_files

pytestmark = pytest.mark.usefixtures("cgroups")


def test_too_much_memory_is_reported_as_that(arena):
    record = arena.play(arena.shuffler(each_move="hoard = b'x' * 200_000_000"), memory_mb=64)
    assert (record.result, record.termination) == ("0-1", "out_of_memory")
    assert record.reason == "White used more than 64 MB of memory."


def test_too_much_memory_at_start_is_reported_as_that(arena):
    record = arena.play(arena.shuffler("hoard = b'x' * 200_000_000"), memory_mb=64)
    assert (record.result, record.termination) == ("0-1", "out_of_memory")


def test_scratch_files_count_as_memory(arena):
    fill = "with open('/tmp/big', 'wb') as file:\n    for _ in range(200): file.write(bytes(1_000_000))"
    assert arena.play(arena.shuffler(each_move=fill), memory_mb=64).termination == "out_of_memory"


def test_address_space_is_not_limited_and_numpy_imports(arena):
    agent = arena.shuffler(
        "import mmap, numpy; untouched = mmap.mmap(-1, 700_000_000); numpy.ones(9) @ numpy.ones(9)"
    )
    record = arena.play(agent, rules="agl")
    assert (record.termination, record.failures) == ("threefold_repetition", [])
    assert 5 < record.seats["white"].peak_memory_mb < 512


@pytest.mark.parametrize("folder", ["/tmp", "/dev/shm"])
def test_scratch_space_has_a_size(arena, folder):
    seen = arena.probe(
        f"""
        from pathlib import Path
        def probe():
            return [attempt(lambda: Path("{folder}/f").write_bytes(bytes(mb << 20))) for mb in (3, 5)]
        """,
        tmp_mb=4,
    )
    assert seen == ["ok", "ENOSPC"]


def test_processes_are_counted(arena):
    count = arena.probe(
        """
        import time
        def probe():
            for count in range(1, 50):
                try:
                    if os.fork() == 0:
                        time.sleep(600)
                except BlockingIOError:
                    return count
        """,
        processes=8,
    )
    assert count == 8


def test_it_cannot_leave_its_core(arena):
    cores = arena.probe("""
        def probe():
            attempt(lambda: os.sched_setaffinity(0, range(os.cpu_count())))
            return list(os.sched_getaffinity(0))
    """)
    assert len(cores) == 1


@pytest.mark.parametrize(("ponder", "different"), [(True, True), (False, False)])
def test_pondering_agents_have_a_core_each(arena, ponder, different):
    if arena.supervisor.core_count < 2:
        pytest.skip("needs two cores")
    agents = [arena.shuffler("import os", "print(os.sched_getaffinity(0))") for _ in range(2)]
    white, black = arena.play(*agents, ponder=ponder).moves[:2]
    assert (white.output != black.output) == different


def test_a_share_of_a_core_is_held(arena):
    share = arena.probe(
        """
        import time
        def probe():
            began, used = time.monotonic(), time.process_time()
            while time.monotonic() < began + 0.6:
                pass
            return (time.process_time() - used) / (time.monotonic() - began)
        """,
        cpu_share=0.2,
    )
    assert share < 0.3


@pytest.mark.parametrize("ponder", [False, True])
def test_only_a_pondering_agent_runs_off_its_turn(arena, ponder):
    if ponder and arena.supervisor.core_count < 2:
        pytest.skip("needs two cores")
    # The ticker is a process in a session of its own, which a signal to the agent's group would miss.
    white = arena.shuffler(
        """
        import os, time
        if os.fork() == 0:
            os.setsid()
            with open("/tmp/ticks", "a", buffering=1) as ticks:
                while True:
                    print(time.time(), file=ticks)
                    time.sleep(0.02)
        while not os.path.exists("/tmp/ticks"):
            time.sleep(0.01)
        """,
        "print(*open('/tmp/ticks').read().split()[-50:])",
    )
    black = arena.shuffler("import time", "print(time.time()); time.sleep(0.6); print(time.time())")
    moves = arena.play(white, black, ponder=ponder, ply_cap=3).moves
    began, ended = map(float, moves[1].output.split())
    assert any(began + 0.1 < float(tick) < ended for tick in moves[2].output.split()) == ponder


def test_libraries_use_one_thread_and_cache_in_scratch_space(arena):
    env = arena.probe("def probe(): return dict(os.environ)")
    assert {env[f"{name}_NUM_THREADS"] for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")} == {"1"}
    for name in ("HOME", "TMPDIR", "XDG_CACHE_HOME", "TORCH_HOME", "HF_HOME", "NUMBA_CACHE_DIR"):
        assert env[name].startswith("/tmp")


def test_running_out_of_memory_leaves_no_file_behind(arena, cgroups, tmp_path, monkeypatch):
    monkeypatch.chdir(folder := write_files(tmp_path / "here", {"mine": ""}))
    record = arena.play(arena.shuffler(each_move="x = b'x' * 200_000_000"), memory_mb=64)
    assert record.termination == "out_of_memory" and [path.name for path in folder.iterdir()] == ["mine"]
