"""`--sandbox none`, also with all that Windows lacks taken away."""

import os
import socket
import subprocess
import sys

import pytest

from tests.players.test_champion_contract import champion
from tests.playing import Arena, marked, marker
from tests.support import eventually, tiltyard
from tiltyard.arena.supervisor import Supervisor


@pytest.fixture(params=["posix", "as on windows"])
def arena(request, monkeypatch, tmp_path):
    if request.param != "posix":
        for module, name in ((socket, "send_fds"), (socket, "recv_fds"), (os, "fork"), (os, "killpg")):
            monkeypatch.delattr(module, name)
    with Supervisor("none") as supervisor:
        yield Arena(supervisor, tmp_path)


def test_games_are_played_and_leave_no_process(arena):
    mark = marker()
    agent = arena.shuffler(
        f"import subprocess; subprocess.Popen(['sleep', '{mark}'])", "print('x' * 1_000_000)"
    )
    record = arena.play(agent, ponder=False)
    assert (record.termination, record.sandbox) == ("threefold_repetition", "none")
    eventually(lambda: not marked(mark))


def test_a_champion_finds_its_files_and_stays_warm(arena):
    source = """
        def load(ctx): return (ctx.data_dir / "move.txt").read_text()
        def get_move(move, fen, player): return move
    """
    agent = champion(arena, source, data={"move.txt": "e2e4"})
    first, second = (arena.play(agent, "random", rules="agl", ply_cap=2) for _ in range(2))
    assert (first.moves[0].uci, second.moves[0].uci, second.seats["white"].init_ms) == ("e2e4", "e2e4", None)


@pytest.mark.parametrize(
    ("failing", "termination"),
    [
        ("os._exit(3)", "crash"),
        ("time.sleep(600)", "flag"),
        ("x = b'x' * 200_000_000; time.sleep(600)", "out_of_memory"),
    ],
)
def test_failures_are_named(arena, failing, termination):
    clock = "0.3+0" if termination == "flag" else "60+0"
    assert (
        arena.play(arena.shuffler("import os, time", failing), clock=clock, memory_mb=64).termination
        == termination
    )


def test_a_snapshot_forks_or_starts_cold(arena):
    agent = arena.shuffler("count = 0", "global count; count += 1; print(count)")
    records = [arena.play(agent, "random", snapshot=True, ply_cap=1) for _ in range(2)]
    assert [record.seats["white"].output for record in records] == ["1\n", "1\n"]
    assert (records[1].seats["white"].init_ms is None) == hasattr(os, "fork")


def test_the_command_says_what_it_gives_up():
    done = tiltyard("match", "house:random", "house:greedy", "--games", "1", "--sandbox", "none")
    assert done.returncode == 0 and "There is no sandbox" in done.stderr


def test_the_entrants_commands_import_nothing_that_only_linux_has():
    code = "import sys, tiltyard.cli.check, tiltyard.cli.match, tiltyard.sandbox.plain; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {
        "django",
        "pyseccomp",
        "tiltyard.sandbox.bubblewrap.guardian",
        "tiltyard.sandbox.cgroups.group",
    } & set(loaded)
