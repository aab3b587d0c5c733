"""Runs uv and pip. Neither ever starts an interpreter that has an entrant's packages on its path."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tiltyard.files import cache_dir
from tiltyard.sandbox.spec import Python

INSTALL_LIMIT_S = 1800


def run_uv(arguments: Sequence[str], limit_s: float) -> "subprocess.CompletedProcess[str]":
    from uv import find_uv_bin

    return _run([find_uv_bin(), "--color", "never", "--no-progress", *arguments], limit_s)


def target_options(python: Python) -> list[str]:
    """Tells uv which interpreter the packages are for."""
    if python.platform is None:
        return ["--python", str(python.executable)]
    version = ".".join(map(str, python.version))
    return ["--python", sys.executable, "--python-version", version, "--python-platform", python.platform]


def uv_install(
    python: Python, target: Path, packages: Sequence[str], *options: str
) -> "subprocess.CompletedProcess[str]":
    # Copies, because the permissions of a link to uv's cache are not ours to change.
    where = [*target_options(python), "--target", str(target), "--link-mode", "copy"]
    return run_uv(["pip", "install", *where, "--no-deps", *options, "--", *packages], INSTALL_LIMIT_S)


def pip_install(python: Python, target: Path, packages: Sequence[str]) -> "subprocess.CompletedProcess[str]":
    """pip reads settings that uv does not, such as a folder of wheels."""
    where = ["--python-version", python.release, "--target", str(target), "--only-binary", ":all:"]
    if python.platform:
        where += ["--platform", f"manylinux_2_28_{python.platform.partition('-')[0]}"]
    quietly = ["--no-deps", "--no-compile", "--no-input", "--disable-pip-version-check"]
    return _run([sys.executable, "-P", "-m", "pip", "install", *where, *quietly, *packages], INSTALL_LIMIT_S)


def compile_bytecode(python: Python, folder: Path) -> None:
    """Files that do not compile, such as a package's test data, are no fault."""
    here = [str(python.executable), "-I", "-S", "-m", "compileall", "-qq", str(folder)]
    _run(python.compile_command(folder) if python.compile_command else here, INSTALL_LIMIT_S)


def complaint(done: "subprocess.CompletedProcess[str]") -> str:
    return " ".join(done.stderr.replace("×", "").replace("╰─▶", "").split())[-600:]


def _run(command: list[str], limit_s: float) -> "subprocess.CompletedProcess[str]":
    # From our own folder, so that the settings of the user's project do not apply.
    folder = cache_dir()
    folder.mkdir(parents=True, exist_ok=True)
    env = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    try:
        return subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=limit_s,
            cwd=folder,
            env=env,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return subprocess.CompletedProcess(command, 1, "", str(error))
