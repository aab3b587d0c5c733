"""The Docker and Podman back end, which gives macOS and Windows a sandbox too.

    supervisor ── `docker run` ── the engine ── inside/container_init.py ── the runner and its agent
        └── janitor

The wire and the output pass through `docker run`, which carries no descriptors, so there are no snapshots.
"""

import hashlib
import itertools
import logging
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

from tiltyard.faults import PlatformFault
from tiltyard.files import printable
from tiltyard.inside import container_init as init
from tiltyard.sandbox.attaching import attach
from tiltyard.sandbox.base import Backend, Sandbox, boot_command, environment
from tiltyard.sandbox.bubblewrap.mounts import RUNNERS, layer_path
from tiltyard.sandbox.containers import janitor, options
from tiltyard.sandbox.containers.engine import Engine, Machine, own_process_group
from tiltyard.sandbox.containers.groups import Groups
from tiltyard.sandbox.containers.images import Images
from tiltyard.sandbox.containers.trial import Trial, run_trial
from tiltyard.sandbox.runtimes import layers
from tiltyard.sandbox.runtimes.assembly import runtimes_folder
from tiltyard.sandbox.runtimes.pythons import Pythons
from tiltyard.sandbox.spec import Autopsy, Installation, Program, Runtime
from tiltyard.sandbox.toolchains.described import Toolchain

_START_LIMIT_S = 120
_EXIT_LIMIT_S = 10


class Containers(Backend):
    forks = False

    def __init__(self) -> None:
        self._engine = engine = Engine.find(self.name)
        self._machine = machine = engine.machine()
        self.most_cores = machine.cores
        # The trial may fetch an image before there is anybody else to tell.
        self._on_notice: Callable[[str], None] = logging.getLogger(__name__).warning
        self._images = Images(engine, machine, lambda text: self._on_notice(text))
        self._numbers = itertools.count(1)
        self._trial = run_trial(
            lambda words, script: self._images.run_script([*_filter(machine, Trial()), *words], script),
            "pids" in machine.controllers,
        )
        self.gaps = options.gaps(engine, machine, self._trial)
        self.mechanisms = options.mechanisms(engine, self.gaps)
        self._janitor = janitor.Janitor(engine)

    def pythons(self, on_notice: Callable[[str], None]) -> Pythons:
        self._on_notice = on_notice
        return self._images

    def find_toolchain(self, toolchain: Toolchain, runtime: Runtime) -> Installation:
        return self._images.find_toolchain(toolchain, runtime.python)

    def start(self, program: Program, cores: Sequence[int]) -> Sandbox:
        name = f"{self._janitor.prefix}{next(self._numbers)}"
        try:
            return Container(self._engine, self._machine, name, self._words(program, cores), program, cores)
        except OSError as error:
            raise PlatformFault(f"A container could not be started: {error}.") from None

    def close(self) -> None:
        self._janitor.dismiss()

    def _words(self, program: Program, cores: Sequence[int]) -> list[str]:
        runtime = program.runtime
        mounted = {layer_path(name): path for name, path in runtime.layers.items() if name != "base"}
        if runtime.hides_programs:
            # Any file that is no program will do to cover them.
            own = runtime.toolchain.programs if runtime.toolchain else ()
            covered = [
                path
                for path in self._images.languages[runtime.python]
                # GCC keeps the compilers proper in a folder of its own.
                if Path(path) not in own and not (own and "/gcc/" in path)
            ]
            mounted |= dict.fromkeys(covered, _seccomp_file())
        words = [
            *options.isolation(self._engine, self._machine),
            *options.limits(program.limits, self._machine, cores, self._trial),
            *options.mounts({**mounted, RUNNERS: runtime.runners, **program.mounts}),
            *_filter(self._machine, self._trial),
            *("--workdir", program.workdir or "/tmp"),
        ]
        variables = environment(program, "/tmp", layer_path)
        python = runtime.python.executable.as_posix()
        # `env -i` drops what the engine and the image add, such as a proxy's password.
        return [
            *(*words, "--entrypoint=/usr/bin/env", self._images.image_for(runtime), "-i"),
            *(f"{name}={value}" for name, value in variables.items()),
            *(python, "-I", "-S", f"{RUNNERS}/container_init.py", *boot_command(program, python, RUNNERS)),
        ]


class Docker(Containers):
    name = "docker"


class Podman(Containers):
    name = "podman"


class Container(Sandbox):
    def __init__(
        self,
        engine: Engine,
        machine: Machine,
        name: str,
        words: list[str],
        program: Program,
        cores: Sequence[int],
    ) -> None:
        self.paths = {path: path for path in program.mounts}
        self._engine, self._machine, self._name = engine, machine, name
        self._pinning = options.pinning(machine, cores)
        self._groups = Groups(engine, name)
        command = engine.command("run", "--interactive", "--sig-proxy=false", "--name", name, *words)
        with ExitStack() as cleanup:
            # Podman's monitor leaves a file called `oom` in its working folder.
            folder = cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
            self._client, self.wire, self.output = attach(partial(_spawn, command, folder))
            cleanup.enter_context(self.wire)
            cleanup.callback(self._remove)
            cleanup.enter_context(self.output)
            self._await_init()
            self.freezer = self._groups = Groups.of(engine, name, "freezer" in machine.controllers)
            self._cleanup = cleanup.pop_all()

    @property
    def relayed(self) -> bool:
        return True

    def move_to(self, cores: Sequence[int]) -> None:
        pinning = options.pinning(self._machine, cores)
        if pinning != self._pinning:
            # Podman updates only a container that it takes to be running.
            self._groups.thaw()
            self._engine.ask("update", *pinning, self._name)
            self._groups.freeze()
            self._pinning = pinning

    def peak_memory_mb(self) -> float | None:
        return self._groups.peak_memory_mb() if self._client.poll() is None else None

    def autopsy(self, wait_s: float) -> Autopsy:
        try:
            status = self._client.wait(wait_s)
        except subprocess.TimeoutExpired:
            return Autopsy(out_of_memory=False, exit_code=None)
        if init.EXITED <= status <= init.EXITED + init.HIGHEST_STATUS:
            return Autopsy(False, status - init.EXITED)
        if init.SIGNALLED < status <= init.SIGNALLED + 64:
            return Autopsy(False, init.SIGNALLED - status)
        if status == init.MACHINE_OUT_OF_MEMORY:
            raise PlatformFault("The machine ran out of memory, and killed an agent within its limit.")
        if status == init.OUT_OF_MEMORY or self._engine.state(self._name)["OOMKilled"]:
            return Autopsy(True, -9)
        raise PlatformFault(f"Something on this machine killed a container, or its engine failed ({status}).")

    def destroy(self) -> None:
        self._cleanup.close()

    def _await_init(self) -> None:
        self.wire.settimeout(_START_LIMIT_S)
        with suppress(OSError):
            if self.wire.recv(1):
                self.wire.settimeout(None)
                return
        said = (self.output.read(65536) or b"").decode(errors="replace")
        raise PlatformFault(f"The container did not start. {printable(said).strip()[-500:]}")

    def _remove(self) -> None:
        # The janitor tries again.
        with suppress(PlatformFault):
            janitor.remove(self._groups)
        try:
            self._client.wait(_EXIT_LIMIT_S)
        except subprocess.TimeoutExpired:
            self._client.kill()
            self._client.wait()


def _spawn(command: list[str], folder: str, wire: int) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        command, bufsize=0, stdin=wire, stdout=wire, stderr=subprocess.PIPE, cwd=folder, **own_process_group()
    )


def _filter(machine: Machine, trial: Trial) -> list[str]:
    if not machine.has_seccomp:
        return []
    # The engine's own profile would stop them in the same way.
    return ["--security-opt", f"seccomp={'unconfined' if trial.filter_stops_threads else _seccomp_file()}"]


def _seccomp_file() -> Path:
    """In the cache, which a virtual machine can see since it is under the user's home."""
    profile = options.seccomp_profile().encode()
    folder = runtimes_folder() / f"seccomp-{hashlib.sha256(profile).hexdigest()[:12]}"

    def fill(target: Path) -> None:
        (target / "profile.json").write_bytes(profile)

    return layers.ensure(folder, fill) / "profile.json"
