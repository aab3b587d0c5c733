"""A container's control groups. Where they are this machine's and ours to write, they are used directly,
since each call to an engine takes a tenth of a second."""

import errno
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tiltyard.faults import PlatformFault
from tiltyard.sandbox.containers.engine import Engine

_ROOT = Path("/sys/fs/cgroup")
# As a container sees them, on cgroup v2 and v1.
_PEAK_FILES = ("/sys/fs/cgroup/memory.peak", "/sys/fs/cgroup/memory/memory.max_usage_in_bytes")
_MB = 1024 * 1024


@dataclass(frozen=True)
class Groups:
    """A Freezer. A container that has ended is no fault of ours: its agent may just have crashed."""

    engine: Engine
    container: str
    can_freeze: bool = True
    freezer_file: Path | None = None
    peak_file: Path | None = None

    @classmethod
    def of(cls, engine: Engine, container: str, can_freeze: bool = True) -> "Groups":
        state = engine.state(container)
        folders = {}
        with suppress(OSError):
            for line in Path(f"/proc/{state['Pid']}/cgroup").read_text().splitlines():
                _, controller, path = line.split(":", 2)
                # A virtual machine's process number means another process here.
                if state["Id"] in path:
                    folders[controller] = _ROOT / controller / path.lstrip("/")
        if "freezer" in folders and "memory" in folders:
            files = folders["freezer"] / "freezer.state", folders["memory"] / "memory.max_usage_in_bytes"
        elif "" in folders:
            files = folders[""] / "cgroup.freeze", folders[""] / "memory.peak"
        else:
            return cls(engine, container, can_freeze)
        return cls(engine, container, can_freeze, _if_opens(files[0], "r+b"), _if_opens(files[1], "rb"))

    def freeze(self) -> None:
        self._switch(True)

    def thaw(self) -> None:
        self._switch(False)

    def peak_memory_mb(self) -> float | None:
        with suppress(OSError, ValueError, PlatformFault):
            return int(self.peak_file.read_text() if self.peak_file else self._peak_from_inside()) / _MB
        return None

    def _peak_from_inside(self) -> str:
        """A paused container runs no command. It is measured only once its game is over."""
        self.thaw()
        script = f"cat {' '.join(_PEAK_FILES)} 2>/dev/null || true"
        return self.engine.ask("exec", self.container, "/bin/sh", "-c", script, limit_s=10)

    def _switch(self, frozen: bool) -> None:
        if self.freezer_file:
            states = (b"THAWED", b"FROZEN") if self.freezer_file.suffix == ".state" else (b"0", b"1")
            try:
                with self.freezer_file.open("r+b", buffering=0) as file:
                    file.write(states[frozen])
            except OSError as error:
                if error.errno not in (errno.ENOENT, errno.ENODEV):
                    raise PlatformFault(f"A container's freezer failed: {error.strerror}.") from None
        elif self.can_freeze:
            try:
                self.engine.ask("pause" if frozen else "unpause", self.container)
            except PlatformFault:
                state = self.engine.state(self.container)
                if state["Status"] == ("running" if frozen else "paused"):
                    raise


def _if_opens(path: Path, mode: str) -> Path | None:
    with suppress(OSError), path.open(mode):
        return path
    return None
