"""Agents that use the promised libraries, and their own requirements."""

import time
from dataclasses import replace

import pytest

from tests.players.test_champion_contract import champion
from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.sandbox.runtimes import layers

slow = pytest.mark.slow
PICK = """
def get_move(fen, time_left_ms):
    moves = list(chess.Board(fen).legal_moves)
    return moves[best(np.array([move.to_square for move in moves], np.float32))].uci()
"""


def field(number, payload):
    """One field of a protocol buffer, for payloads of under 128 bytes."""
    if isinstance(payload, int):
        return bytes([number << 3, payload])
    return bytes([number << 3 | 2, len(payload)]) + payload


def negating_onnx_model():
    def tensor(name):
        return field(1, name) + field(2, field(1, field(1, 1)))

    node = field(1, b"x") + field(2, b"y") + field(4, b"Neg")
    graph = field(1, node) + field(2, b"g") + field(11, tensor(b"x")) + field(12, tensor(b"y"))
    return field(1, 8) + field(7, graph) + field(8, field(2, 13))


def assert_played(record):
    assert record.failures == [] and len(record.moves) >= 4, record.reason


@slow
def test_a_numba_agent_plays(arena):
    source = "import chess, numba, numpy as np\n@numba.njit(cache=True)\ndef best(x): return x.argmax()\n"
    assert_played(arena.play(arena.agent(source + PICK), "random", ply_cap=40))


@slow
def test_an_onnxruntime_agent_plays(arena):
    source = (
        "import chess, numpy as np, onnxruntime\nsession = onnxruntime.InferenceSession('net.onnx')\n"
        "def best(scores): return int(session.run(None, {'x': scores})[0].argmax())\n"
    )
    assert_played(
        arena.play(arena.agent(source + PICK, {"net.onnx": negating_onnx_model()}), "random", ply_cap=40)
    )


@slow
def test_a_torch_champion_reads_its_data_folder(arena):
    source = """
        import chess, json, torch
        def load(ctx):
            assert torch.version.cuda is None
            return torch.tensor(json.loads((ctx.data_dir / "weights.json").read_text()))
        def get_move(weights, fen, player):
            moves = list(chess.Board(fen).legal_moves)
            return moves[weights[[move.to_square for move in moves]].argmax()].uci()
    """
    agent = champion(arena, source, data={"weights.json": str([float(square == 28) for square in range(64)])})
    record = arena.play(agent, "random", rules="agl", ply_cap=40)
    assert_played(record)
    assert record.moves[0].uci == "e2e4"


@slow
def test_a_zip_agent_gets_torch_even_if_that_takes_another_python(arena):
    source = (
        "import chess, numpy as np, torch\ndef best(scores): return int(torch.from_numpy(scores).argmax())\n"
    )
    assert_played(arena.play(arena.agent(source + PICK), "random", ply_cap=10))


@slow
def test_a_library_that_the_source_hides_is_added_when_it_is_imported(arena, monkeypatch):
    agent = arena.shuffler(each_move="__import__('numb' + 'a')")
    assert agent.libraries == ()
    with Supervisor() as supervisor:
        monkeypatch.setattr(supervisor.launcher.runtimes, "is_built", lambda name, python: False)
        record = supervisor.play(arena.spec(agent))
    assert_played(record)
    assert "numba" in record.seats["white"].runtime and "numba" not in record.seats["black"].runtime


@pytest.mark.parametrize(
    "source",
    [("import onnxruntime", "pass"), ("", "import onnxruntime"), ("__import__('onnx' + 'runtime')", "pass")],
)
def test_a_promised_library_that_we_cannot_provide_starts_no_game(arena, monkeypatch, source):
    def fail(library, python, target):
        raise PlatformFault("The index is down.")

    with Supervisor() as supervisor:
        spec = arena.spec(arena.shuffler(*source))
        supervisor.prepare(spec.black, "chess")
        pins = layers.pins
        monkeypatch.setattr(
            layers, "pins", lambda name: ("absent==1",) if name == "onnxruntime" else pins(name)
        )
        monkeypatch.setattr(layers, "install_library", fail)
        record = supervisor.play(spec)
    assert (record.termination, record.failures, record.moves) == ("cancelled", [], [])
    assert "The index is down." in record.reason


def test_a_missing_python_is_said_and_its_syntax_costs_nobody_a_game(arena, monkeypatch):
    notices = []
    with Supervisor(on_notice=notices.append) as supervisor:
        pythons = supervisor.launcher.runtimes.pythons
        if not pythons.find("3.11"):
            pytest.skip("needs Python 3.11 to stand in")
        find = pythons.find
        monkeypatch.setattr(pythons, "find", lambda release: find(release) if release == "3.11" else None)
        monkeypatch.setattr(pythons, "fetch", lambda release: None)
        assert_played(supervisor.play(arena.spec(arena.shuffler())))
        for newer in ("type Score = int", "from itertools import batched"):
            assert supervisor.play(arena.spec(arena.shuffler(newer))).termination == "cancelled"
        assert supervisor.play(arena.spec(arena.shuffler("1 / 0"))).termination == "crash"
    assert "Python 3.12 cannot be found or fetched, so agents run on 3.11." in notices


def test_requirements_are_installed(arena):
    files = {"requirements.txt": "six==1.17.0\r\npython-chess\r\nnumpy>=2\r\n".encode("utf-16")}
    agent = arena.shuffler(
        "import six, chess, numpy; print(six.__version__, chess.__version__, numpy.__file__)", files=files
    )
    assert arena.play(agent).seats["white"].output == "1.17.0 1.11.2 /runtime/base/numpy/__init__.py\n"


@pytest.mark.parametrize(
    ("line", "words"), [("six==0.0.1", "six"), ("docopt", "wheel"), ("torch<2", "the runtime has")]
)
def test_requirements_that_cannot_be_met_are_refused(arena, line, words):
    spec = arena.spec(arena.shuffler(files={"requirements.txt": line}))
    with pytest.raises(RefusedError, match=words):
        arena.supervisor.prepare(spec.white, "chess")


@pytest.mark.parametrize("backport", ["dataclasses==0.6", "enum34"])
def test_a_requirement_does_not_shadow_the_standard_library(arena, backport):
    agent = arena.shuffler("import chess, dataclasses, enum", files={"requirements.txt": backport})
    assert_played(arena.play(agent))


def test_installing_one_agents_library_is_not_the_others_start_up_time(arena, monkeypatch):
    with Supervisor() as supervisor:
        launcher = supervisor.launcher
        resolve = launcher.runtime_for

        def install_slowly(launch, library):
            time.sleep(4)
            monkeypatch.setattr(launcher, "runtime_for", lambda launch: replace(resolve(launch), withheld=()))

        monkeypatch.setattr(launcher.runtimes, "is_built", lambda name, python: False)
        monkeypatch.setattr(launcher, "require", install_slowly)
        white = arena.shuffler(
            "import importlib.util, time; time.sleep(0.2); importlib.util.find_spec('numb' + 'a')"
        )
        record = supervisor.play(
            arena.spec(white, arena.shuffler("import time; time.sleep(0.6)"), init_limit_s=3)
        )
    assert_played(record)
