"""Finds room for our control groups beneath this process's own, and clears up after dead owners.

Each supervisor has one group, `tiltyard-…`, in each hierarchy, with a child for each sandbox. Its
guardian holds a lock on that folder, so a folder that can be locked has no owner left.
"""

import errno
import fcntl
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

CONTROLLERS = ("memory", "pids", "cpu", "freezer")
_OWNER_PREFIX = "tiltyard-"
# cgroup v2 lets a group have either processes or controlled children, so its processes move here.
_LEAF = "tiltyard.host"
_REMOVAL_LIMIT_S = 30


class Tree(NamedTuple):
    version: int
    # The owner's folder for each controller that can be used.
    folders: dict[str, Path]
    # Why each of the others cannot.
    refusals: dict[str, str]


def own_groups() -> tuple[int, dict[str, Path]]:
    """The cgroup version that controls memory here, and this process's folder for each controller."""
    memberships = {}
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, names, path = line.split(":", 2)
        memberships.update(dict.fromkeys(names.split(","), Path(path)))
    version = 1 if "memory" in memberships else 2
    folders = {}
    for line in Path("/proc/self/mountinfo").read_text().splitlines():
        fields = line.split()
        root, point, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
        for name in CONTROLLERS:
            mounted = kind == "cgroup2" if version == 2 else kind == "cgroup" and name in options
            member = memberships.get("" if version == 2 else name)
            if mounted and member and member.is_relative_to(root):
                folder = point / member.relative_to(root)
                folders[name] = folder.parent if folder.name == _LEAF else folder
    return version, folders


def claim() -> Tree:
    """Makes the owner's groups. They stay locked for as long as this process lives."""
    version, homes = own_groups()
    tree = Tree(version, {}, dict.fromkeys(CONTROLLERS, "the controller is not available"))
    name = f"{_OWNER_PREFIX}{os.getpid()}-{os.urandom(3).hex()}"
    # The freezer comes first: a dead owner's frozen processes cannot be killed until they are thawed.
    for home in dict.fromkeys(reversed([homes[c] for c in CONTROLLERS if c in homes])):
        wanted = [controller for controller in homes if homes[controller] == home]
        try:
            with _locked(home):
                _sweep(home)
                (home / name).mkdir()
                fcntl.flock(os.open(home / name, os.O_RDONLY), fcntl.LOCK_EX)
                usable = _delegate(home, home / name) if version == 2 else wanted
        except OSError as error:
            with suppress(OSError):
                (home / name).rmdir()
            tree.refusals.update(dict.fromkeys(wanted, f"{home}: {error.strerror}"))
        else:
            tree.folders.update(dict.fromkeys(usable, home / name))
    return tree._replace(
        refusals={name: why for name, why in tree.refusals.items() if name not in tree.folders}
    )


def release(tree: Tree) -> None:
    for folder in dict.fromkeys(tree.folders[c] for c in reversed(CONTROLLERS) if c in tree.folders):
        remove(folder)
        if tree.version == 2:
            with suppress(OSError), _locked(folder.parent):
                _undo_delegation(folder.parent)


def remove(group: Path, limit_s: float = _REMOVAL_LIMIT_S) -> None:
    """Kills what is in a group and its children, and removes them."""
    deadline = time.monotonic() + limit_s
    pause_s = 0.0005
    for folder in [*_children(group), group]:
        while not _try_removal(folder) and time.monotonic() < deadline:
            kill_members(folder)
            time.sleep(pause_s)
            pause_s = min(pause_s * 1.2, 0.05)


def kill_members(group: Path) -> None:
    with suppress(OSError):
        if (group / "cgroup.kill").exists():
            (group / "cgroup.kill").write_text("1")
            return
        for pid in members(group):
            with suppress(OSError):
                os.kill(pid, signal.SIGKILL)
        if (group / "freezer.state").exists():
            (group / "freezer.state").write_text("THAWED")


def members(group: Path, listing: str = "cgroup.procs") -> list[int]:
    # A process of another namespace is listed as 0, which kill() would take for our own group.
    return [pid for pid in map(int, (group / listing).read_text().split()) if pid > 0]


def _children(group: Path) -> list[Path]:
    with suppress(OSError), os.scandir(group) as entries:
        return [Path(entry) for entry in entries if entry.is_dir()]
    return []


def _try_removal(folder: Path) -> bool:
    try:
        folder.rmdir()
    except OSError as error:
        return error.errno != errno.EBUSY
    return True


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        yield
    finally:
        os.close(descriptor)


def _sweep(home: Path) -> None:
    for folder in home.glob(f"{_OWNER_PREFIX}*"):
        with suppress(OSError), _locked(folder, fcntl.LOCK_NB):
            remove(folder, limit_s=2)


def _delegate(home: Path, owner: Path) -> list[str]:
    """Turns the controllers on for the owner's children, and returns those that it got."""
    wanted = [name for name in CONTROLLERS if name != "freezer"]
    for name in set(wanted) - _words(home / "cgroup.controllers"):
        with suppress(OSError):
            (home.parent / "cgroup.subtree_control").write_text(f"+{name}")
    offered = [name for name in wanted if name in _words(home / "cgroup.controllers")]
    for folder in (home, owner):
        for attempts_left in reversed(range(20)):
            try:
                (folder / "cgroup.subtree_control").write_text(" ".join(f"+{name}" for name in offered))
                break
            except OSError as error:
                if error.errno != errno.EBUSY or not attempts_left:
                    raise
                (folder / _LEAF).mkdir(exist_ok=True)
                _move_all(folder, folder / _LEAF)
    return [*offered, "freezer"]


def _undo_delegation(home: Path) -> None:
    if [child.name for child in home.iterdir() if child.is_dir()] == [_LEAF]:
        control = home / "cgroup.subtree_control"
        control.write_text(" ".join(f"-{name}" for name in _words(control)))
        _move_all(home / _LEAF, home)
        (home / _LEAF).rmdir()


def _move_all(source: Path, target: Path) -> None:
    for pid in members(source):
        with suppress(ProcessLookupError):
            (target / "cgroup.procs").write_text(str(pid))


def _words(file: Path) -> set[str]:
    return set(file.read_text().split())
