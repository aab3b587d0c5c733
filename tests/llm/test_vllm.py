"""The shipped vLLM settings, on a stand-in that is laid out as `uv tool install vllm` lays it out.

It fails as vLLM's v1/worker/gpu_worker.py does when the GPU has less free than it was asked to take,
and then ends as v1/engine/utils.py does, with a line that names no cause.
"""

import json
import os
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import psutil
import pytest

from tests import model_standin
from tests.llm.test_models import ask
from tests.llm.test_server_limits import after
from tests.support import write_files
from tiltyard.arena.serving import load_server, serving
from tiltyard.arena.serving.limits import allot
from tiltyard.arena.serving.process import ServerFailed
from tiltyard.faults import PlatformFault
from tiltyard.intake.llm.model import local_model

pytestmark = [
    pytest.mark.usefixtures("own_cache"),
    pytest.mark.skipif(sys.platform != "linux", reason="Linux"),
]

VLLM = """
import json, os, sys
from model_standin import StandInModel

flags = dict(zip(sys.argv[3::2], sys.argv[4::2]))
needs = json.load(open(sys.argv[2] + "/config.json")).get("needs", 0)
if needs > float(flags["--gpu-memory-utilization"]):
    print("WARNING [cuda.py] ImportError: no flashinfer")
    print("(EngineCore_DP0) ERROR [core.py] ValueError: Free memory on device (3/24 GiB) on startup is less")
    print("  File 'engine.py', line 1, in start\\n" * 300)
    sys.exit("RuntimeError: Engine core initialization failed. See root cause above.")
libraries = [os.listdir(each) for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each]
seen = json.dumps(flags | {"gpu": os.environ.get("CUDA_VISIBLE_DEVICES"), "libraries": libraries})
StandInModel(play=lambda _: seen, port=int(flags["--port"])).serve_forever()
"""


@pytest.fixture
def vllm(tmp_path, monkeypatch):
    home, python = tmp_path / "home", Path(sys.executable).resolve()
    tool, minor = home / "tools/vllm", home / "python/cpython-3"
    packages = Path(psutil.__file__).parents[1]
    files = {
        "pyvenv.cfg": f"home = {minor}/bin\n",
        "bin/vllm": f"#!{tool}/bin/python\nimport sys; sys.path.append({str(packages)!r})\n{VLLM}",
        "bin/model_standin.py": Path(model_standin.__file__).read_bytes(),
    }
    write_files(tool, files)
    (tool / "bin/vllm").chmod(0o755)
    links = {
        minor: python.parents[1],
        tool / "bin/python": minor / "bin" / python.name,
        home / "bin/vllm": tool / "bin/vllm",
    }
    for link, target in links.items():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(target)
    monkeypatch.setenv("PATH", f"{home / 'bin'}:{os.environ['PATH']}")
    monkeypatch.setenv("TILTYARD_LEASE_DIR", str(tmp_path))
    return load_server("vllm").model_copy(update={"memory_mb": 256, "cores": 1, "devices": ()})


def model(folder, options="", **config):
    files = model_standin.model_files(max_position_embeddings=131_072, **config) | {"serving.toml": options}
    return local_model(write_files(folder, files))


def test_a_lone_model_has_the_gpu_its_libraries_and_its_options(sandboxed, vllm, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    libraries = write_files(tmp_path / "cuda", {"libcudart.so.12": "", "private.txt": ""})
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries))
    with serving(sandboxed, [model(tmp_path / "m", 'context = 20000\ndtype = "float16"')], vllm) as [served]:
        seen = json.loads(ask(served))
    assert (seen["gpu"], seen["libraries"]) == ("1", [["libcudart.so.12"]])
    flags = [seen[f"--{name}"] for name in ("gpu-memory-utilization", "max-model-len", "dtype")]
    assert flags == ["0.9", "20000", "float16"]


@pytest.mark.slow
@pytest.mark.parametrize(("needs", "share"), [(0.4, "0.45"), (0.6, "0.9")])
def test_two_models_halve_the_gpu_or_else_take_turns(sandboxed, vllm, tmp_path, needs, share):
    with serving(sandboxed, [model(tmp_path / "a"), model(tmp_path / "b", needs=needs)], vllm) as both:
        assert [json.loads(ask(each))["--gpu-memory-utilization"] for each in both] == [share, share]


def test_the_first_error_is_shown_and_the_whole_log_saved(sandboxed, vllm, tmp_path):
    with pytest.raises(ServerFailed) as raised, serving(sandboxed, [model(tmp_path / "m", needs=1)], vllm):
        pass
    failure, saved = raised.value, raised.value.log.path.read_text()
    assert "ValueError: Free memory" in str(failure) and str(failure.log.path) in str(failure)
    assert failure.is_excused and "flashinfer" not in str(failure)
    assert "flashinfer" in saved and saved.count("engine.py") == 300


def test_a_gpu_is_leased_to_one_evaluation_at_a_time(vllm, tmp_path, monkeypatch):
    class Roomy:
        """A supervisor that never makes anyone wait for cores."""

        core_count, sandbox_name = 1, "none"
        leases = launcher = backend = property(lambda self: self)
        memory_mb, cores, cgroups = 1024, (0,), None

        def lease(self, *_):
            return nullcontext(self)

    def lease(stop):
        return allot(Roomy(), load_server("vllm"), 1, alone=False, stop=stop)

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with lease(threading.Event()):
        with pytest.raises(PlatformFault, match="waited for the accelerator"), lease(after(0.1)):
            pass
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
        with lease(after(5)) as other_gpu:
            assert other_gpu.servers == 1
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with lease(after(5)) as freed:
        assert freed.servers == 1


@pytest.mark.parametrize(
    ("options", "context"), [("", 8192), ("context = 1024", 1024), ("context = 99999", 16384)]
)
def test_neuron_gives_the_context_asked_for_within_its_limit(tmp_path, options, context):
    assert load_server("vllm-neuron").context_for(model(tmp_path, options).facts) == context
