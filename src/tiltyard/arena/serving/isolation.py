"""What a model server can reach: its model, its own programs and the accelerator, and no network."""

import glob
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import tiltyard
from tiltyard.arena.serving.settings import ServerSettings
from tiltyard.faults import PlatformFault
from tiltyard.intake.llm_model import Model

MODEL_PATH, WORK_PATH = "/model", "/scratch"
_SYSTEM = (
    "/usr", "/bin", "/sbin", "/lib", "/lib64", "/sys", "/etc/alternatives", "/etc/ld.so.cache", "/etc/hosts",
    "/etc/nsswitch.conf", "/etc/passwd", "/etc/group", "/etc/os-release",
)  # fmt: skip


def isolating_command(
    settings: ServerSettings, model: Model, work: Path, programs: Iterable[Path]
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
    ours = [Path(sys.prefix), Path(sys.base_prefix), Path(tiltyard.__file__).parent]
    installations = [folder for program in programs for folder in _installation(program)]
    for path in dict.fromkeys(map(str, [*_SYSTEM, *ours, *installations, *settings.readable])):
        if path in _SYSTEM or not any(Path(path).is_relative_to(folder) for folder in _SYSTEM):
            words += ["--ro-bind-try", path, path]
    for pattern in settings.devices:
        for device in glob.glob(pattern):  # noqa: PTH207
            words += ["--dev-bind", device, device]
    # One by one, because the Hub's own cache holds links, and a folder may hold code and pickles.
    for name in model.facts.files:
        words += ["--ro-bind", str((model.folder / name).resolve()), f"{MODEL_PATH}/{name}"]
    return [*words, "--bind", str(work), WORK_PATH, "--remount-ro", "/", "--chdir", WORK_PATH]


def _installation(program: Path) -> list[Path]:
    """A program in an environment's bin needs the environment, and a virtual one needs its Python."""
    found = []
    for path in dict.fromkeys((program, program.resolve())):
        prefix = path.parent.parent
        if (prefix / "pyvenv.cfg").exists():
            found += [prefix, (prefix / "bin" / "python").resolve().parent.parent]
        elif (prefix / "conda-meta").is_dir():
            found.append(prefix)
        else:
            # Not its whole prefix: above ~/bin is the home folder.
            found += [path, *path.parent.glob("*.so*")]
    return found
