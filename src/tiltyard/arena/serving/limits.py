"""The accelerator, cores and memory that model servers lease, and holding one to them."""

import hashlib
import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.arena.host_locks import try_lock
from tiltyard.arena.serving.settings import ServerSettings
from tiltyard.faults import PlatformFault
from tiltyard.referee.game import Stopped
from tiltyard.sandbox.portability import pin_thread
from tiltyard.sandbox.process_tree import MemoryWatch
from tiltyard.sandbox.spec import Limits

if TYPE_CHECKING:
    from tiltyard.arena.supervisor import Supervisor
    from tiltyard.sandbox.cgroups.cgroup_tree import Tree
    from tiltyard.sandbox.cgroups.group import Group

# Threads count, and an accelerator's server has hundreds.
_MOST_TASKS = 16_384
_POLL_S = 0.25


@dataclass(frozen=True)
class Allotment:
    # Shared by the servers and their games.
    cores: tuple[int, ...]
    # For each server.
    memory_mb: int
    # How many divide the accelerator.
    servers: int
    isolated: bool
    cgroups: "Tree | None"


@contextmanager
def allot(
    supervisor: "Supervisor", settings: ServerSettings, models: int, *, alone: bool, stop: threading.Event
) -> Iterator[Allotment]:
    """Cores and memory never depend on what is free, or on the opponent, so every model is served alike."""
    all_cores, all_mb = supervisor.core_count, supervisor.leases.memory_mb
    at_once = min(models, settings.models_at_once)
    cores = settings.cores or (all_cores if alone else max(1, all_cores // 2))
    most_mb = all_mb // (at_once if alone else settings.models_at_once)
    memory_mb = min(most_mb, settings.memory_mb or (most_mb if alone else most_mb // 2))
    with ExitStack() as stack:
        # First, so that no core stands idle meanwhile.
        for name in _accelerators(settings):
            stack.callback(os.close, _wait_for(name, stop))
        try:
            lease = stack.enter_context(supervisor.lease(cores, at_once * memory_mb, stop))
        except Stopped:
            raise PlatformFault("The model server was stopped while it waited for cores.") from None
        isolated = supervisor.sandbox_name != "none"
        yield Allotment(lease.cores, memory_mb, at_once, isolated, supervisor.launcher.backend.cgroups)


def _accelerators(settings: ServerSettings) -> list[str]:
    """The names of their locks, in the one order that everybody takes them in."""
    visible = (dict(os.environ) | settings.env).get("CUDA_VISIBLE_DEVICES", "0").replace("{slot}", "0,1")
    names = {
        f"nvidia {gpu.strip()}" if "nvidia" in device else device
        for device in settings.devices
        for gpu in visible.split(",")
    }
    return sorted(f"accelerator-{hashlib.sha256(name.encode()).hexdigest()[:12]}" for name in names)


def _wait_for(name: str, stop: threading.Event) -> int:
    if (lock := try_lock(name)) is None:
        logging.getLogger(__name__).warning("Waiting for the accelerator, which is serving another model.")
    while lock is None:
        if stop.wait(_POLL_S):
            raise PlatformFault("The model server was stopped while it waited for the accelerator.")
        lock = try_lock(name)
    return lock


class Confinement:
    """Holds a process that has yet to start any other, and so all that it starts."""

    def __init__(self, pid: int, allotment: Allotment) -> None:
        pin_thread(allotment.cores, pid)
        # If the machine itself runs short, the server goes before any agent.
        with suppress(OSError):
            Path(f"/proc/{pid}/oom_score_adj").write_text("600")
        self._group = _group_for(pid, allotment)
        self._watch = None if self._group else MemoryWatch(pid, allotment.memory_mb)

    def ran_out_of_memory(self) -> bool:
        """At its own limit, or the machine's."""
        try:
            return (
                self._group.ran_out_of_memory() if self._group else bool(self._watch and self._watch.tripped)
            )
        except PlatformFault:
            return True
        except OSError:
            return False

    def release(self) -> None:
        if self._group:
            self._group.remove()
        if self._watch:
            self._watch.stop()


def _group_for(pid: int, allotment: Allotment) -> "Group | None":
    if sys.platform != "linux" or not allotment.cgroups or "memory" not in allotment.cgroups.folders:
        return None
    from tiltyard.sandbox.cgroups.group import Group

    group = Group(allotment.cgroups)
    try:
        group.create(Limits(allotment.memory_mb, tmp_mb=0, processes=_MOST_TASKS))
        for entrance in group.entrances:
            Path(entrance).write_text(str(pid))
    except OSError:
        # Such as when systemd gave the guardian a scope that this process may not move others into.
        group.remove()
        return None
    return group
