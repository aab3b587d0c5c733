"""Checking a model's files, fetching them, and serving them."""

import json
import os
import signal
import socket
import subprocess
import sys
import textwrap
from contextlib import suppress

import psutil
import pytest

from tests.hub_standin import StandInHub
from tests.model_standin import model_files, server_toml
from tests.support import eventually, write_files
from tiltyard.arena.serving import ServerSettings, load_server, serving
from tiltyard.arena.serving.process import ServerFailed
from tiltyard.arena.serving.settings import shipped_servers
from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import InputError, PlatformFault, RefusedError
from tiltyard.intake.hub.client import Hub
from tiltyard.intake.hub.names import RepoRef
from tiltyard.intake.llm.agents import Sampling
from tiltyard.intake.llm.fetching import fetch_model
from tiltyard.intake.llm.model import local_model
from tiltyard.players.llm.server import ModelServer

pytestmark = pytest.mark.usefixtures("own_cache")


def model(folder, **config):
    return local_model(write_files(folder, model_files(**config)))


def standin(folder, **settings):
    return load_server("s.toml", write_files(folder, {"s.toml": server_toml(**settings)}))


def ask(connection):
    return ModelServer(connection, 30, lambda: None).ask("Hi", Sampling(), 30).text


def servers_of(process):
    found = []
    for child in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            found += [child] if "model_standin" in "".join(child.cmdline()[1:2]) else []
    return found


def index(*shards):
    return {"model.safetensors.index.json": json.dumps({"weight_map": dict(enumerate(shards))})}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"model.safetensors": None, "pytorch_model.bin": b"0"}, "only safetensors"),
        ({"model.safetensors": None, "adapter_config.json": "{}"}, "merge_and_unload"),
        ({"model.safetensors": "version https://git-lfs.github.com/spec/v1"}, "git lfs pull"),
        (index("model.safetensors", "model-2.safetensors"), "model-2.safetensors"),
        (index("weights.bin") | {"weights.bin": b"0"}, "not a .safetensors file"),
        ({"config.json": '{"auto_map": {"AutoModel": "mine.Model"}}'}, "never run"),
        ({"preprocessor_config.json": '{"auto_map": {"AutoProcessor": "mine.P"}}'}, "never run"),
        ({"processor_config.json": '{"image_processor": {"auto_map": {"A": "mine.P"}}}'}, "never run"),
        ({"serving.toml": "trust_remote_code = true"}, "unknown key.* It may set context and dtype"),
        ({"serving.toml": 'dtype = "auto --trust-remote-code"'}, "should be 'auto'"),
        ({"serving.toml": "context = 0"}, "256"),
        ({"config.json": "{"}, "not valid JSON"),
        ({"tokenizer_config.json": "{}"}, "no chat template"),
        ({"tokenizer.json": None}, "no tokenizer"),
    ],
)
def test_what_is_wrong_with_a_model_is_explained(tmp_path, changes, reason):
    files = {name: content for name, content in (model_files() | changes).items() if content is not None}
    with pytest.raises(RefusedError, match=reason):
        local_model(write_files(tmp_path, files))


def test_only_what_a_server_needs_is_fetched_and_only_once():
    extras = {"modeling.py": "", "pytorch_model.bin": b"0", "checkpoint-1/model.safetensors": b"0"}
    with StandInHub() as hub:
        hub.add("ada/model", model_files() | extras)
        client = Hub(False, endpoint=hub.url)
        commit = client.commit(RepoRef("ada/model"))
        fetched = fetch_model(client, commit)
        hub.requests.clear()
        assert (fetch_model(client, commit), hub.requests) == (fetched, [])
    assert {path.name for path in fetched.folder.iterdir()} == set(model_files())


@pytest.mark.parametrize("sandbox", [None, "none"])
def test_two_models_take_turns_on_one_accelerator(tmp_path, sandbox):
    models = [model(tmp_path / name, reply=name) for name in "ab"]
    with Supervisor(sandbox) as supervisor, serving(supervisor, models, standin(tmp_path)) as (first, second):
        for connection, reply in ((first, "a"), (second, "b"), (first, "a")):
            assert ask(connection) == reply
            assert len(servers_of(psutil.Process())) == 1
    assert servers_of(psutil.Process()) == []


def test_a_server_has_no_network_no_secrets_and_only_its_models_safe_files(sandboxed, tmp_path, monkeypatch):
    monkeypatch.setenv("TILTYARD_HUB_TOKEN", "secret")
    write_files(tmp_path, {"model/evil.py": "", "private.txt": ""})
    with socket.create_server(("127.0.0.1", 0)) as ours:
        look = f"""
            import json, os, socket, sys
            reached = socket.socket().connect_ex({ours.getsockname()}) == 0
            seen = os.path.exists({str(tmp_path / "private.txt")!r}) or "TILTYARD_HUB_TOKEN" in os.environ
            model = sys.argv[1]
            print(json.dumps([reached, seen, os.access(model, os.W_OK), sorted(os.listdir(model))]))
        """
        settings = ServerSettings(command=("{python}", "-c", textwrap.dedent(look), "{model}"))
        with (
            pytest.raises(ServerFailed) as raised,
            serving(sandboxed, [model(tmp_path / "model")], settings),
        ):
            pass
    assert json.loads(raised.value.log.tail) == [False, False, False, sorted(model_files())]


def test_a_server_that_is_never_ready_is_stopped(sandboxed, tmp_path):
    settings = ServerSettings(command=("sleep", "600"), ready_s=0.2)
    with (
        pytest.raises(ServerFailed, match="not ready within"),
        serving(sandboxed, [model(tmp_path)], settings),
    ):
        pass


def test_a_server_does_not_outlive_a_killed_worker(tmp_path):
    model(tmp_path / "m"), standin(tmp_path)
    script = """
        import sys
        from pathlib import Path
        from tiltyard.arena.serving import load_server, serving
        from tiltyard.intake.llm.model import local_model
        from tiltyard.arena.supervisor import Supervisor
        with serving(Supervisor(), [local_model(Path("m"))], load_server("s.toml")):
            print(flush=True)
            sys.stdin.read()
    """
    environment = os.environ | {"TILTYARD_CACHE": str(tmp_path), "TMPDIR": str(tmp_path)}
    command, pipe = [sys.executable, "-c", textwrap.dedent(script)], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, env=environment, stdin=pipe, stdout=pipe) as worker:
        worker.stdout.readline()
        [server] = servers_of(psutil.Process(worker.pid))
        worker.send_signal(signal.SIGKILL)
    assert eventually(lambda: not server.is_running())


def test_the_models_used_longest_ago_make_room(sandboxed, tmp_path, own_cache):
    for age, name in enumerate(["newer", "older"]):
        write_files(own_cache / "models" / name, {"files/model.safetensors": b"0"})
        os.utime(own_cache / "models" / name, (100 - age, 100 - age))
    served = model(tmp_path / "m")
    with serving(sandboxed, [served], standin(tmp_path, keep_models=2)):
        assert {path.name for path in (own_cache / "models").iterdir()} == {"newer", served.digest}


def test_server_settings_are_checked(tmp_path):
    assert [load_server(name).command[0] for name in shipped_servers()] == ["llama-server", "vllm", "vllm"]
    with pytest.raises(InputError, match="not one of the placeholders"):
        load_server("s.toml", write_files(tmp_path, {"s.toml": 'command = ["serve", "{modle}"]'}))


def test_a_processors_configs_are_fetched(tmp_path):
    """vLLM's gemma3_mm.py loads Gemma 3's processor before it serves any text."""
    extras = {"preprocessor_config.json": "{}", "processor_config.json": "{}"}
    facts = local_model(write_files(tmp_path, model_files(text_config={"max_seq_len": 512}) | extras)).facts
    assert set(extras) <= set(facts.files) and facts.context == 512


@pytest.mark.parametrize("damaged", [False, True])
def test_a_fetch_that_failed_keeps_its_shards_and_goes_on(own_cache, damaged):
    shards = {"a.safetensors": b"a" * 100, "b.safetensors": bytes(range(100))}
    with StandInHub() as hub:
        hub.add("ada/model", model_files() | shards | index(*shards))
        client = Hub(False, endpoint=hub.url, back_off_s=(0,))
        commit = client.commit(RepoRef("ada/model"))
        hub.on("b.safetensors", "cut"), hub.on("b.safetensors", 500)
        with pytest.raises(PlatformFault):
            fetch_model(client, commit)
        if damaged:
            next(own_cache.glob("models/*/draft/a.safetensors")).write_bytes(b"x" * 100)
        hub.starts.clear()
        fetched = fetch_model(client, commit)
    assert {name: (fetched.folder / name).read_bytes() for name in shards} == shards
    again = [each for each in hub.starts if each[0] in shards]
    assert again == [("a.safetensors", 0)] * damaged + [("b.safetensors", 50)]
