"""Installs an entrant's requirements as a layer: wheels only, so that none of their code runs outside."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.files import MB, format_size
from tiltyard.sandbox.runtimes import installers
from tiltyard.sandbox.runtimes.layers import pins
from tiltyard.sandbox.spec import Python

LIMIT_BYTES = 2048 * MB
MOST_PACKAGES = 200
_SUMMARY = "tiltyard-layer.json"
_RESOLVE_LIMIT_S = 300
# Only our own copies will do: chess 1.11.2 has no wheel, and torch's brings CUDA.
_ALWAYS_OURS = ("chess", "torch")


def exact_versions(lines: Sequence[str], promised: Sequence[str], python: Python) -> tuple[str, ...]:
    """What the lines come to today. The runtime's own pins are left out, so that they can move with it."""
    libraries = _libraries_by_pin(promised)
    return tuple(pin for pin in _resolve(lines, list(libraries), python) if pin not in libraries)


def install(lines: Sequence[str], promised: Sequence[str], python: Python, target: Path) -> None:
    libraries = _libraries_by_pin(promised)
    versions = dict(pin.split("==") for pin in libraries)
    resolved = _resolve(lines, list(libraries), python)
    # A promised library at our own version is mounted, not installed twice.
    used = [library for library in promised if f"{library}=={versions[library]}" in resolved]
    packages = [pin for pin in resolved if libraries.get(pin) not in (*used, "base")]
    if packages:
        done = installers.uv_install(python, target, packages, "--only-binary", ":all:", "--no-cache")
        if done.returncode:
            raise _failure(installers.complaint(done))
    size = sum(path.lstat().st_size for path in target.rglob("*"))
    if size > LIMIT_BYTES:
        raise RefusedError(
            f"requirements.txt installs {format_size(size)}; the limit is {format_size(LIMIT_BYTES)}."
        )
    installers.compile_bytecode(python, target)
    # A wheel may have brought a file of this name.
    (target / _SUMMARY).unlink(missing_ok=True)
    (target / _SUMMARY).write_text(json.dumps({"bytes": size, "libraries": used}))


def summary(layer: Path) -> tuple[int, list[str]]:
    """The layer's size, and the promised libraries that it relies on."""
    facts = json.loads((layer / _SUMMARY).read_text())
    return facts["bytes"], facts["libraries"]


def _libraries_by_pin(promised: Sequence[str]) -> dict[str, str]:
    return {pin: library for library in (*promised, "base") for pin in pins(library)}


def _refuse_other_versions(lines: Sequence[str], versions: Mapping[str, str]) -> None:
    for requirement in map(Requirement, lines):
        name = canonicalize_name(requirement.name)
        if name in _ALWAYS_OURS and name in versions:
            ours = versions[name]
            if not any(version in requirement.specifier for version in (ours, f"{ours}+cpu")):
                raise RefusedError(
                    f"requirements.txt asks for {requirement}, but the runtime has {name} {ours}. "
                    "Remove the line."
                )


def _resolve(lines: Sequence[str], preferred: Sequence[str], python: Python) -> list[str]:
    """Keeps to the runtime's versions if the requirements allow it."""
    _refuse_other_versions(lines, dict(pin.split("==") for pin in preferred))
    with tempfile.TemporaryDirectory() as scratch:
        wanted, overrides, constraints = (Path(scratch, f"{name}.txt") for name in ("in", "over", "pins"))
        wanted.write_text("\n".join(lines))
        overrides.write_text("\n".join(f"{name}; sys_platform == 'never'" for name in _ALWAYS_OURS))
        constraints.write_text("\n".join(preferred))
        command = ["pip", "compile", str(wanted), "--overrides", str(overrides), "--only-binary", ":all:"]
        command += [*installers.target_options(python), "--no-header", "--no-annotate"]
        for extra in (["--constraints", str(constraints)], []):
            done = installers.run_uv(command + extra, _RESOLVE_LIMIT_S)
            if done.returncode == 0:
                return _within_limit(done.stdout.split())
    raise _failure(installers.complaint(done), unsolvable="No solution found" in done.stderr)


def _within_limit(resolved: list[str]) -> list[str]:
    if len(resolved) > MOST_PACKAGES:
        raise RefusedError(f"requirements.txt needs more than {MOST_PACKAGES} packages. Remove some.")
    return resolved


def _failure(complaint: str, unsolvable: bool = False) -> Exception:
    if unsolvable:
        return RefusedError(f"requirements.txt cannot be installed from wheels: {complaint}")
    return PlatformFault(f"requirements.txt could not be installed just now: {complaint}")
