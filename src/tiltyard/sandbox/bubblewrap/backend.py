"""The Linux back end: namespaces through bubblewrap, limits through control groups, and a seccomp filter.

guardian.py shows the processes and their privileges, and mounts.py what an agent can see.
"""

import fcntl
import io
import os
import shutil
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from tiltyard.faults import PlatformFault
from tiltyard.sandbox.base import Backend, Sandbox, boot_command, environment
from tiltyard.sandbox.bubblewrap import NOBODY, STAGE, base_system, mounts
from tiltyard.sandbox.bubblewrap.gaps import cgroup_gaps, filter_gaps, mechanisms
from tiltyard.sandbox.bubblewrap.guardian_link import GuardianLink
from tiltyard.sandbox.cgroups.cgroup_tree import Tree
from tiltyard.sandbox.cgroups.group import Group
from tiltyard.sandbox.spec import Autopsy, Program, Runtime

if TYPE_CHECKING:
    from tiltyard.sandbox.process_tree import ProcessTree

_OUTPUT_PIPE_BYTES = 1024 * 1024
_FILTER_DESCRIPTOR = 3
_ISOLATION = (
    "--unshare-all", "--unshare-user", "--disable-userns", "--uid", str(NOBODY), "--gid", str(NOBODY),
    "--cap-drop", "ALL", "--hostname", "tiltyard", "--new-session", "--die-with-parent", "--clearenv",
)  # fmt: skip


class Bubblewrap(Backend):
    name = "bubblewrap"

    def __init__(self) -> None:
        executable = shutil.which("bwrap")
        if executable is None:
            raise PlatformFault(
                "bubblewrap is not installed. Run `sudo apt install bubblewrap`, "
                "or use `--sandbox none` for your own code."
            )
        self._executable = executable
        self._lock = threading.Lock()
        self._guardian = GuardianLink()
        self._filter = self._guardian.filter
        self.gaps = [*cgroup_gaps(self._guardian.tree), *filter_gaps(self._guardian.filter_error)]
        self.mechanisms = mechanisms(self._guardian.tree.version, self.gaps)

    @property
    def cgroups(self) -> Tree:
        return self._guardian.tree

    def without_host_programs(self, runtime: Runtime) -> Runtime:
        return replace(runtime, hides_programs=True, system=base_system.for_runtime(runtime))

    def start(self, program: Program, cores: Sequence[int]) -> Sandbox:
        with self._lock:
            if not self._guardian.is_alive():
                self._guardian.close()
                self._guardian = GuardianLink()
        try:
            return BubblewrapSandbox(self._guardian, program, cores, *self._command(program), self._filter)
        except OSError as error:
            raise PlatformFault(f"A sandbox could not be made: {error}.") from None

    def close(self) -> None:
        self._guardian.close()

    def _command(self, program: Program) -> tuple[list[str], list[str]]:
        own = mounts.own_mounts(program)
        staged = [str(source) for source in own.values()]
        sources = [f"{STAGE}/{number}" for number in range(len(own))] if os.geteuid() == 0 else staged
        command = [
            self._executable,
            *_ISOLATION,
            *mounts.arguments(program, dict(zip(own, sources, strict=True))),
        ]
        if self._filter:
            command += ["--seccomp", str(_FILTER_DESCRIPTOR)]
        variables = environment(program, "/tmp", mounts.layer_path)
        for name, value in variables.items():
            command += ["--setenv", name, value]
        if "pids" not in self._guardian.tree.folders:
            # Set inside the user namespace, this limit counts the sandbox's own processes only.
            command += ["/usr/bin/prlimit", f"--nproc={program.limits.processes + 1}"]
        return command + boot_command(program, str(program.runtime.python.executable), mounts.RUNNERS), staged


class BubblewrapSandbox(Sandbox):
    def __init__(
        self,
        guardian: GuardianLink,
        program: Program,
        cores: Sequence[int],
        command: list[str],
        staged: list[str],
        system_call_filter: bytes,
    ) -> None:
        self._guardian = guardian
        self._cores = list(cores)
        self._is_killed = False
        self._group = group = Group(guardian.tree)
        self.paths = {path: path for path in program.mounts}
        with ExitStack() as kept, ExitStack() as lent:
            kept.callback(group.remove)
            group.create(program.limits)
            self.wire, their_wire = socket.socketpair()
            kept.enter_context(self.wire)
            lent.enter_context(their_wire)
            self.output, their_output = _output_pipe()
            kept.enter_context(self.output)
            lent.enter_context(their_output)
            descriptors = [their_wire.fileno(), their_wire.fileno(), their_output.fileno()]
            if system_call_filter:
                descriptors.append(lent.enter_context(_memory_file(system_call_filter)).fileno())
            self._pid: int = guardian.call(
                "spawn", descriptors, command=command, entrances=group.entrances, cores=cores, staged=staged
            )
            kept.callback(self.kill)
            self.freezer = group.freezer() if "freezer" in group.folders else self._process_tree()
            self._watch = None
            if "memory" not in group.folders:
                from tiltyard.sandbox.process_tree import MemoryWatch

                self._watch = MemoryWatch(self._pid, program.limits.memory_mb)
                kept.callback(self._watch.stop)
            self._cleanup = kept.pop_all()

    def move_to(self, cores: Sequence[int]) -> None:
        if list(cores) == self._cores:
            return
        self._cores = list(cores)
        try:
            if "freezer" in self._group.folders:
                threads = self._group.threads()
            else:
                members = self._process_tree().members()
                threads = [int(name) for member in members for name in os.listdir(f"/proc/{member.pid}/task")]  # noqa: PTH208
            for thread in threads:
                with suppress(ProcessLookupError):
                    os.sched_setaffinity(thread, cores)
        except OSError as error:
            raise PlatformFault(f"A sandbox could not be moved to its core: {error}.") from None

    def met_process_limit(self) -> bool:
        return self._group.met_process_limit()

    def peak_memory_mb(self) -> float | None:
        return self._watch.sample() if self._watch else self._group.peak_memory_mb()

    def autopsy(self, wait_s: float) -> Autopsy:
        deadline = time.monotonic() + wait_s
        while (code := self._guardian.call("poll", pid=self._pid)) is None and time.monotonic() < deadline:
            time.sleep(0.002)
        try:
            out_of_memory = self._watch.tripped if self._watch else self._group.ran_out_of_memory()
        except OSError as error:
            raise PlatformFault(f"A sandbox's control group is gone: {error}.") from None
        # An agent cannot reach bubblewrap's monitor, which reports the agent's signals as 128 + n.
        if code is not None and code < 0 and not out_of_memory:
            raise PlatformFault("Something on this machine killed a sandbox.")
        return Autopsy(out_of_memory, 128 - code if code is not None and 128 < code < 193 else code)

    def destroy(self) -> None:
        self._cleanup.close()

    def kill(self) -> None:
        if not self._is_killed:
            self._is_killed = True
            with suppress(PlatformFault):
                self._guardian.call("kill", pid=self._pid)

    def _process_tree(self) -> "ProcessTree":
        # psutil is slow to import, and is needed only where a control group is missing.
        from tiltyard.sandbox.process_tree import ProcessTree

        return ProcessTree(self._pid)


def _output_pipe() -> tuple[io.FileIO, io.FileIO]:
    read_end, write_end = os.pipe()
    os.set_blocking(read_end, False)
    # An agent that opens /dev/stderr does so as another user.
    os.fchmod(write_end, 0o622)
    with suppress(OSError):
        fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, _OUTPUT_PIPE_BYTES)
    return io.FileIO(read_end, "r"), io.FileIO(write_end, "w")


def _memory_file(content: bytes) -> io.FileIO:
    file = io.FileIO(os.memfd_create("filter"), "r+")
    file.write(content)
    file.seek(0)
    return file
