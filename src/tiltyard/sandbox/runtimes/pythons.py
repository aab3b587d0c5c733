"""Finds the interpreters on this machine, and fetches one if it can."""

import ast
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from tiltyard.sandbox.runtimes.installers import run_uv
from tiltyard.sandbox.spec import Python

RELEASES = ("3.11", "3.12", "3.13", "3.14")
_FETCH_LIMIT_S = 300
_PROBE = """
import os, site, sys, sysconfig
print(ascii({
    "version": sys.version_info[:3],
    "executable": os.path.realpath(getattr(sys, "_base_executable", sys.executable)),
    "stdlib": os.path.realpath(os.path.dirname(os.__file__)),
    "packages": [os.path.realpath(path) for path in site.getsitepackages([sys.base_prefix])],
    "tag": f"{sys.implementation.cache_tag}{getattr(sys, 'abiflags', '')}-{sysconfig.get_platform()}",
}))
"""


class Pythons:
    def __init__(self, fetched_dir: Path) -> None:
        self._fetched_dir = fetched_dir
        self._found: dict[str, Python | None] = {}
        self._fetched: set[str] = set()

    def find(self, release: str) -> Python | None:
        known = self._found.get(release)
        if known and not known.executable.exists():
            del self._found[release]
            self._fetched.discard(release)
        if release not in self._found:
            probed = map(self._probe, self._candidates(release))
            self._found[release] = next((p for p in probed if p and p.release == release), None)
        return self._found[release]

    def fetch(self, release: str) -> Python | None:
        if release not in self._fetched:
            self._fetched.add(release)
            where = ["--install-dir", str(self._fetched_dir), "--no-bin", "--no-registry"]
            run_uv(["python", "install", *where, release], _FETCH_LIMIT_S)
            self._found.pop(release, None)
        return self.find(release)

    def nearest(self, release: str) -> Iterator[Python]:
        """The others, closest first. A newer one wins a tie, since it reads the older one's syntax."""
        position = RELEASES.index(release)
        others = sorted(RELEASES, key=lambda other: abs(RELEASES.index(other) - position - 0.1))[1:]
        return filter(None, map(self.find, others))

    def _candidates(self, release: str) -> Iterator[str]:
        if release == f"{sys.version_info.major}.{sys.version_info.minor}":
            yield getattr(sys, "_base_executable", sys.executable)
        pyenv = Path(os.environ.get("PYENV_ROOT") or os.path.expanduser("~/.pyenv"))  # noqa: PTH111
        for folder, pattern in (
            (self._fetched_dir, f"cpython-{release}.*/bin/python{release}"),
            (self._fetched_dir, f"cpython-{release}.*/python.exe"),
            (pyenv, f"versions/{release}.*/bin/python{release}"),
        ):
            with suppress(OSError):
                yield from map(str, sorted(folder.glob(pattern), reverse=True))
        yield shutil.which(f"python{release}") or ""
        yield run_uv(["python", "find", "--system", "--no-python-downloads", release], 60).stdout.strip()

    def _probe(self, executable: str) -> Python | None:
        """What an interpreter says of itself is kept until its file changes, which spares starting it."""
        try:
            info = Path(executable).stat()
            identity = repr(
                (os.path.realpath(executable), info.st_ino, info.st_size, info.st_ctime_ns, _PROBE)
            )
            kept = self._fetched_dir / "probed" / hashlib.sha256(identity.encode()).hexdigest()[:16]
            with suppress(OSError, ValueError, SyntaxError):
                return _described(ast.literal_eval(kept.read_text()))
            done = subprocess.run([executable, "-I", "-S", "-c", _PROBE], capture_output=True, timeout=60)
            python = _described(ast.literal_eval(done.stdout.decode()))
        except (OSError, ValueError, SyntaxError, subprocess.TimeoutExpired):
            return None
        # A launcher, such as pyenv's, may start another interpreter next time.
        if python.executable == Path(executable).resolve():
            with suppress(OSError):
                kept.parent.mkdir(parents=True, exist_ok=True)
                kept.write_bytes(done.stdout)
        return python


def _described(facts: dict[str, Any]) -> Python:
    return Python(
        version=tuple(facts["version"]),
        executable=Path(facts["executable"]),
        library_dirs=(Path(facts["stdlib"]).parent,),
        package_dirs=tuple(dict.fromkeys(path for path in map(Path, facts["packages"]) if path.is_dir())),
        tag=facts["tag"],
    )
