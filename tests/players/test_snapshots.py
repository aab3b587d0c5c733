import pytest

from tests.playing import marked, marker

REMEMBERS = """
import os, random, numpy
print("imported")
count = 0
open("/tmp/made-at-import", "w").write("0")
held = open(__file__, "rb", buffering=0)
own, generator = random.Random(), numpy.random.default_rng()
import gc; gc.freeze()
"""
LEAVES_TRACES = """
global count
count += 1
files = [name for name in sorted(os.listdir("/tmp") + os.listdir("/dev/shm")) if "-" in name]
print(count, open("/tmp/made-at-import").read(), files, held.read(3))
print(random.random(), own.random(), generator.random(), numpy.random.random())
open("/tmp/made-at-import", "w").write("1")
os.makedirs("/tmp/made-in-game/deep", mode=0)
open("/dev/shm/made-in-game", "w")
"""


def games(arena, agent, count=3, **options):
    return [arena.play(agent, "random", snapshot=True, ply_cap=1, **options) for _ in range(count)]


def test_one_import_serves_every_game_and_nothing_passes_between_them(arena):
    outputs = [
        game.seats["white"].output.splitlines()
        for game in games(arena, arena.shuffler(REMEMBERS, LEAVES_TRACES))
    ]
    assert ["imported" in lines for lines in outputs] == [True, False, False]
    assert {lines[-2] for lines in outputs} == {"1 0 ['made-at-import'] b'\\nde'"}
    assert len({number for lines in outputs for number in lines[-1].split()}) == 12


def test_a_copys_children_do_not_reach_the_next_game(arena):
    mark = marker()
    games(
        arena,
        arena.shuffler("import subprocess", f"subprocess.Popen(['sleep', '{mark}'], start_new_session=True)"),
    )
    assert len(marked(mark)) <= 1


def test_a_flag_does_not_cost_another_import(arena):
    first, second = games(arena, arena.shuffler(each_move="while True: pass"), 2, clock="0.1+0")
    assert (first.termination, second.termination, second.seats["white"].init_ms) == ("flag", "flag", None)


@pytest.mark.parametrize(
    ("failing", "termination", "words"),
    [("hoard = b'x' * 200_000_000", "out_of_memory", "64 MB"), ("os.abort()", "crash", "SIGABRT")],
)
def test_limits_and_crashes_hold_in_each_game(arena, failing, termination, words):
    for record in games(arena, arena.shuffler("import os", failing), 2, memory_mb=64):
        assert record.termination == termination and words in record.reason


@pytest.mark.parametrize(
    ("setup", "words"),
    [
        ("import threading, time; threading.Thread(target=time.sleep, args=[600]).start()", "threads"),
        ("import subprocess; subprocess.Popen(['sleep', '600'])", "processes"),
        ("import mmap; table = mmap.mmap(-1, 4096)", "shared memory"),
        ("import os; pipe = os.pipe()", "pipe"),
        ("table = b'x' * 70_000_000", "might not fit"),
    ],
)
def test_an_agent_that_cannot_be_forked_starts_cold_and_is_told(arena, monkeypatch, setup, words):
    notices = []
    monkeypatch.setattr(arena.supervisor.launcher, "on_notice", notices.append)
    records = games(arena, arena.shuffler(setup), 2, memory_mb=128)
    assert all(record.seats["white"].init_ms is not None and not record.failures for record in records)
    assert "starts cold" in notices[0] and words in notices[0]


def test_rated_games_follow_their_rule_set(arena):
    assert all(
        game.seats["white"].init_ms is not None for game in games(arena, arena.shuffler(), 2, rated=True)
    )
