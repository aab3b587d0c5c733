"""A copy of the host's shell and base utilities, with the libraries that they and an interpreter need.

It stands in for /usr/bin and /usr/lib, so that no result depends on what else the host has installed.
One copy is far quicker to mount than hundreds of files.
"""

import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from tiltyard.faults import PlatformFault
from tiltyard.sandbox.bubblewrap.mounts import host_paths, is_system
from tiltyard.sandbox.runtimes import layers
from tiltyard.sandbox.runtimes.assembly import runtimes_folder
from tiltyard.sandbox.spec import Runtime

PROGRAMS = """
    sh bash dash [ awk base64 basename cat chmod cksum cmp comm cp cut date dd df diff dirname du echo env
    expr false find fold getconf grep gunzip gzip head hostname id join kill ln ls md5sum mkdir mkfifo
    mktemp mv nice nl nohup nproc od paste printenv printf prlimit pwd readlink realpath rm rmdir sed seq
    setsid sha1sum sha256sum shuf sleep sort split stat sync tail tar taskset tee test timeout touch tr
    true truncate uname uniq wc whoami xargs yes zcat
""".split()  # noqa: SIM905
# What a manylinux wheel may expect of the system, and the runtimes that some expect besides.
_WHEEL_LIBRARIES = re.compile(
    r"lib(c|m|mvec|dl|rt|anl|util|pthread|resolv|nsl|z|expat|gcc_s|stdc\+\+|atomic|gomp"
    r"|GL|X11|Xext|Xrender|ICE|SM|glib-2\.0|gobject-2\.0|gthread-2\.0)\.so\.\d+"
)
_LOCALE = Path("/usr/lib/locale/C.utf8")
_LDCONFIG = "/sbin/ldconfig"
# Installing or upgrading any package changes one of these.
_STAMPS = (Path("/etc/ld.so.cache"), Path("/usr/bin"))
_LIMIT_S = 120
_known: dict[object, Path] = {}


def for_runtime(runtime: Runtime) -> Path:
    """With its Python, or with its toolchain. A program that needs neither gets neither."""
    python = runtime.python
    own = (runtime.toolchain.programs if runtime.toolchain else ()) if runtime.label else (python.executable,)
    stamps = []
    for path in (*_STAMPS, *own):
        with suppress(OSError):
            stamps.append(f"{path} {path.stat().st_mtime_ns}")
    # Every game asks, and the answer takes longer to work out than a quick game takes to start.
    key = (*stamps, python, runtime.label, runtime.toolchain, runtime.runners)
    if key not in _known or not _known[key].exists():
        _known[key] = _build(runtime, own, stamps)
    return _known[key]


def _build(runtime: Runtime, own: Sequence[Path], stamps: Sequence[str]) -> Path:
    python = runtime.python
    # Two steps, so that a package which has nothing to do with us makes a new list, but no new copy.
    listed = runtimes_folder() / layers.layer_name("listing", python, [*stamps, *PROGRAMS])
    listing = (layers.ensure(listed, partial(_list, runtime, own)) / "files").read_text()
    mount_points = list(filter(is_system, host_paths(runtime)))
    folder = runtimes_folder() / layers.layer_name("system", python, [listing, *map(str, mount_points)])
    return layers.ensure(folder, partial(_copy, listing, mount_points))


def _list(runtime: Runtime, own: Sequence[Path], target: Path) -> None:
    found = (shutil.which(name, path="/usr/bin:/bin") for name in PROGRAMS)
    programs = [*own, *map(Path, filter(None, found))]
    known = re.findall(r"=> (/\S+)", _run([_LDCONFIG, "-p"]))
    wheels = [Path(path) for path in known if _WHEEL_LIBRARIES.fullmatch(Path(path).name)]
    modules = [] if runtime.label else sorted(runtime.python.standard_library.glob("lib-dynload/*.so"))
    needed = [*programs, *wheels, *_libraries_of([*programs, *wheels, *modules]), *_LOCALE.rglob("*")]
    # Folders such as /lib are often links, and stay so in the sandbox.
    files = {path.parent.resolve() / path.name for path in needed if path.is_file()}
    kept = sorted(filter(is_system, files)) + [Path(_LDCONFIG)] * Path(_LDCONFIG).exists()
    lines = (f"{path}\t{path.stat().st_size}\t{path.stat().st_mtime_ns}\n" for path in kept)
    (target / "files").write_text("".join(lines))


def _libraries_of(binaries: Iterable[Path]) -> list[Path]:
    """Only for the host's own programs, since ldd may run what it is given."""
    return [Path(path) for path in re.findall(r"(/\S+) \(0x", _run(["ldd", *map(str, binaries)]))]


def _run(command: Sequence[str]) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=_LIMIT_S).stdout
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PlatformFault(
            f"The system's libraries could not be listed: {error}. `host_programs = true` does without."
        ) from None


def _copy(listing: str, mount_points: Sequence[Path], target: Path) -> None:
    copies: dict[Path, Path] = {}
    for path in (Path(line.split("\t")[0]) for line in listing.splitlines()):
        copy = target / path.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        # On some systems a hundred utilities are one large file.
        if first := copies.get(path.resolve()):
            os.link(first, copy)
        else:
            copies[path.resolve()] = Path(shutil.copy(path, copy))
    for path in mount_points:
        (target / path.relative_to("/")).mkdir(parents=True, exist_ok=True)
