"""Docker and Podman behind one command line, and what each says about the Linux that it runs."""

import json
import os
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from typing import Any

from tiltyard.faults import PlatformFault

_LIMIT_S = 120


@dataclass(frozen=True)
class Machine:
    """The engine's own Linux, which on macOS and Windows is a virtual machine."""

    cores: int
    rootless: bool
    controllers: frozenset[str]
    has_seccomp: bool
    # Whether a container's control groups can go beneath the caller's own.
    nests_groups: bool
    is_this_one: bool


@dataclass(frozen=True)
class Engine:
    name: str
    executable: str
    # The OCI runtime, such as "runsc" for gVisor. Empty for the engine's default.
    runtime: str = ""

    @classmethod
    def find(cls, name: str) -> "Engine":
        executable = shutil.which(name)
        if executable is None:
            raise PlatformFault(f"`{name}` is not installed, or not on PATH. Install {name.title()}.")
        return cls(name, executable, os.environ.get("TILTYARD_CONTAINER_RUNTIME", ""))

    @property
    def is_podman(self) -> bool:
        return self.name == "podman"

    def command(self, verb: str, *words: str) -> list[str]:
        runtime = ["--runtime", self.runtime] if self.runtime else []
        if self.is_podman:
            return [self.executable, *runtime, verb, *words]
        return [self.executable, verb, *(runtime if verb == "run" else []), *words]

    def ask(self, verb: str, *words: str, limit_s: float = _LIMIT_S) -> str:
        try:
            done = subprocess.run(
                self.command(verb, *words),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=limit_s,
                **own_process_group(),
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise PlatformFault(f"`{self.name} {verb}` failed: {error}.") from None
        if done.returncode:
            raise PlatformFault(f"`{self.name} {verb}` failed: {' '.join(done.stderr.split())[-600:]}")
        return str(done.stdout)

    def state(self, container: str) -> dict[str, Any]:
        """Such as Running, Paused, OOMKilled and Pid, and also the container's Id."""
        facts = json.loads(self.ask("container", "inspect", container))[0]
        return {**facts["State"], "Id": facts["Id"]}

    def remove(self, container: str) -> None:
        self.ask("rm", "--force", "--volumes", *(["--time", "0"] if self.is_podman else []), container)

    def machine(self) -> Machine:
        try:
            facts = json.loads(self.ask("info", "--format", "{{json .}}"))
            return describe_podman(facts["host"]) if self.is_podman else describe_docker(facts)
        except PlatformFault as fault:
            raise PlatformFault(f"{fault} Is {self.name.title()} running?") from None
        except (ValueError, KeyError, TypeError):
            raise PlatformFault(
                f"`{self.name} info` gave an answer that is not {self.name.title()}'s. "
                "If it stands in for the other engine, name that one with `--sandbox`."
            ) from None


def describe_podman(host: dict[str, Any]) -> Machine:
    rootless = host["security"]["rootless"]
    # cgroup v2 has a freezer in every group, and v1 gives an ordinary user nothing.
    controllers = {*(host["cgroupControllers"] or ()), "freezer"}
    return Machine(
        cores=host["cpus"],
        rootless=rootless,
        controllers=frozenset(() if rootless and host["cgroupVersion"] == "v1" else controllers),
        has_seccomp=host["security"]["seccompEnabled"],
        nests_groups=host["cgroupManager"] == "cgroupfs" and not rootless and not host["serviceIsRemote"],
        is_this_one=not host["serviceIsRemote"],
    )


def describe_docker(facts: dict[str, Any]) -> Machine:
    if facts.get("ServerErrors"):
        raise PlatformFault(" ".join(facts["ServerErrors"]))
    if facts["OSType"] != "linux":
        raise PlatformFault("Docker is set to Windows containers. Switch it to Linux containers.")
    options = " ".join(facts["SecurityOptions"] or ())
    supports = {
        "memory": facts["MemoryLimit"],
        "pids": facts["PidsLimit"],
        "cpu": facts["CpuCfsQuota"],
        "cpuset": facts["CPUSet"],
        "freezer": facts["CgroupDriver"] != "none",
    }
    controllers = frozenset(name for name, present in supports.items() if present)
    return Machine(
        cores=facts["NCPU"],
        rootless="name=rootless" in options,
        controllers=controllers,
        has_seccomp="name=seccomp" in options,
        nests_groups=False,
        is_this_one=facts["Name"] == socket.gethostname(),
    )


def own_process_group() -> dict[str, Any]:
    """Keeps Ctrl-C from a child process."""
    if sys.platform == "win32":
        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    return {"start_new_session": True}
