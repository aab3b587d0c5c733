"""Layers: folders of packages, named by what is in them. Each appears whole, or not at all."""

import hashlib
import os
import platform
import shutil
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from tiltyard.faults import PlatformFault
from tiltyard.sandbox.runtimes import installers
from tiltyard.sandbox.spec import Python

_PINS = Path(__file__).with_name("pins")
_INSIDE = Path(__file__).parents[2] / "inside"
# numba's cache and Python's bytecode both compare modification times.
_FIXED_TIME = 1_700_000_000
_NOT_FOR_INTEL_MACS = ("numba", "onnxruntime", "openspiel", "torch")


@cache
def pins(library: str) -> tuple[str, ...]:
    return tuple((_PINS / f"{library}.txt").read_text().split())


def layer_name(label: str, python: Python, contents: Iterable[str | bytes]) -> str:
    digest = hashlib.sha256(python.tag.encode())
    for part in contents:
        digest.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return f"{label}-{digest.hexdigest()[:12]}"


def requirements_label(lines: Iterable[str]) -> str:
    """Begins the name of every layer for these lines, whichever Python and runtime it is for."""
    return "requirements-" + hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()[:12]


def ensure(folder: Path, fill: Callable[[Path], None]) -> Path:
    """Fills the folder unless it exists. Of two processes that try at once, one waits for the other."""
    if folder.exists():
        return folder
    from filelock import FileLock  # Slow to import, and seldom needed.

    partial = folder.with_name(f"{folder.name}.partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if not folder.exists():
                shutil.rmtree(partial, ignore_errors=True)
                partial.mkdir()
                try:
                    fill(partial)
                    _open_to_all(partial)
                    _tally_of(folder).write_text(str(_count_files(partial)))
                    partial.rename(folder)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise PlatformFault(f"The agent runtime could not be built in {folder.parent}: {error}.") from None
    return folder


def is_whole(folder: Path) -> bool:
    """One that has lost files is removed, so that it is built again."""
    tally = _tally_of(folder)
    if folder.exists() and tally.exists() and _count_files(folder) < int(tally.read_text()):
        shutil.rmtree(folder, ignore_errors=True)
        return False
    return folder.exists()


def _tally_of(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.files")


def _count_files(folder: Path) -> int:
    return sum(len(files) for _, _, files in os.walk(folder))


def install_library(library: str, python: Python, target: Path) -> None:
    if library in _NOT_FOR_INTEL_MACS and _is_intel_mac() and not python.platform:
        cause = "the version that agents get has no build for Intel Macs. Use `--sandbox docker` or `podman`"
        raise _failure(library, python, f"{cause}; on Apple silicon, install Tiltyard with an arm64 Python.")
    torch = [pin for pin in pins(library) if pin.startswith("torch==")]
    others = [pin for pin in pins(library) if pin not in torch]
    if torch and (sys.platform == "linux" or python.platform):
        # The plain name means gigabytes of CUDA on Linux.
        done = installers.pip_install(python, target, [f"{torch[0]}+cpu"])
        if done.returncode:
            done = installers.uv_install(python, target, torch, "--torch-backend", "cpu")
        if done.returncode:
            raise _failure(library, python, installers.complaint(done))
    else:
        others += torch
    # chess 1.11.2 has no wheel.
    done = installers.uv_install(python, target, others, "--only-binary", ":all:", "--no-binary", "chess")
    if done.returncode:
        raise _failure(library, python, installers.complaint(done))
    installers.compile_bytecode(python, target)


def _is_intel_mac() -> bool:
    """Or an Intel Python under Rosetta."""
    return platform.system() == "Darwin" and platform.machine() == "x86_64"


def runner_sources() -> dict[str, bytes]:
    return {path.relative_to(_INSIDE).as_posix(): path.read_bytes() for path in sorted(_INSIDE.rglob("*.py"))}


def install_runners(sources: dict[str, bytes], python: Python, target: Path) -> None:
    for name, source in sources.items():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (target / name).write_bytes(source)
        os.utime(target / name, (_FIXED_TIME, _FIXED_TIME))
    installers.compile_bytecode(python, target)


def _failure(library: str, python: Python, complaint: str) -> PlatformFault:
    what = "chess and numpy" if library == "base" else library
    return PlatformFault(f"{what} could not be installed for Python {python.release}: {complaint}")


def _open_to_all(folder: Path) -> None:
    """Whatever the umask: a sandbox runs as another user."""
    for path in (folder, *folder.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.is_dir() or path.stat().st_mode & 0o100 else 0o644)
