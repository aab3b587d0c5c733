"""No sandbox: an ordinary child process, for one's own code on any system."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from functools import partial
from typing import Any

from tiltyard.faults import PlatformFault
from tiltyard.sandbox import portability
from tiltyard.sandbox.attaching import attach
from tiltyard.sandbox.base import Backend, Sandbox, boot_command, environment
from tiltyard.sandbox.process_tree import MemoryWatch, ProcessTree
from tiltyard.sandbox.spec import Autopsy, Gap, Program

if sys.platform == "win32":
    from tiltyard.sandbox.job_object import CREATE_SUSPENDED, JobObject

# Programs cannot start without these. Nothing else is inherited, so that an agent behaves as it will later.
_INHERITED = ("PATH", "SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "USERPROFILE", "USERNAME")


class Plain(Backend):
    name = "none"
    isolated = False

    def __init__(self) -> None:
        cause = (
            "There is no sandbox. Agents can read and change your files, use the network and other cores, "
            "and start any number of processes; memory is only sampled."
        )
        self.gaps = [Gap("isolation", cause, "Run only code that you trust.")]
        self.mechanisms = {}

    def start(self, program: Program, cores: Sequence[int]) -> Sandbox:
        try:
            return PlainProcess(program, cores)
        except OSError as error:
            raise PlatformFault(f"An agent's process could not be started: {error}.") from None


class PlainProcess(Sandbox):
    def __init__(self, program: Program, cores: Sequence[int]) -> None:
        self.paths = {name: str(path) for name, path in program.mounts.items()}
        with ExitStack() as cleanup:
            scratch = tempfile.mkdtemp(prefix="tiltyard-")
            cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
            self._process, self.wire, self.output = attach(partial(self._spawn, program, scratch))
            cleanup.enter_context(self.wire)
            cleanup.enter_context(self.output)
            self.freezer = self._tree = ProcessTree(self._process.pid)
            cleanup.callback(self._kill)
            if sys.platform == "win32":
                cleanup.enter_context(closing(JobObject())).adopt(self._process.pid)
            self._watch = MemoryWatch(self._process.pid, program.limits.memory_mb)
            cleanup.callback(self._watch.stop)
            self.move_to(cores)
            self._cleanup = cleanup.pop_all()

    def move_to(self, cores: Sequence[int]) -> None:
        self._tree.move_to(cores)

    def peak_memory_mb(self) -> float | None:
        return self._watch.sample() or None

    def autopsy(self, wait_s: float) -> Autopsy:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(wait_s)
        return Autopsy(self._watch.tripped, self._process.returncode)

    def destroy(self) -> None:
        self._cleanup.close()

    def _spawn(self, program: Program, scratch: str, wire: int) -> "subprocess.Popen[bytes]":
        runtime = program.runtime
        env = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        env |= environment(program, scratch, runtime.layers.get, os.pathsep, env.get("PATH", os.defpath))
        # A group of its own keeps Ctrl-C from it, which would look like a crash.
        apart: dict[str, Any] = {"process_group": 0}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | CREATE_SUSPENDED}
        return subprocess.Popen(
            boot_command(
                program, str(runtime.python.executable), str(runtime.runners), shutil.which("sh") or "sh"
            ),
            bufsize=0,
            stdin=wire,
            stdout=wire,
            stderr=subprocess.PIPE,
            cwd=self.paths[program.workdir] if program.workdir else scratch,
            env=env | {"TEMP": scratch, "TMP": scratch},
            **apart,
        )

    def _kill(self) -> None:
        self._tree.kill()
        if sys.platform != "win32" and portability.passes_descriptors():
            with suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
