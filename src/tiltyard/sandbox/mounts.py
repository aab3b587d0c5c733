"""The file system that a program sees under bubblewrap."""

from pathlib import Path

from tiltyard.sandbox.spec import Program

RUNNERS = "/runtime/runners"
_MB = 1024 * 1024
# Not all of /usr: /usr/games has chess engines, and /usr/local and /usr/src have the host's own files.
_SYSTEM = (
    "/usr/bin", "/usr/lib", "/usr/lib64", "/bin", "/lib", "/lib64", "/usr/share/zoneinfo",
    "/etc/ld.so.cache", "/etc/alternatives", "/sys/devices/system/cpu",
)  # fmt: skip


def layer_path(name: str) -> str:
    return f"/runtime/{name}"


def own_mounts(program: Program) -> dict[str, Path]:
    """All that is mounted beside the system's folders, by its path inside."""
    runtime = program.runtime
    python = [*runtime.python.library_dirs, runtime.python.executable]
    return {
        **{str(path): path for path in python if not _is_system(path)},
        **{layer_path(name): path for name, path in runtime.layers.items()},
        RUNNERS: runtime.runners,
        **program.mounts,
    }


def arguments(program: Program, sources: dict[str, str]) -> list[str]:
    """`sources` says where bubblewrap finds each of `own_mounts`."""
    scratch = ["--perms", "1777", "--size", str(program.limits.tmp_mb * _MB), "--tmpfs"]
    words = ["--proc", "/proc", "--dev", "/dev", *scratch, "/dev/shm", *scratch, "/tmp"]
    for path in map(Path, _SYSTEM):
        if path.is_symlink():
            words += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists():
            words += ["--ro-bind", str(path), str(path)]
    for target, source in sources.items():
        words += ["--ro-bind", source, target]
    for path in program.runtime.python.package_dirs:
        if _is_system(path) or any(path.is_relative_to(target) for target in sources):
            words += ["--tmpfs", str(path), "--remount-ro", str(path)]
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", program.workdir or "/tmp"]


def _is_system(path: Path) -> bool:
    return any(path.is_relative_to(folder) for folder in _SYSTEM)
