"""The file system that a program sees under bubblewrap."""

from collections.abc import Iterable
from pathlib import Path

from tiltyard.sandbox.spec import Program, Runtime

RUNNERS = "/runtime/runners"
_MB = 1024 * 1024
# Not all of /usr: /usr/games has chess engines, and /usr/local and /usr/src have the host's own files.
PROGRAM_FOLDERS = ("/usr/bin", "/usr/lib", "/usr/lib64", "/bin", "/lib", "/lib64")
_FACTS = ("/usr/share/zoneinfo", "/etc/ld.so.cache", "/sys/devices/system/cpu")


def layer_path(name: str) -> str:
    return f"/runtime/{name}"


def own_mounts(program: Program) -> dict[str, Path]:
    """All that is mounted beside the system's folders, by its path inside."""
    runtime = program.runtime
    system = _base_system(runtime)
    shown = {str(path): path for path in host_paths(runtime) if system or not is_system(path)}
    if program.command is not None:
        return system | shown | dict(program.mounts)
    layers = {layer_path(name): path for name, path in runtime.layers.items()}
    return system | shown | layers | {RUNNERS: runtime.runners, **program.mounts}


def host_paths(runtime: Runtime) -> list[Path]:
    """The folders of its interpreter or toolchain, and those of their programs that are not the system's."""
    python, toolchain = runtime.python, runtime.toolchain
    if runtime.label:
        folders, programs = (toolchain.folders, toolchain.programs) if toolchain else ((), ())
    else:
        folders = tuple(python.standard_library if is_system(path) else path for path in python.library_dirs)
        programs = (python.executable,)
    loose = [path for path in programs if not is_system(path) and not _is_within(path, map(str, folders))]
    return [*folders, *loose]


def arguments(program: Program, sources: dict[str, str]) -> list[str]:
    """`sources` says where bubblewrap finds each of `own_mounts`."""
    scratch = ["--perms", "1777", "--size", str(program.limits.tmp_mb * _MB), "--tmpfs"]
    words = ["--proc", "/proc", "--dev", "/dev", *scratch, "/dev/shm", *scratch, "/tmp"]
    hidden = (*PROGRAM_FOLDERS, "/etc/alternatives") if program.runtime.system else ()
    for path in map(Path, (*PROGRAM_FOLDERS, "/etc/alternatives", *_FACTS)):
        if path.is_symlink():
            words += ["--symlink", str(path.readlink()), str(path)]
        elif path.exists() and str(path) not in hidden:
            words += ["--ro-bind", str(path), str(path)]
    for target, source in sources.items():
        words += ["--ro-bind", source, target]
    for path in program.runtime.python.package_dirs if program.command is None else ():
        is_shown = is_system(path) and not hidden
        if is_shown or _is_within(path, sources.keys() - hidden):
            words += ["--tmpfs", str(path), "--remount-ro", str(path)]
    return [*words, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", program.workdir or "/tmp"]


def is_system(path: Path) -> bool:
    return _is_within(path, PROGRAM_FOLDERS)


def _is_within(path: Path, folders: Iterable[str]) -> bool:
    """`is_relative_to` is slow enough to show in the start of every game."""
    return f"{path}/".startswith(tuple(f"{folder}/" for folder in folders))


def _base_system(runtime: Runtime) -> dict[str, Path]:
    if runtime.system is None:
        return {}
    folders = {folder: runtime.system / folder[1:] for folder in (*PROGRAM_FOLDERS, "/sbin")}
    return {target: source for target, source in folders.items() if source.exists()}
