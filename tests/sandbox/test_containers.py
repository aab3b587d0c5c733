"""What only containers have. The promises themselves are tested on every back end, in the other files."""

import csv
import json
import platform
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from tests.playing import Arena, marked, marker
from tests.podman import podman, podman_settings
from tests.support import eventually
from tiltyard.arena.health import runtimes_of
from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import PlatformFault
from tiltyard.records.events import Moved
from tiltyard.sandbox import portability
from tiltyard.sandbox.containers import options as container_options
from tiltyard.sandbox.containers.engine import Engine, describe_docker
from tiltyard.sandbox.containers.groups import Groups
from tiltyard.sandbox.containers.trial import Trial, run_trial
from tiltyard.sandbox.runtimes import layers
from tiltyard.sandbox.runtimes.assembly import Needs
from tiltyard.sandbox.spec import Limits, Python

DOCKER_DESKTOP = {
    "OSType": "linux",
    "Name": "docker-desktop",
    "NCPU": 4,
    "MemoryLimit": True,
    "PidsLimit": True,
    "CpuCfsQuota": True,
    "CPUSet": True,
    "CgroupDriver": "cgroupfs",
    "SecurityOptions": ["name=seccomp,profile=unconfined", "name=cgroupns"],
}


def test_a_limit_that_the_engine_lacks_is_a_gap_and_is_not_asked_for():
    machine = describe_docker(DOCKER_DESKTOP | {"CPUSet": False, "SecurityOptions": ["name=rootless"]})
    gaps = container_options.gaps(Engine("docker", "docker"), machine, Trial())
    assert [gap.limit for gap in gaps] == ["cores", "system calls"]
    assert "--cpuset-cpus" not in container_options.limits(Limits(64, 4, 8), machine, [1], Trial())


def test_under_gvisor_only_what_the_trial_showed_is_claimed():
    """runsc's --oci-seccomp is off by default, and google/gvisor#2490 has it crash at a process limit."""

    def runsc(words, script):
        if "--pids-limit" in words:
            raise PlatformFault("runtime: failed to create new OS thread")
        return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout

    engine, machine = Engine("docker", "docker", "runsc"), describe_docker(DOCKER_DESKTOP)
    trial = run_trial(runsc, has_pids=True)
    gaps = container_options.gaps(engine, machine, trial)
    assert [gap.limit for gap in gaps] == ["system calls", "processes"]
    assert {"system calls", "processes"}.isdisjoint(container_options.mechanisms(engine, gaps))
    words = container_options.limits(Limits(64, 4, 8), machine, [1], trial)
    assert int(words[words.index("--pids-limit") + 1]) > 500


def test_a_filter_under_which_no_thread_starts_is_dropped_and_not_claimed():
    """As with `runsc --oci-seccomp` 20221219, which gives EPERM whatever the profile's errnoRet."""
    trial = run_trial(lambda *_: "True 1\n", has_pids=True)
    assert (trial.filters_calls, trial.filter_stops_threads) == (False, True)


def test_an_intel_mac_is_told_which_libraries_it_cannot_have(monkeypatch, tmp_path):
    """By the files that PyPI lists for the pinned versions."""
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    monkeypatch.setattr(platform, "machine", lambda: "x86_64")
    python = Python((3, 12, 0), Path(sys.executable), (), (), "cpython-312-macosx-10.13-x86_64")
    for library in ("torch", "onnxruntime", "numba"):
        with pytest.raises(
            PlatformFault, match=f"{library} .* no build for Intel Macs. Use `--sandbox docker`"
        ):
            layers.install_library(library, python, tmp_path)


def test_windows_containers_are_refused():
    with pytest.raises(PlatformFault, match="Switch it to Linux containers"):
        describe_docker(DOCKER_DESKTOP | {"OSType": "windows"})


def test_leased_cores_map_to_different_cores_of_a_smaller_machine():
    machine = describe_docker(DOCKER_DESKTOP)
    assert [container_options.pinning(machine, [core])[1] for core in (1, 2, 3, 4)] == ["1", "2", "3", "0"]


def test_the_oci_runtime_is_a_setting(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setenv("TILTYARD_CONTAINER_RUNTIME", "runsc")
    assert Engine.find("docker").command("run", "x") == ["docker", "run", "--runtime", "runsc", "x"]
    assert Engine.find("docker").command("pause", "x") == ["docker", "pause", "x"]
    assert Engine.find("podman").command("pause", "x") == ["podman", "--runtime", "runsc", "pause", "x"]


def test_a_path_cannot_add_options_to_its_mount():
    source = Path('/a,readonly=false,"b')
    (fields,) = csv.reader(container_options.mounts({"/agent": source})[1:])
    assert fields == ["type=bind", f"source={source}", "target=/agent", "readonly"]


def test_the_profile_names_no_processor():
    assert set(json.loads(container_options.seccomp_profile())) == {"defaultAction", "syscalls"}


@pytest.mark.slow
def test_a_layer_is_built_for_the_images_processor_whatever_the_hosts(tmp_path):
    for processor in ("aarch64", "x86_64"):
        tag, nothing = f"{processor}-manylinux_2_36", lambda folder: [sys.executable, "-c", ""]
        python = Python((3, 12, 0), Path("/usr/bin/python3"), (), (), tag, tag, nothing)
        layers.install_library("jinja2", python, tmp_path / processor)
        (compiled,) = (tmp_path / processor).glob("markupsafe/*.so")
        assert compiled.name.endswith(f"cpython-312-{processor}-linux-gnu.so")


@pytest.fixture
def boxed(tmp_path):
    with podman_settings():
        with Supervisor("podman") as supervisor:
            yield Arena(supervisor, tmp_path)
        assert containers_of(psutil.Process().pid) == []


def containers_of(pid):
    return [name for name in podman("ps", "--all", "--format", "{{.Names}}").split() if f"-{pid}." in name]


@pytest.mark.slow
def test_a_container_killed_from_outside_is_not_the_agents_loss(boxed):
    def kill(event):
        if isinstance(event, Moved):
            podman("kill", *containers_of(psutil.Process().pid))

    black = boxed.shuffler("import time", "time.sleep(600)")
    record = boxed.supervisor.play(boxed.spec(boxed.shuffler(), black), on_event=kill)
    assert (record.termination, record.failures) == ("cancelled", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("move", "reason"),
    [
        ("os.kill(1, 9); os.kill(1, 2); os.kill(os.getpid(), 9)", "White was killed by SIGKILL."),
        ("os._exit(125)", "White exited with status 107."),
        ("open('/proc/1/mem', 'r+b')", "White raised PermissionError."),
        ("import resource; resource.prlimit(1, resource.RLIMIT_AS, (0, 0))", "White raised PermissionError."),
    ],
)
def test_an_agent_cannot_pass_its_crash_off_as_ours(boxed, move, reason):
    record = boxed.play(boxed.shuffler("import os", move))
    assert (record.result, record.reason) == ("0-1", reason)


@pytest.mark.slow
def test_runtimes_are_built_for_the_python_that_will_play(boxed):
    assert boxed.supervisor.gaps == []
    playing = boxed.supervisor.prepare(boxed.spec(boxed.shuffler()).white, "chess")
    for sandbox in ("podman", None):
        with runtimes_of(sandbox, print) as runtimes:
            base = runtimes.resolve(Needs("3.12")).layers["base"]
        assert (base == playing.layers["base"]) == (sandbox == "podman")


@pytest.mark.slow
def test_it_plays_as_it_must_where_the_engine_is_a_virtual_machine(boxed, monkeypatch):
    """No descriptors and no control groups of our own: pipes, threads and the engine's commands."""
    monkeypatch.setattr(portability, "passes_descriptors", lambda: False)
    monkeypatch.setattr(Groups, "of", classmethod(lambda cls, *arguments: cls(*arguments)))
    states = []

    def look(event):
        if isinstance(event, Moved) and event.ply == 1:
            eventually(lambda: "paused" in podman("ps", "--all", "--format", "{{.Status}}").lower())
            states.append("paused")

    spec = boxed.spec("greedy", boxed.shuffler("import time", "time.sleep(1); print('hi')"), ply_cap=2)
    rules = spec.rules.changed(ponder=False, warm=True)
    spec = replace(spec, white=replace(spec.white, rules=rules), black=replace(spec.black, rules=rules))
    for _ in range(2):
        record = boxed.supervisor.play(spec, on_event=look)
        assert (record.termination, record.failures) == ("ply_cap", [])
        assert record.seats["black"].peak_memory_mb > 1
    # Only the house's stays warm: a zip agent has a fresh process for each game.
    assert (states, len(boxed.supervisor.pool)) == (["paused"] * 2, 1)


@pytest.mark.slow
def test_the_next_start_sweeps_up_after_a_killed_janitor(boxed):
    mark = marker()
    agent = boxed.shuffler(
        f"import subprocess, time; subprocess.Popen(['sleep', '{mark}'])", "time.sleep(600)"
    )
    command = [sys.executable, "-m", "tiltyard", "match", agent.code.path, agent.code.path, "--games", "1"]
    with subprocess.Popen([*command, "--sandbox", "podman", "--set", "ponder=false"]) as match:
        try:
            eventually(lambda: match.poll() is not None or len(marked(mark)) == 2, 300)
            for child in psutil.Process(match.pid).children():
                if "tiltyard.sandbox.containers.janitor" in child.cmdline():
                    child.kill()
        finally:
            match.kill()
    assert containers_of(match.pid)
    Supervisor("podman").close()
    assert (containers_of(match.pid), marked(mark)) == ([], [])
