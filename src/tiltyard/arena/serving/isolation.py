"""What a model server can reach: its model, its own programs and the accelerator, and no network."""

import glob
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import tiltyard
from tiltyard.arena.serving.settings import ServerSettings
from tiltyard.faults import PlatformFault
from tiltyard.intake.llm.model import Model

MODEL_PATH, WORK_PATH = "/model", "/scratch"
_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib64", "/sys", "/etc/alternatives", "/etc/ld.so.cache", "/etc/hosts",
    "/etc/nsswitch.conf", "/etc/passwd", "/etc/group", "/etc/os-release",
)  # fmt: skip


def isolating_command(
    settings: ServerSettings, model: Model, work: Path, programs: Iterable[Path], library_path: str
) -> list[str]:
    bubblewrap = shutil.which("bwrap")
    if bubblewrap is None:
        raise PlatformFault(
            "A model server is kept off the network by bubblewrap, which is not installed. "
            "Install it, or use `--sandbox none` for your own model."
        )
    # As process 1, the relay takes every process of the server's with it when it ends.
    words = [bubblewrap, "--unshare-all", "--as-pid-1", "--cap-drop", "ALL", "--hostname", "localhost"]
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", "--tmpfs", "/tmp"]
    for path in _SYSTEM:
        words += ["--ro-bind-try", path, path]
    wanted = [Path(sys.prefix), Path(sys.base_prefix), Path(sys.executable), Path(tiltyard.__file__).parent]
    wanted += [path for program in programs for path in _installation(program)]
    for folder in filter(Path.is_absolute, map(Path, library_path.split(":"))):
        wanted += _libraries_in(folder)
    words += _showing([*wanted, *settings.readable])
    for pattern in settings.devices:
        for device in glob.glob(pattern):  # noqa: PTH207
            words += ["--dev-bind", device, device]
    # One by one, because the Hub's own cache holds links, and a folder may hold code and pickles.
    for name in model.facts.files:
        words += ["--ro-bind", str((model.folder / name).resolve()), f"{MODEL_PATH}/{name}"]
    return [*words, "--bind", str(work), WORK_PATH, "--remount-ro", "/", "--chdir", WORK_PATH]


def _showing(paths: list[Path]) -> list[str]:
    """Each real path, and the links that lead to it: uv names a Python by a link to its patch release."""
    shown, words = set(map(Path, _SYSTEM)), []
    for real in sorted({Path(os.path.realpath(path)) for path in paths}):
        if shown.isdisjoint((real, *real.parents)):
            shown.add(real)
            words += ["--ro-bind-try", str(real), str(real)]
    for link in dict.fromkeys(link for path in paths for link in _links_on_the_way(path.absolute())):
        if shown.isdisjoint((link, *link.parents)):
            words += ["--symlink", str(link.readlink()), str(link)]
    return words


def _links_on_the_way(path: Path) -> Iterator[Path]:
    """A path that exists has no loop of links."""
    for part in (*path.parents, path) if path.exists() else ():
        if part.is_symlink():
            link = part.parent.resolve() / part.name
            yield link
            yield from _links_on_the_way(link.parent / link.readlink())


def _installation(program: Path) -> list[Path]:
    """A program in an environment's bin needs the environment, and a virtual one needs its Python."""
    found = [program]
    for path in dict.fromkeys((program, program.resolve())):
        prefix = path.parent.parent
        if (prefix / "pyvenv.cfg").exists():
            python = prefix / "bin" / "python"
            found += [prefix, python, python.resolve().parent.parent]
        elif (prefix / "conda-meta").is_dir():
            found.append(prefix)
        else:
            found += _libraries_in(path.parent)
    return found


def _libraries_in(folder: Path) -> list[Path]:
    """Not the whole folder or its prefix: either may be the home folder."""
    return [] if any(map(folder.is_relative_to, _SYSTEM)) else list(folder.glob("*.so*"))
