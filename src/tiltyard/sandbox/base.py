"""What every isolation back end offers.

A back end starts a command, or the runtime's boot.py, with the wire on descriptors 0 and 1
and the output on 2.
"""

import io
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar, Protocol

from tiltyard.sandbox import portability
from tiltyard.sandbox.spec import Autopsy, Gap, Installation, Program, Runtime

if TYPE_CHECKING:
    from tiltyard.sandbox.cgroups.cgroup_tree import Tree
    from tiltyard.sandbox.runtimes.pythons import Pythons
    from tiltyard.sandbox.toolchains.described import Toolchain

_THREAD_COUNTS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")


class Freezer(Protocol):
    """Suspends a sandbox. It can be pickled, so that a referee process need not ask the supervisor."""

    def freeze(self) -> None: ...

    def thaw(self) -> None: ...


class Sandbox(ABC):
    """One running program. Any method may raise PlatformFault."""

    wire: socket.socket
    # Does not block. Holds the program's stdout and stderr.
    output: io.RawIOBase
    freezer: Freezer
    # Where the program really finds each of its mounts.
    paths: Mapping[str, str]

    @property
    def relayed(self) -> bool:
        """Whether the wire and the output are copied apart, so that a reply may overtake what was printed."""
        return not portability.passes_descriptors()

    @abstractmethod
    def move_to(self, cores: Sequence[int]) -> None:
        """Call it while the sandbox is frozen."""

    def met_process_limit(self) -> bool:
        """False if that cannot be told."""
        return False

    @abstractmethod
    def peak_memory_mb(self) -> float | None: ...

    @abstractmethod
    def autopsy(self, wait_s: float) -> Autopsy:
        """Gives a dying program time to exit, and says why it did."""

    def kill(self) -> None:
        """May begin what `destroy` finishes, so that several can end at once."""

    @abstractmethod
    def destroy(self) -> None:
        """Ends every process and frees everything. Safe to call twice."""


class Backend(ABC):
    """Safe to use from many threads."""

    name: ClassVar[str]
    gaps: Sequence[Gap]
    # How each limit is enforced, for `tiltyard doctor`.
    mechanisms: Mapping[str, str]
    # Whether programs have a process namespace to themselves.
    isolated: ClassVar[bool] = True
    # Whether the wire can carry a descriptor, as snapshots need.
    forks: ClassVar[bool] = True
    # Set if programs run on a machine of their own, which may be smaller than this one.
    most_cores: int | None = None

    @property
    def cgroups(self) -> "Tree | None":
        """Where a group can be made for a process that is no sandbox."""
        return None

    def pythons(self, on_notice: Callable[[str], None]) -> "Pythons | None":
        """Its own interpreters, if it cannot use this machine's."""
        return None

    def find_toolchain(self, toolchain: "Toolchain", runtime: Runtime) -> Installation:
        """Raises PlatformFault."""
        from tiltyard.sandbox.toolchains.finding import find_on_host

        return find_on_host(toolchain)

    def without_host_programs(self, runtime: Runtime) -> Runtime:
        return replace(runtime, hides_programs=True)

    @abstractmethod
    def start(self, program: Program, cores: Sequence[int]) -> Sandbox: ...

    def close(self) -> None:
        """Call it once every sandbox is destroyed."""


def environment(
    program: Program,
    scratch: str,
    locate: Callable[[str], object],
    separator: str = ":",
    path: str = "/usr/bin:/bin",
) -> dict[str, str]:
    """One thread for each library, and every cache in the scratch folder. `locate` finds a layer by name."""
    common = {**dict.fromkeys(("HOME", "TMPDIR"), scratch), "USER": "agent", "LANG": "C.UTF-8"}
    if program.command is not None:
        bins = program.runtime.toolchain.bins if program.runtime.toolchain else ()
        return {**common, "PATH": separator.join([*map(str, bins), path]), **program.env}
    paths = {name: str(locate(name)) for name in program.runtime.layers}
    # The runner adds the entrant's packages itself, after its hello and behind the standard library.
    requirements = paths.pop("requirements", "")
    return {
        **{f"{library}_NUM_THREADS": "1" for library in _THREAD_COUNTS},
        **common,
        "PATH": path,
        "XDG_CACHE_HOME": f"{scratch}/cache",
        "TORCH_HOME": f"{scratch}/torch",
        "HF_HOME": f"{scratch}/huggingface",
        "NUMBA_CACHE_DIR": f"{scratch}/numba",
        "PYTHONUTF8": "1",
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": separator.join(paths.values()),
        "TILTYARD_REQUIREMENTS": requirements,
        **program.env,
    }


def boot_command(program: Program, executable: str, runners: str, shell: str = "/bin/sh") -> list[str]:
    if program.command is not None:
        return [shell, "-c", program.command]
    # -S leaves out the host's packages, and -P the runners' own folder.
    return [executable, "-S", "-P", "-u", f"{runners}/boot.py"]
