"""Finds where a toolchain is installed on this machine, and what a sandbox must be shown of it."""

import glob
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from tiltyard.faults import PlatformFault
from tiltyard.sandbox.spec import Installation
from tiltyard.sandbox.toolchains.described import Toolchain

_CONDA = (
    "$CONDA_PREFIX/bin",
    "~/*conda*/bin",
    "~/*forge*/bin",
    "~/*conda*/envs/*/bin",
    "~/*forge*/envs/*/bin",
)
_MAMBA = ("~/micromamba/envs/*/bin", "~/.conda/envs/*/bin", "/opt/conda/bin")
# They start whichever version their settings choose, and a sandbox has none of those.
_LAUNCHERS = {"rustup", "ccache", "sccache", "mise", "snap", "volta-shim"}
_VERSION = re.compile(r"\d+(?:\.\d+)+|\d+")
_LIMIT_S = 60


def find_on_host(toolchain: Toolchain) -> Installation:
    """PATH comes first, then the places that its file names. Raises PlatformFault."""
    for program in _candidates(toolchain):
        with suppress(OSError, subprocess.TimeoutExpired):
            command = [str(program), *toolchain.version.split()]
            done = subprocess.run(command, capture_output=True, text=True, timeout=_LIMIT_S, cwd="/")
            if done.returncode == 0:
                return _installation(toolchain, program, version_in(done.stdout + done.stderr))
    raise missing(toolchain, "on this machine")


def missing(toolchain: Toolchain, where: str) -> PlatformFault:
    return PlatformFault(
        f"{toolchain.title} programs need {toolchain.program}, which is not {where}. {toolchain.install}"
    )


def version_in(text: str) -> str:
    found = _VERSION.search(text)
    return found[0] if found else "unknown"


def _candidates(toolchain: Toolchain) -> Iterator[Path]:
    for folder in [*os.get_exec_path(), *_expanded([*toolchain.search, *_CONDA, *_MAMBA])]:
        if found := shutil.which(toolchain.program, path=str(folder)):
            program = Path(found).absolute()
            if program.resolve().name not in _LAUNCHERS and "shims" not in program.parts:
                yield program


def _installation(toolchain: Toolchain, program: Path, version: str) -> Installation:
    """One with a folder to itself is shown whole. Of a shared one, such as /usr, only its programs are."""
    real = program.resolve()
    prefix = program.parent.resolve().parent
    home = prefix if (prefix / "conda-meta").is_dir() else real.parent.parent
    shared = {Path(path).expanduser() for path in ("/", "/usr", "/usr/local", "/opt", "~", "~/.local")}
    has_home = real.parent.name == "bin" and home not in shared
    bins = [home / "bin"] if has_home else [program.parent]
    path = os.pathsep.join([*map(str, bins), "/usr/bin", "/bin"])
    tools = (shutil.which(name, path=path) for name in (toolchain.program, *toolchain.tools))
    folders = [folder for folder in _expanded(toolchain.folders) if not folder.is_symlink()]
    return Installation(
        version, tuple(bins), tuple(map(Path, filter(None, tools))), (*[home] * has_home, *folders)
    )


def _expanded(patterns: Iterable[str]) -> list[Path]:
    """Within one pattern, the highest version comes first."""

    def numbers(path: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", path)]

    expanded = (os.path.expanduser(os.path.expandvars(pattern)) for pattern in patterns)  # noqa: PTH111
    found = (sorted(glob.glob(pattern), key=numbers, reverse=True) for pattern in expanded)  # noqa: PTH207
    return [Path(path) for paths in found for path in paths]
