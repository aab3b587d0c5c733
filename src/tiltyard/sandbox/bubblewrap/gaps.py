"""Words for what the bubblewrap back end enforces, and what it cannot."""

from collections.abc import Sequence

from tiltyard.sandbox.cgroups.cgroup_tree import Tree
from tiltyard.sandbox.spec import Gap

_WITHOUT = {
    "memory": ("memory", "so memory is only sampled ten times a second"),
    "pids": ("processes", "so only a resource limit holds them, which is per sandbox from Linux 5.14"),
    "cpu": ("CPU share", "so a share of less than one core is not held"),
    "freezer": ("suspension", "so signals suspend an agent, and it can evade them"),
}
_FIXES = {
    1: "Run as root: cgroup v1 gives ordinary users no groups.",
    2: "Run from a systemd login, as a service with Delegate=yes, or as root.",
}


def cgroup_gaps(tree: Tree) -> list[Gap]:
    return [
        Gap(_WITHOUT[name][0], f"No {name} cgroup ({why}), {_WITHOUT[name][1]}.", _FIXES[tree.version])
        for name, why in tree.refusals.items()
    ]


def filter_gaps(error: str) -> list[Gap]:
    cause = f"No filter could be made ({error}), so an agent can also leave its core."
    return [Gap("system calls", cause, "Run `sudo apt install libseccomp2`.")] if error else []


def mechanisms(version: int, gaps: Sequence[Gap]) -> dict[str, str]:
    every = {
        "network": "none: an empty network namespace",
        "files": "its own, its runtime and system libraries, read-only",
        "other processes": "hidden: process and IPC namespaces",
        "user": "unprivileged on the host, with no capabilities",
        "system calls": "a seccomp filter",
        "cores": "pinned, and the filter stops a change",
        "scratch space": "a tmpfs of fixed size",
        **{limit: f"cgroup v{version}" for limit, _ in _WITHOUT.values()},
    }
    missing = {gap.limit for gap in gaps} | {"cores" for gap in gaps if gap.limit == "system calls"}
    return {limit: how for limit, how in every.items() if limit not in missing}
