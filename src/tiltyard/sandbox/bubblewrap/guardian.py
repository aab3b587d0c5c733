"""The guardian: the parent of every sandbox, and the process that outlives the supervisor to end them.

    supervisor ── channel ── guardian ── bubblewrap ── its init ── the runner and its agent
        └── referee ──────────── wire and output ───────────────────────┘

The guardian has the supervisor's privileges, one thread, and a session of its own, so that Ctrl-C
and a signal to the supervisor's process group both miss it. For each sandbox it forks. The child
joins the control groups, takes its cores, gives up root if it has it, and becomes bubblewrap. When
the channel closes, for whatever reason, the guardian kills, thaws and removes all that it started.
"""

import ctypes
import fcntl
import os
import resource
import signal
import socket
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from tiltyard.sandbox import seccomp
from tiltyard.sandbox.bubblewrap import NOBODY, STAGE
from tiltyard.sandbox.cgroups import cgroup_tree
from tiltyard.sandbox.channel import Channel

MOST_OPEN_FILES = 4096

_CLONE_NEWNS = 0x20000
_MS_BIND, _MS_REC, _MS_PRIVATE = 0x1000, 0x4000, 0x40000
_PR_SET_CHILD_SUBREAPER = 36
_libc = ctypes.CDLL(None, use_errno=True)


class Guardian:
    def __init__(self) -> None:
        self._running: set[int] = set()
        self._exit_codes: dict[int, int] = {}

    def spawn(self, descriptors: Sequence[int], **orders: Any) -> int:
        pid = os.fork()
        if pid == 0:
            _become_sandbox(descriptors, **orders)
        self._running.add(pid)
        return pid

    def poll(self, descriptors: Sequence[int], pid: int) -> int | None:
        self._reap()
        return self._exit_codes.get(pid)

    def kill(self, descriptors: Sequence[int], pid: int) -> None:
        if pid in self._running:
            _kill_family(pid)
        self._running.discard(pid)
        self._exit_codes.pop(pid, None)
        self._reap()

    def end_all(self) -> None:
        """Orphans come to us, so this ends even a sandbox that has no control group."""
        deadline = time.monotonic() + 30
        while (children := _children(os.getpid())) and time.monotonic() < deadline:
            for pid in children:
                _kill_family(pid)
            time.sleep(0.001)
            self._reap()

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] in self._running:
                    self._running.remove(ended[0])
                    self._exit_codes[ended[0]] = os.waitstatus_to_exitcode(ended[1])


def _children(pid: int) -> list[int]:
    with suppress(OSError):
        return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return []


def _kill_family(pid: int) -> None:
    """bubblewrap's child is the init of the sandbox, and the kernel ends all the rest with it."""
    for member in [*_children(pid), pid]:
        with suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def _become_sandbox(
    descriptors: Sequence[int],
    command: list[str],
    entrances: Sequence[str],
    cores: Sequence[int],
    staged: Sequence[str],
) -> NoReturn:
    try:
        moved = [fcntl.fcntl(descriptor, fcntl.F_DUPFD_CLOEXEC, 10) for descriptor in descriptors]
        for number, descriptor in enumerate(moved):
            os.dup2(descriptor, number)
        for entrance in entrances:
            Path(entrance).write_bytes(b"0")
        os.sched_setaffinity(0, cores)
        _reset_inheritance()
        if os.geteuid() == 0:
            _stage(staged)
            os.setgroups([])
            os.setresgid(NOBODY, NOBODY, NOBODY)
            os.setresuid(NOBODY, NOBODY, NOBODY)
        os.execve(command[0], command, {})
    except BaseException as error:
        os.write(2, f"{error}\n".encode())
    os._exit(127)


def _reset_inheritance() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.chdir("/")
    os.umask(0o022)
    files = min(MOST_OPEN_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, files))
    for limit in (resource.RLIMIT_CORE, resource.RLIMIT_RTPRIO, resource.RLIMIT_NICE):
        resource.setrlimit(limit, (0, 0))
    # If the machine itself runs short, an agent goes before the platform, and its game is cancelled.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_bytes(b"500")


def _stage(sources: Sequence[str]) -> None:
    """Shows each source as STAGE/0, STAGE/1…, since `nobody` may not be able to reach its real path."""
    _check(_libc.unshare(_CLONE_NEWNS), "unshare")
    _mount("none", "/", None, _MS_REC | _MS_PRIVATE)
    handles = [os.open(source, os.O_PATH) for source in sources]
    _mount("tmpfs", STAGE, b"tmpfs", 0)
    for number, handle in enumerate(handles):
        source, target = Path(f"/proc/self/fd/{handle}"), Path(STAGE, str(number))
        target.mkdir() if source.is_dir() else target.touch()
        _mount(str(source), str(target), None, _MS_BIND | _MS_REC)


def _mount(source: str, target: str, kind: bytes | None, flags: int) -> None:
    _check(_libc.mount(source.encode(), target.encode(), kind, ctypes.c_ulong(flags), None), "mount")


def _check(result: int, call: str) -> None:
    if result != 0:
        raise OSError(f"{call} failed: {os.strerror(ctypes.get_errno())}")


def _system_call_filter() -> tuple[bytes, str]:
    """Or why there is none. It is made here because the supervisor is busy with its imports meanwhile."""
    try:
        return seccomp.compile_filter(), ""
    except (ImportError, RuntimeError, OSError) as error:
        return b"", str(error)


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    _libc.prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1), 0, 0, 0)
    channel = Channel(socket.socket(fileno=sys.stdin.fileno()))
    guardian = Guardian()
    tree = cgroup_tree.claim()
    try:
        channel.send((tree, *_system_call_filter()))
        while True:
            (method, arguments), descriptors = channel.receive()
            try:
                answer = getattr(guardian, method)(descriptors, **arguments)
            except OSError as error:
                answer = error
            for descriptor in descriptors:
                os.close(descriptor)
            channel.send(answer)
    except (EOFError, OSError):
        pass
    finally:
        cgroup_tree.release(tree)
        guardian.end_all()


if __name__ == "__main__":
    main()
    # The supervisor waits for us, and an interpreter takes long to tidy up.
    os._exit(0)
