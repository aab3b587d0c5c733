"""No sandbox: an ordinary child process, for one's own code on any system."""

import io
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any

from tiltyard.faults import PlatformFault
from tiltyard.sandbox import portability
from tiltyard.sandbox.base import Backend, Sandbox, boot_command, environment
from tiltyard.sandbox.process_tree import MemoryWatch, ProcessTree
from tiltyard.sandbox.spec import Autopsy, Gap, Program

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
            self.wire, their_wire = socket.socketpair()
            cleanup.enter_context(self.wire)
            if portability.passes_descriptors():
                with their_wire:
                    self._process = self._spawn(program, scratch, their_wire.fileno())
                assert self._process.stderr is not None
                self.output = _unblocked(self._process.stderr)
            else:
                self._process = self._spawn(program, scratch, subprocess.PIPE)
                self.output = _bridge(self._process, their_wire)
            cleanup.enter_context(self.output)
            self.freezer = self._tree = ProcessTree(self._process.pid)
            cleanup.callback(self._kill)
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
        env |= environment(program, scratch, os.pathsep.join(map(str, runtime.layers.values())))
        # A group of its own keeps Ctrl-C from it, which would look like a crash.
        apart: dict[str, Any] = {"process_group": 0}
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        return subprocess.Popen(
            boot_command(str(runtime.python.executable), str(runtime.runners)),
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


def _unblocked(pipe: IO[bytes]) -> io.RawIOBase:
    assert isinstance(pipe, io.RawIOBase) and sys.platform != "win32"
    os.set_blocking(pipe.fileno(), False)
    return pipe


def _bridge(process: "subprocess.Popen[bytes]", wire: socket.socket) -> io.RawIOBase:
    """Windows can wait on sockets but not on pipes, so threads copy between the two."""
    stdin, stdout, stderr = process.stdin, process.stdout, process.stderr
    assert stdin and stdout and stderr
    ours, theirs = socket.socketpair()
    with suppress(OSError):
        wire.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    _pump(wire.recv, stdin.write, [stdin.close, wire.close])
    _pump(stdout.read, wire.sendall, [stdout.close, lambda: wire.shutdown(socket.SHUT_WR)])
    _pump(stderr.read, theirs.sendall, [stderr.close, theirs.close])
    with ours:
        ours.setblocking(False)
        return ours.makefile("rb", buffering=0)


def _pump(
    read: Callable[[int], bytes], write: Callable[[bytes], object], closers: Sequence[Callable[[], None]]
) -> None:
    def copy() -> None:
        with suppress(OSError, ValueError):
            while chunk := read(65536):
                write(chunk)
        for close in closers:
            with suppress(OSError):
                close()

    threading.Thread(target=copy, name="pipe-bridge", daemon=True).start()
