"""The options of `run` that make a container a sandbox, and the promises that an engine cannot keep."""

import csv
import io
import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from tiltyard.sandbox.containers.engine import Engine, Machine
from tiltyard.sandbox.containers.trial import Trial
from tiltyard.sandbox.seccomp import DENIED, DENIED_FCNTLS, IGNORED, IGNORED_FCNTLS, OUR_PROCESS, TIOCSTI
from tiltyard.sandbox.spec import Gap, Limits

NOBODY = "65534:65534"
_MOST_OPEN_FILES = 4096
# Podman lowers its own limit to pid_max, which is at least this.
_MOST_PROCESSES = 32_768
_RUNTIME_THREADS = 512
_CPU_PERIOD_US = 20_000
_LIMITS = {
    "memory": "memory",
    "pids": "processes",
    "cpu": "CPU share",
    "cpuset": "cores",
    "freezer": "suspension",
}

# Linux's numbers, which are the same on x86 and Arm. This host's own may be another system's.
_EPERM, _ENOSYS, _EAFNOSUPPORT = 1, 38, 97
_FAMILIES = (1, 2, 10)
_CLONE_NEWUSER, _LOW_32_BITS = 0x10000000, 0xFFFFFFFF


def isolation(engine: Engine, machine: Machine) -> list[str]:
    """For every container, our own tools' too."""
    words = ["--network", "none", "--cap-drop", "ALL", "--security-opt", "no-new-privileges", "--read-only"]
    # With SELinux labels, the only way to read a mount is to relabel the user's files.
    words += ["--security-opt", "label=disable", "--pull", "never", "--log-driver", "none"]
    for name, most in (("nofile", _MOST_OPEN_FILES), ("nproc", _MOST_PROCESSES), ("core", 0)):
        words += ["--ulimit", "{0}={1}:{1}".format(name, _within_own_limit(name, most))]
    if engine.is_podman:
        words += ["--read-only-tmpfs=false", "--http-proxy=false", "--no-hosts", "--image-volume", "ignore"]
    if machine.nests_groups:
        words += ["--cgroups", "no-conmon", "--cgroup-parent", "."]
    return words


def limits(wanted: Limits, machine: Machine, cores: Sequence[int], trial: Trial) -> list[str]:
    words = ["--user", NOBODY, "--hostname", "tiltyard", "--ipc", "none"]
    for folder in ("/tmp", "/dev/shm"):
        words += ["--tmpfs", f"{folder}:rw,exec,nosuid,nodev,mode=1777,size={wanted.tmp_mb}m"]
    if "memory" in machine.controllers:
        words += ["--memory", f"{wanted.memory_mb}m", "--memory-swap", f"{wanted.memory_mb}m"]
    if "pids" in machine.controllers:
        # Process 1 is ours. Where the runtime's own threads count, the limit only guards the host.
        most = wanted.processes + 1 if trial.counts_processes else 4 * wanted.processes + _RUNTIME_THREADS
        words += ["--pids-limit", str(most)]
    if "cpu" in machine.controllers and wanted.cpu_share < 1:
        quota = int(wanted.cpu_share * _CPU_PERIOD_US)
        words += ["--cpu-period", str(_CPU_PERIOD_US), "--cpu-quota", str(quota)]
    return words + pinning(machine, cores)


def pinning(machine: Machine, cores: Sequence[int]) -> list[str]:
    """A virtual machine may have fewer cores than the host whose cores are leased."""
    if "cpuset" not in machine.controllers:
        return []
    # Podman counts only the cores that its caller may use, and those need not begin at 0.
    own = cores if machine.is_this_one else [core % machine.cores for core in cores]
    return ["--cpuset-cpus", ",".join(map(str, sorted(set(own))))]


def mounts(folders: Mapping[str, Path], *, writable: bool = False) -> list[str]:
    """Both engines read --mount as a line of CSV, so any path can be quoted."""
    words = []
    for target, source in folders.items():
        line = io.StringIO()
        fields = ["type=bind", f"source={source}", f"target={target}", *([] if writable else ["readonly"])]
        csv.writer(line, lineterminator="").writerow(fields)
        words += ["--mount", line.getvalue()]
    return words


def seccomp_profile() -> str:
    """seccomp.py's filter, in the engines' format. It names no architecture, so only the native one runs."""

    def answer(code: int, calls: Sequence[str], *arguments: dict[str, object]) -> dict[str, object]:
        return {"names": list(calls), "action": "SCMP_ACT_ERRNO", "errnoRet": code, "args": list(arguments)}

    def masked(index: int, value: int, mask: int = _LOW_32_BITS) -> dict[str, object]:
        return {"index": index, "value": mask, "valueTwo": value, "op": "SCMP_CMP_MASKED_EQ"}

    def family(operator: str, value: int) -> dict[str, object]:
        condition = {"index": 0, "value": value, "op": f"SCMP_CMP_{operator}"}
        return answer(_EAFNOSUPPORT, ["socket", "socketpair"], condition)

    rules = [
        answer(_EPERM, DENIED),
        answer(0, IGNORED),
        *(answer(0, ["fcntl"], masked(1, command)) for command in IGNORED_FCNTLS),
        *(answer(_EPERM, ["fcntl"], masked(1, command)) for command in DENIED_FCNTLS),
        answer(_EPERM, ["ioctl"], masked(1, TIOCSTI)),
        answer(_EPERM, ["prlimit64"], masked(0, OUR_PROCESS)),
        answer(_EPERM, ["clone"], masked(0, _CLONE_NEWUSER, _CLONE_NEWUSER)),
        answer(_ENOSYS, ["clone3"]),
        family("GT", max(_FAMILIES)),
        *(family("EQ", other) for other in range(max(_FAMILIES)) if other not in _FAMILIES),
    ]
    return json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": rules})


def gaps(engine: Engine, machine: Machine, trial: Trial) -> list[Gap]:
    fix = "Run it as root, or on cgroup v2 give user@.service `Delegate=cpu cpuset memory pids`."
    found = [
        Gap(limit, f"{engine.name.title()} has no {controller} cgroup.", fix)
        for controller, limit in _LIMITS.items()
        if controller not in machine.controllers
    ]
    if not machine.has_seccomp:
        found.append(
            Gap("system calls", f"{engine.name.title()} has no seccomp.", "Install a build that has.")
        )
    elif not trial.filters_calls:
        cause = "In a trial, the container's runtime did not apply the seccomp filter as given."
        fix = "gVisor puts a kernel of its own in the way, so accept this gap; or use runc or crun."
        found.append(Gap("system calls", cause, fix))
    if "pids" in machine.controllers and not trial.counts_processes:
        cause = "In a trial, the process limit did not hold as given, so a far looser one is used."
        fix = "gVisor counts its own threads against it. Accept this gap, or use runc or crun."
        found.append(Gap("processes", cause, fix))
    return found


def mechanisms(engine: Engine, missing: Sequence[Gap]) -> dict[str, str]:
    every = {
        "network": "none: an empty network namespace",
        "files": "its own, its runtime and its image, read-only",
        "other processes": "hidden: process and IPC namespaces",
        "user": "unprivileged on the host, with no capabilities",
        "system calls": "a seccomp filter" + (f", under {engine.runtime}" if engine.runtime else ""),
        "scratch space": "a tmpfs of fixed size",
        **dict.fromkeys(_LIMITS.values(), f"{engine.name.title()}'s cgroup"),
    }
    return {limit: how for limit, how in every.items() if limit not in {gap.limit for gap in missing}}


def _within_own_limit(name: str, most: int) -> int:
    """A local Podman cannot give a container more than its caller has."""
    if sys.platform != "linux":
        return most
    import resource

    hard = resource.getrlimit(getattr(resource, f"RLIMIT_{name.upper()}"))[1]
    return most if hard == resource.RLIM_INFINITY else min(most, hard)
