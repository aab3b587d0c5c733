"""What a sandbox is made from, and what can be learned about one."""

import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Python:
    """An interpreter outside any virtual environment."""

    version: tuple[int, int, int]
    executable: Path
    # Its standard library and shared objects are here.
    library_dirs: tuple[Path, ...]
    # Whatever the host installed into it, which agents must not see.
    package_dirs: tuple[Path, ...]
    # Such as "cpython-312-x86_64-linux-gnu": packages built for one tag fit every interpreter that has it.
    tag: str
    # Set if it is in an image, where the host cannot start it: such as "aarch64-manylinux_2_36".
    platform: str | None = None
    compile_command: Callable[[Path], list[str]] | None = field(default=None, compare=False)

    @property
    def release(self) -> str:
        return f"{self.version[0]}.{self.version[1]}"

    @property
    def standard_library(self) -> Path:
        return self.library_dirs[0] / f"python{self.release}"


class Installation(NamedTuple):
    """A toolchain, as a back end found it."""

    version: str
    # The folders that go first on PATH.
    bins: tuple[Path, ...]
    programs: tuple[Path, ...]
    folders: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Runtime:
    python: Python
    # Folders of packages by name, in import order.
    layers: Mapping[str, Path]
    # A copy of `tiltyard.inside`, with boot.py at its top.
    runners: Path
    # Promised libraries that are not among the layers.
    withheld: tuple[str, ...] = ()
    # The release that was asked for, if `python` only stands in for it.
    stands_in_for: str | None = None
    # What requirements.txt added on disk.
    requirements_bytes: int = 0
    # Whether the system's programs are hidden, but for a shell and the base utilities.
    hides_programs: bool = False
    # Holds those, and stands in for the host's /usr.
    system: Path | None = None
    # For a program: its language and version, and the toolchain if that is in sight.
    label: str = ""
    toolchain: Installation | None = None

    @property
    def cached_folders(self) -> list[Path]:
        return [*self.layers.values(), self.runners, *([self.system] if self.system else [])]

    @property
    def folders(self) -> list[Path]:
        return [
            *self.cached_folders,
            *self.python.library_dirs,
            *(self.toolchain.folders if self.toolchain else ()),
        ]

    @property
    def name(self) -> str:
        version = ".".join(map(str, self.python.version))
        return self.label or " ".join([f"python-{version}", *(path.name for path in self.layers.values())])


class Limits(NamedTuple):
    memory_mb: int
    tmp_mb: int
    processes: int
    cpu_share: float = 1


class Program(NamedTuple):
    runtime: Runtime
    limits: Limits
    # Read-only folders, by the path at which the program sees them.
    mounts: Mapping[str, Path] = {}
    # One of the mounts. The default is the scratch folder.
    workdir: str | None = None
    env: Mapping[str, str] = {}
    # A shell script to start in place of the runtime's Python, which is then out of sight.
    command: str | None = None


class Gap(NamedTuple):
    """A limit that this machine cannot enforce as promised."""

    limit: str
    cause: str
    fix: str

    def __str__(self) -> str:
        return f"{self.limit}: {self.cause} {self.fix}"


class Autopsy(NamedTuple):
    out_of_memory: bool
    # Negative for a signal. None if it was still running.
    exit_code: int | None


def describe_exit(code: int | None) -> str:
    if code is None or code >= 0:
        return f"exited with status {code}" if code else "exited"
    try:
        return f"was killed by {signal.Signals(-code).name}"
    except ValueError:
        return f"was killed by signal {-code}"
