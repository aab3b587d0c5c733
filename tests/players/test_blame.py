"""Nobody loses by our fault, and nobody escapes a loss by making one of ours."""

import shutil

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.players.test_champion_contract import champion
from tests.playing import Arena
from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import PlatformFault
from tiltyard.records.events import Moved
from tiltyard.sandbox.runtimes import layers

RESTARTER = ("import os, time; time.sleep(0.7)", "os._exit(1)")
LATE_IMPORTER = """
def load(ctx): return []
def get_move(calls, fen, player):
    calls.append(fen)
    if len(calls) > 1: import chess.polyglot
    return shuffle(fen)
"""
TRICKS = [
    "os._exit(0)",
    "os.kill(os.getpid(), 9)",
    "raise SyntaxError",
    "raise ImportError(name='os')",
    "raise MemoryError",
    "os.no_such_thing",
    "__import__('onnx' + 'runtime')",
    "__import__('tor' + 'ch')",
    """os.write(4, b'{"missing": "num' + b'ba"}\\n'); os._exit(0)""",
    """os.write(4, b'{"error": "ImportError", "python": true}\\n'); os._exit(0)""",
]


def test_a_zip_agent_has_a_fresh_process_under_warm_rules(arena):
    agent = arena.shuffler("count = 0", "global count; count += 1; print(count)")
    arena.supervisor.warm(arena.spec(agent, rules="agl").white, "chess")
    records = [arena.play(agent, "random", rules="agl", ply_cap=1) for _ in range(2)]
    assert [(r.moves[0].output, r.seats["white"].init_ms is None) for r in records] == [("1\n", False)] * 2


def test_restarts_go_on_the_clock_once_their_allowance_is_spent(arena):
    record = arena.play(arena.shuffler(*RESTARTER), "random", rules="agl", init_limit_s=3, clock="1+0")
    assert (record.result, record.termination) == ("0-1", "flag")
    assert 3 <= len(record.moves[::2]) <= 11


def test_without_a_clock_the_allowance_is_the_end(arena):
    record = arena.play(arena.shuffler(*RESTARTER), "random", rules="agl", init_limit_s=3, clock="none")
    assert (record.result, record.reason) == ("0-1", "White used up its 6 s for restarts.")


def test_an_agent_that_hangs_up_and_lingers_spends_its_allowance(arena):
    agent = arena.shuffler(
        "import socket, time", "(s := socket.socket(fileno=4)).shutdown(2); time.sleep(600)"
    )
    record = arena.play(agent, "random", rules="agl", init_limit_s=2, clock="none")
    assert record.reason == "White used up its 4 s for restarts."


@pytest.fixture
def own_cache(arena, tmp_path, monkeypatch):
    """With a copy of the base layer, which is put back in place of an installation."""
    base = arena.supervisor.prepare(arena.spec(champion(arena, LATE_IMPORTER)).white, "chess").layers["base"]

    def install(library, python, target):
        shutil.copytree(base / "chess", target / "chess")

    monkeypatch.setenv("TILTYARD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(layers, "install_library", install)
    with Supervisor() as supervisor:
        yield Arena(supervisor, tmp_path), tmp_path / "cache" / "runtimes"


def test_a_warm_agent_whose_runtime_was_deleted_starts_afresh(own_cache):
    arena, runtimes = own_cache
    agent = champion(arena, LATE_IMPORTER)
    assert arena.play(agent, agent, rules="agl", ply_cap=1).failures == []
    shutil.rmtree(runtimes)
    record = arena.play(agent, agent, rules="agl")
    assert (record.termination, record.failures) == ("threefold_repetition", [])


@pytest.mark.parametrize("doomed", ["base-*/", "base-*/chess"])
@pytest.mark.slow
def test_a_runtime_that_goes_in_mid_game_cancels_it_and_is_built_again(own_cache, doomed):
    arena, runtimes = own_cache
    waiter = LATE_IMPORTER.replace(
        "    if len(calls) > 1:",
        "    import os, time\n"
        "    while len(calls) > 1 and os.path.exists('/runtime/base/chess'): time.sleep(0.01)\n"
        "    if len(calls) > 1:",
    )

    def delete(event):
        if isinstance(event, Moved) and event.ply == 1:
            shutil.rmtree(next(runtimes.glob(doomed)))

    agent = champion(arena, waiter)
    record = arena.supervisor.play(arena.spec(agent, agent, rules="agl"), on_event=delete)
    assert (record.termination, record.failures) == ("cancelled", [])
    agent = champion(arena, LATE_IMPORTER)
    assert arena.play(agent, agent, rules="agl").failures == []


@pytest.fixture
def lacking(tmp_path, monkeypatch):
    """A machine with a stand-in Python, and none of the promised libraries."""
    with Supervisor() as supervisor:
        runtimes = supervisor.launcher.runtimes
        find, library = runtimes.pythons.find, runtimes.library
        if not find("3.11"):
            pytest.skip("needs Python 3.11 to stand in")

        def base_only(name, python):
            if name != "base":
                raise PlatformFault("The index is down.")
            return library(name, python)

        monkeypatch.setattr(runtimes.pythons, "find", lambda release: release == "3.11" and find(release))
        monkeypatch.setattr(runtimes.pythons, "fetch", lambda release: None)
        monkeypatch.setattr(runtimes, "is_built", lambda name, python: False)
        monkeypatch.setattr(runtimes, "library", base_only)
        yield Arena(supervisor, tmp_path)


def test_a_loser_cannot_cancel_its_game(lacking):
    @settings(max_examples=20, suppress_health_check=list(HealthCheck))
    @given(
        st.dictionaries(st.integers(1, 3), st.sampled_from(TRICKS), min_size=1),
        st.sampled_from(TRICKS),
        st.sampled_from(["agl", "chessathon", "gcc"]),
    )
    def check(at_move, at_restart, rules):
        # A file that appears in its bundle lets it tell a restart from its first start.
        agent = lacking.shuffler(
            f"import os\nif os.path.exists('playing'): {at_restart}",
            f"exec({at_move}.get(int(fen.split()[5]), ''))",
        )
        agent.code.path.chmod(0o755)
        flag = agent.code.path / "playing"
        flag.unlink(missing_ok=True)

        def mark(event):
            if type(event).__name__ == "Started":
                flag.touch()

        record = lacking.supervisor.play(lacking.spec(agent, "random", rules=rules, ply_cap=8), on_event=mark)
        assert record.termination != "cancelled", record.reason
        assert record.failures and {failure.colour for failure in record.failures} == {"white"}

    check()


def test_an_import_in_code_that_never_runs_does_not_take_an_agent_off_its_python(arena, monkeypatch):
    agent = arena.shuffler("type Score = int\ndef train():\n    import onnxruntime")
    with Supervisor() as supervisor:
        runtimes = supervisor.launcher.runtimes
        library = runtimes.library
        if not (runtimes.pythons.find("3.11") and runtimes.pythons.find("3.12")):
            pytest.skip("needs Python 3.11 and 3.12")

        def only_for_the_older(name, python):
            if name == "onnxruntime" and python.release != "3.11":
                raise PlatformFault("No such wheel.")
            return library("base", python)

        monkeypatch.setattr(runtimes, "is_built", lambda name, python: False)
        monkeypatch.setattr(runtimes, "library", only_for_the_older)
        record = supervisor.play(arena.spec(agent))
    assert record.termination == "threefold_repetition" and "python-3.12" in record.seats["white"].runtime
