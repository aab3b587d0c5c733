"""Images: a Linux with the right Python, and on top of it the runtime's base layer, built from its pins.

Nothing is run while an image is built, and the host's uv fetches Linux wheels for the image's own processor.
"""

import hashlib
import json
import os
import shlex
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from tiltyard.faults import PlatformFault
from tiltyard.sandbox.containers import options
from tiltyard.sandbox.containers.engine import Engine, Machine
from tiltyard.sandbox.runtimes.installers import INSTALL_LIMIT_S
from tiltyard.sandbox.runtimes.pythons import RELEASES, Pythons
from tiltyard.sandbox.spec import Installation, Python, Runtime
from tiltyard.sandbox.toolchains.described import Toolchain
from tiltyard.sandbox.toolchains.finding import missing, version_in

DEFAULT_IMAGE = "docker.io/library/python:{python}-slim"
BASE_LAYER = "/runtime/base"
_USUAL = "3.12"
_PROBE = """
import glob, json, os, platform, re, sys
language = r"(.*-)?(perl|gcc|g[+][+]|clang|javac?|node|ruby|php|lua|tclsh|go|rustc|stockfish)[-.0-9]*(-.*)?"
programs = glob.glob("/usr/bin/*") + glob.glob("/usr/local/bin/*") + glob.glob("/usr/games/*")
languages = {os.path.realpath(path) for path in programs if re.fullmatch(language, os.path.basename(path))}
languages.update(glob.glob("/usr/lib*/gcc/*/*/cc1*"))
print(json.dumps([sys.version_info[:3], sys.executable, sys.implementation.cache_tag, platform.machine(),
                  os.confstr("CS_GNU_LIBC_VERSION").split()[1], sorted(filter(os.path.isfile, languages))]))
"""
# uv knows a manylinux tag for each of these versions of glibc 2.
_GLIBCS = (17, 28, *range(31, 41))


class Images(Pythons):
    """Each Python here is the one in an image."""

    def __init__(self, engine: Engine, machine: Machine, on_notice: Callable[[str], None]) -> None:
        self._engine = engine
        self._machine = machine
        self._on_notice = on_notice
        self._template = os.environ.get("TILTYARD_CONTAINER_IMAGE") or DEFAULT_IMAGE
        self._found = {}
        self._fetched = set()
        self._sources: dict[Python, str] = {}
        # The compilers, engines and other interpreters in each Python's image.
        self.languages: dict[Python, list[str]] = {}
        self._built: set[str] = set()
        self._lock = threading.RLock()

    def find(self, release: str) -> Python | None:
        with self._lock:
            if release not in self._found:
                source = self._identify(self._name(release))
                python = self._probe(source) if source else None
                self._found[release] = python if python and python.release == release else None
            return self._found[release]

    def fetch(self, release: str) -> Python | None:
        name = self._name(release)
        with self._lock:
            # An image under localhost/ was made here, and is in no registry.
            if release not in self._fetched and not name.startswith("localhost/"):
                self._fetched.add(release)
                self._on_notice(f"Fetching the image {name}. This happens once.")
                try:
                    self._engine.ask("pull", name, limit_s=INSTALL_LIMIT_S)
                except PlatformFault as fault:
                    self._on_notice(str(fault))
                self._found.pop(release, None)
            return self.find(release)

    def image_for(self, runtime: Runtime) -> str:
        """The layer that every agent imports is copied in, since a virtual machine's mounts are slow."""
        source, layer = self._sources[runtime.python], runtime.layers["base"]
        digest = hashlib.sha256(f"{source} {layer.name}".encode()).hexdigest()[:12]
        image = f"localhost/tiltyard-runtime:{runtime.python.release}-{digest}"
        with self._lock:
            if image not in self._built and not self._identify(image):
                with tempfile.TemporaryDirectory() as scratch:
                    recipe = Path(scratch, "Containerfile")
                    recipe.write_text(f"FROM {self._name(runtime.python.release)}\nCOPY . {BASE_LAYER}\n")
                    words = ["--network", "none", "--tag", image, "--file", str(recipe), str(layer)]
                    self._engine.ask("build", *words, limit_s=INSTALL_LIMIT_S)
            self._built.add(image)
        return image

    def find_toolchain(self, toolchain: Toolchain, python: Python) -> Installation:
        """A container has the toolchains of its image."""
        tools = shlex.join((toolchain.program, *toolchain.tools))
        script = (
            f"{shlex.quote(toolchain.program)} {toolchain.version} >/dev/null 2>&1 || exit 0; "
            f"{shlex.quote(toolchain.program)} {toolchain.version} 2>&1 | head -n 1; "
            f'for tool in {tools}; do at=$(command -v "$tool") && echo "$at" && realpath "$at"; done; true'
        )
        run = ["-c", "import os, sys; os.system(sys.argv[1])", script]
        lines = self._engine.ask("run", *self._tool(self._sources[python]), *run).splitlines()
        if len(lines) < 2:
            raise missing(toolchain, f"in the image {self._name(python.release)}")
        programs = tuple(map(Path, lines[1:]))
        return Installation(version_in(lines[0]), (programs[0].parent,), programs)

    def run_script(self, words: Sequence[str], script: str) -> str:
        """In any of the images, with these options of `run`."""
        present = filter(None, (self._identify(self._name(release)) for release in (_USUAL, *RELEASES)))
        if not (source := next(present, None)):
            if not (python := self.fetch(_USUAL)):
                raise PlatformFault(f"There is no image {self._name(_USUAL)}. Pull or build it.")
            source = self._sources[python]
        return self._engine.ask("run", *self._tool(source, *words), "-I", "-S", "-c", script)

    def _name(self, release: str) -> str:
        return self._template.replace("{python}", release)

    def _identify(self, image: str) -> str | None:
        with suppress(PlatformFault):
            return self._engine.ask("image", "inspect", "--format", "{{.Id}}", image).strip()
        return None

    def _tool(self, source: str, *words: str) -> list[str]:
        return [
            "--rm",
            *options.isolation(self._engine, self._machine),
            *words,
            "--entrypoint=python3",
            source,
        ]

    def _probe(self, source: str) -> Python:
        answer = self._engine.ask("run", *self._tool(source), "-I", "-S", "-c", _PROBE)
        version, executable, cache_tag, processor, glibc, languages = json.loads(answer)
        minor = max(known for known in _GLIBCS if known <= int(glibc.split(".")[1]))
        platform = f"{processor}-manylinux_2_{minor}"

        def compile_command(folder: Path) -> list[str]:
            words = ["--user", self._file_owner(), *options.mounts({"/layer": folder}, writable=True)]
            script = [
                "-I",
                "-S",
                "-m",
                "compileall",
                "-qq",
                "--invalidation-mode",
                "unchecked-hash",
                "/layer",
            ]
            return self._engine.command("run", *self._tool(source, *words), *script)

        python = Python(
            tuple(version), Path(executable), (), (), f"{cache_tag}-{platform}", platform, compile_command
        )
        self._sources[python], self.languages[python] = source, languages
        return python

    def _file_owner(self) -> str:
        """The user inside a container whose files belong to the caller outside it."""
        if sys.platform != "linux" or self._machine.rootless:
            return "0:0"
        return f"{os.getuid()}:{os.getgid()}"
