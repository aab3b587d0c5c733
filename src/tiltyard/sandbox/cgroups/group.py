"""One sandbox's control groups, on cgroup v1 or v2."""

import itertools
import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from tiltyard.faults import PlatformFault
from tiltyard.sandbox.cgroups import cgroup_tree
from tiltyard.sandbox.spec import Limits

_MB = 1024 * 1024
_CPU_PERIOD_US = 20_000
# bubblewrap's monitor and its init are ours, and do not count against the agent.
_OWN_PROCESSES = 2
_numbers = itertools.count(1)


class GroupFreezer(NamedTuple):
    """Neither call waits: once the write returns, no task runs its own code again before it stops."""

    file: str
    frozen: bytes
    thawed: bytes

    def freeze(self) -> None:
        self._write(self.frozen)

    def thaw(self) -> None:
        self._write(self.thawed)

    def _write(self, state: bytes) -> None:
        try:
            descriptor = os.open(self.file, os.O_WRONLY)
            try:
                os.write(descriptor, state)
            finally:
                os.close(descriptor)
        except OSError as error:
            raise PlatformFault(f"A sandbox's freezer failed: {error.strerror}.") from None


class Group:
    """Its methods raise OSError."""

    def __init__(self, tree: cgroup_tree.Tree) -> None:
        name = str(next(_numbers))
        self._is_v1 = tree.version == 1
        self.folders = {controller: folder / name for controller, folder in tree.folders.items()}

    def create(self, limits: Limits) -> None:
        for folder in set(self.folders.values()):
            folder.mkdir()
        memory = limits.memory_mb * _MB
        quota = int(limits.cpu_share * _CPU_PERIOD_US)
        self._set("pids", "pids.max", limits.processes + _OWN_PROCESSES)
        if self._is_v1:
            self._set("memory", "memory.limit_in_bytes", memory)
            self._set("memory", "memory.swappiness", 0)
            self._set("memory", "memory.memsw.limit_in_bytes", memory, optional=True)
            # v1 counts socket buffers apart from other memory, and by default not at all.
            self._set("memory", "memory.kmem.tcp.limit_in_bytes", memory // 8, optional=True)
        else:
            self._set("memory", "memory.max", memory)
            self._set("memory", "memory.swap.max", 0, optional=True)
        if limits.cpu_share < 1 and self._is_v1:
            self._set("cpu", "cpu.cfs_period_us", _CPU_PERIOD_US)
            self._set("cpu", "cpu.cfs_quota_us", quota)
        elif limits.cpu_share < 1:
            self._set("cpu", "cpu.max", f"{quota} {_CPU_PERIOD_US}")

    @property
    def entrances(self) -> list[str]:
        """A single-threaded process joins by writing 0 to each. `tasks` avoids a slow global lock."""
        name = "tasks" if self._is_v1 else "cgroup.procs"
        return [str(folder / name) for folder in set(self.folders.values())]

    def freezer(self) -> GroupFreezer:
        folder = self.folders["freezer"]
        if self._is_v1:
            return GroupFreezer(str(folder / "freezer.state"), b"FROZEN", b"THAWED")
        return GroupFreezer(str(folder / "cgroup.freeze"), b"1", b"0")

    def threads(self) -> Sequence[int]:
        return cgroup_tree.members(self.folders["freezer"], "tasks" if self._is_v1 else "cgroup.threads")

    def peak_memory_mb(self) -> float | None:
        with suppress(OSError):
            return int(self._read("memory.max_usage_in_bytes" if self._is_v1 else "memory.peak")) / _MB
        return None

    def met_process_limit(self) -> bool:
        with suppress(OSError, KeyError):
            return (self.folders["pids"] / "pids.events").read_text().split()[:2] != ["max", "0"]
        return False

    def ran_out_of_memory(self) -> bool:
        """A kill that came before the agent reached its own limit was the machine's, not the agent's."""
        if self._is_v1:
            kills = self._counters("memory.oom_control")["oom_kill"]
            at_limit = kills and self._peaked_at_its_limit()
        else:
            events = self._counters("memory.events")
            kills, at_limit = events["oom_kill"], events["oom"] > 0
        if kills and not at_limit:
            raise PlatformFault("The machine ran out of memory, and killed an agent within its limit.")
        return kills > 0

    def remove(self) -> None:
        for controller in reversed(cgroup_tree.CONTROLLERS):
            if controller in self.folders:
                cgroup_tree.remove(self.folders[controller])

    def _peaked_at_its_limit(self) -> bool:
        return (self.peak_memory_mb() or 0) * _MB >= 0.95 * int(self._read("memory.limit_in_bytes"))

    def _set(self, controller: str, name: str, value: object, optional: bool = False) -> None:
        if controller in self.folders:
            with suppress(*([OSError] if optional else [])):
                (self.folders[controller] / name).write_text(str(value))

    def _read(self, name: str) -> str:
        return (self.folders["memory"] / name).read_text()

    def _counters(self, name: str) -> dict[str, int]:
        return {key: int(value) for key, value in map(str.split, self._read(name).splitlines())}
