"""The supervisor's end of the guardian."""

import os
import shutil
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tiltyard.faults import PlatformFault
from tiltyard.sandbox import portability
from tiltyard.sandbox.cgroups import cgroup_tree
from tiltyard.sandbox.channel import Channel, Spawned, spawn_module

_early: list[Spawned] = []


def give_head_start() -> None:
    """The first guardian then loads while the command does."""
    _early.append(_spawn(_prefixes()[0]))
    portability.keep_apart(_early[-1][0].pid)


class GuardianLink:
    tree: cgroup_tree.Tree
    # The system-call filter, or why none could be made.
    filter: bytes
    filter_error: str

    def __init__(self) -> None:
        self._lock = threading.Lock()
        for prefix in _prefixes():
            self._process, ours = _early.pop() if _early else _spawn(prefix)
            self._channel = Channel(ours)
            with suppress(EOFError, OSError):
                (self.tree, self.filter, self.filter_error), _ = self._channel.receive()
                portability.pin_thread(portability.allowed_cores(), self._process.pid)
                return
            self.close()
        raise PlatformFault("The sandboxes' guardian did not start.")

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, method: str, descriptors: Sequence[int] = (), **arguments: object) -> Any:
        with self._lock:
            try:
                self._channel.send((method, arguments), descriptors)
                answer, _ = self._channel.receive()
            except (EOFError, OSError):
                raise PlatformFault("The sandboxes' guardian died.") from None
        if isinstance(answer, OSError):
            raise PlatformFault(f"The guardian could not {method} a sandbox: {answer}.")
        return answer

    def close(self) -> None:
        self._channel.close()
        self._process.wait()


def _spawn(prefix: Sequence[str]) -> Spawned:
    errors = subprocess.DEVNULL if prefix else None
    return spawn_module("tiltyard.sandbox.bubblewrap.guardian", prefix, stderr=errors, start_new_session=True)


def _prefixes() -> list[list[str]]:
    """The ways to start a guardian, best first."""
    return [*_systemd_scope(), []]


def _systemd_scope() -> list[list[str]]:
    """Where systemd manages cgroup v2, it is asked for a group, unless this is a service that has one."""
    if not Path("/run/systemd/system").exists():
        return []
    version, homes = cgroup_tree.own_groups()
    systemd_run = shutil.which("systemd-run")
    if version == 1 or not systemd_run:
        return []
    if any(home.suffix == ".service" and os.access(home, os.W_OK) for home in homes.values()):
        return []
    user = [] if os.geteuid() == 0 else ["--user"]
    return [[systemd_run, *user, "--scope", "--quiet", "--collect", "-p", "Delegate=yes"]]
