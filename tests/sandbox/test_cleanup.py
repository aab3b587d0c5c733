"""Nothing outlives its sandbox, and a broken sandbox is never an agent's loss."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.playing import marked, marker
from tests.support import eventually
from tiltyard.arena.supervisor import Supervisor
from tiltyard.records.events import Moved
from tiltyard.sandbox.cgroups import cgroup_tree


def with_child(arena, mark, each_move="pass"):
    start = f"import subprocess, time; subprocess.Popen(['sleep', '{mark}'], start_new_session=True)"
    return arena.shuffler(start, each_move)


def own(process, module):
    return [child for child in process.children() if f"tiltyard.{module}" in child.cmdline()]


def groups_of(guardian_pid):
    homes = set(cgroup_tree.own_groups()[1].values())
    return [group for home in homes for group in home.glob(f"tiltyard-{guardian_pid}-*")]


@contextmanager
def match_in_progress(arena, backend, mark):
    """White is frozen off its turn, and Black is thinking."""
    agents = [with_child(arena, mark, "time.sleep(600 * (' b ' in fen))").code.path for _ in range(2)]
    command = [sys.executable, "-m", "tiltyard", "match", *agents, "--games", "1", "--sandbox", backend]
    with subprocess.Popen([*command, "--set", "ponder=false"], start_new_session=True) as match:
        try:
            eventually(lambda: len(marked(mark)) == 2, 300)
            yield psutil.Process(match.pid)
        finally:
            match.kill()


def test_a_child_ends_with_the_game(arena):
    mark = marker()
    counts = []
    arena.supervisor.play(
        arena.spec(with_child(arena, mark)), on_event=lambda _: counts.append(len(marked(mark)))
    )
    assert max(counts) == 1
    assert marked(mark) == []


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_when_the_command_is_ended(arena, backend, number):
    mark = marker()
    with match_in_progress(arena, backend, mark) as match:
        family = match.children(recursive=True)
        guardians = own(match, "sandbox.bubblewrap.guardian")
        os.killpg(match.pid, number)
        eventually(lambda: not marked(mark))
        eventually(lambda: not any(map(is_running, family)))
    assert not any(groups_of(guardian.pid) for guardian in guardians)


def test_the_next_start_sweeps_up_after_a_killed_guardian(arena, backend, cgroups):
    if backend != "bubblewrap":
        pytest.skip("only bubblewrap has groups of ours")
    mark = marker()
    with match_in_progress(arena, backend, mark) as match:
        (guardian,) = own(match, "sandbox.bubblewrap.guardian")
        assert groups_of(guardian.pid)
        match.suspend()
        guardian.kill()
    eventually(lambda: not is_running(guardian))
    Supervisor(backend).close()
    assert (marked(mark), groups_of(guardian.pid)) == ([], [])


@pytest.mark.parametrize("victim", ["referee.process", "sandbox.bubblewrap.guardian", "sandbox"])
def test_a_killed_part_cancels_the_game_and_the_next_game_plays(arena, backend, victim):
    if backend != "bubblewrap" and victim != "referee.process":
        pytest.skip("only bubblewrap has this part")
    mark = marker()
    strangers = psutil.Process().children()

    def kill(event):
        if isinstance(event, Moved) and event.ply == 1:
            module = "sandbox.bubblewrap.guardian" if victim == "sandbox" else victim
            (part,) = [child for child in own(psutil.Process(), module) if child not in strangers]
            for process in part.children() if victim == "sandbox" else [part]:
                process.kill()

    with Supervisor(backend) as supervisor:
        black = with_child(arena, mark, "time.sleep(600)")
        record = supervisor.play(arena.spec(arena.shuffler(), black), on_event=kill)
        assert (record.result, record.termination, record.failures) == ("*", "cancelled", [])
        assert [move.uci for move in record.moves] == ["g1f3"]
        eventually(lambda: not marked(mark))
        assert supervisor.play(arena.spec("random", "random", ply_cap=2)).termination == "ply_cap"


def test_a_missing_bundle_cancels_the_game(arena):
    agent = arena.shuffler()
    lost = agent.model_copy(update={"code": agent.code.model_copy(update={"path": arena.folder / "gone"})})
    assert arena.play(lost).termination == "cancelled"


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
