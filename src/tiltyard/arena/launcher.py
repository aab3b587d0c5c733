"""Turns what a contract asks for into a running sandbox."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.faults import PlatformFault
from tiltyard.players.base import Seat
from tiltyard.players.launch import Launch
from tiltyard.sandbox import portability
from tiltyard.sandbox.base import Backend, Sandbox
from tiltyard.sandbox.runtimes.assembly import Needs, Runtimes
from tiltyard.sandbox.spec import Installation, Limits, Program, Runtime

if TYPE_CHECKING:
    from tiltyard.sandbox.toolchains.described import Toolchain

_CACHE_MOUNT = "/runtime/cache"
_ORDERS_LIMIT_S = 60


@dataclass(frozen=True)
class Plan:
    seat: Seat
    launch: Launch
    runtime: Runtime
    # What the runner's `build()` left.
    cache: Path | None = None

    @property
    def limits(self) -> Limits:
        rules = self.seat.rules
        # A snapshot is one process more, and it is ours.
        return Limits(rules.memory_mb, rules.tmp_mb, rules.processes + self.seat.snapshot, rules.cpu_share)

    @property
    def stays_warm(self) -> bool:
        return self.seat.rules.warm and self.launch.may_stay_warm

    @property
    def key(self) -> str:
        """Plans with one key can share a warm process. Two entrants with the same files do not."""
        seat = self.seat
        settings = seat.agent.name, seat.snapshot, seat.warm_group
        return repr((settings, self.launch, self.limits, self._folder_identities()))

    def _folder_identities(self) -> list[int]:
        """A folder that was removed and fetched again is empty to a sandbox that mounted the old one."""
        folders = [*self.launch.mounts.values(), *self.runtime.folders, self.cache]
        try:
            return [folder.stat().st_ino for folder in folders if folder]
        except OSError:
            return []


class Launcher:
    def __init__(self, backend: Backend, on_notice: Callable[[str], None]) -> None:
        self.backend = backend
        self.runtimes = Runtimes(on_notice, backend.pythons(on_notice))
        self.on_notice = on_notice
        self._toolchains: dict[str, Installation] = {}
        # By launch, where playing has shown the source's imports to be too few or too many.
        self._imported: dict[str, tuple[str, ...]] = {}

    def runtime_for(self, launch: Launch) -> Runtime:
        return self._resolve(launch, self._imported.get(repr(launch), launch.imported))

    def runtime_for_build(self, launch: Launch) -> Runtime:
        assert launch.source is not None
        runtime = self._with_toolchain(self.runtimes.resolve(Needs(launch.python)), launch.source.toolchain)
        return self.backend.without_host_programs(runtime)

    def require(self, launch: Launch, library: str) -> None:
        """For later games too, unless this raises."""
        imported = (*self._imported.get(repr(launch), launch.imported), library)
        self._resolve(launch, imported)
        self._imported[repr(launch)] = imported

    def require_none(self, launch: Launch) -> None:
        self._imported[repr(launch)] = ()

    def _resolve(self, launch: Launch, imported: tuple[str, ...]) -> Runtime:
        libraries = (*launch.libraries, *imported)
        needs = Needs(launch.python, libraries, launch.promised, launch.mentioned, launch.requirements)
        runtime = self.runtimes.resolve(needs)
        if launch.source:
            runtime = self._with_toolchain(runtime, launch.source.toolchain)
            if not launch.source.toolchain.runs_on_toolchain:
                runtime = replace(runtime, toolchain=None)
        return runtime if launch.host_programs else self.backend.without_host_programs(runtime)

    def _with_toolchain(self, runtime: Runtime, toolchain: "Toolchain") -> Runtime:
        found = self._toolchains.get(key := repr(toolchain))
        if found is None or not all(folder.exists() for folder in found.folders):
            found = self._toolchains[key] = self.backend.find_toolchain(toolchain, runtime)
        return replace(runtime, label=f"{toolchain.name}-{found.version}", toolchain=found)

    def start(self, plan: Plan, cores: Sequence[int]) -> Sandbox:
        launch = plan.launch
        mounts = {**launch.mounts, **({_CACHE_MOUNT: plan.cache} if plan.cache else {})}
        program = Program(plan.runtime, plan.limits, mounts, launch.workdir, launch.env, launch.command)
        sandbox = self.backend.start(program, cores)
        if launch.command is not None:
            return sandbox
        orders = {
            "runner": launch.runner,
            "config": {**launch.config, "paths": dict(sandbox.paths)},
            "cache": sandbox.paths.get(_CACHE_MOUNT),
            "memory_mb": plan.limits.memory_mb,
            "withheld": plan.runtime.withheld,
            "snapshot": plan.seat.snapshot and self.backend.forks and portability.passes_descriptors(),
            "mark_output": sandbox.relayed,
            "isolated": self.backend.isolated,
        }
        try:
            sandbox.wire.settimeout(_ORDERS_LIMIT_S)
            sandbox.wire.sendall(json.dumps(orders).encode() + b"\n")
        except ConnectionError:
            pass  # It has died already, and the referee will read why in its output.
        except OSError as error:
            sandbox.destroy()
            raise PlatformFault(f"A sandbox did not take its orders: {error}.") from None
        return sandbox
