"""Puts together the runtime that a program needs, building the layers that the cache lacks."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from tiltyard.faults import PlatformFault
from tiltyard.files import cache_dir
from tiltyard.sandbox.runtimes import layers
from tiltyard.sandbox.runtimes.pythons import Pythons
from tiltyard.sandbox.spec import Python, Runtime

# A layer that could not be built is not tried again for every game.
_RETRY_AFTER_S = 600


class Needs(NamedTuple):
    python: str
    # It cannot run without these, so another Python that has them is better than none.
    libraries: tuple[str, ...] = ()
    # Each is mounted if it is built already, or if it is among `likely` and can be built.
    promised: tuple[str, ...] = ()
    likely: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()


def runtimes_folder() -> Path:
    return cache_dir() / "runtimes"


class Runtimes:
    """Safe to use from many threads and processes."""

    def __init__(self, on_notice: Callable[[str], None], pythons: Pythons | None = None) -> None:
        self.folder = runtimes_folder()
        self.pythons = pythons or Pythons(cache_dir() / "pythons")
        self._on_notice = on_notice
        self._failures: dict[Path, tuple[float, PlatformFault]] = {}
        self._libraries: dict[object, Path] = {}
        self._runners: dict[Python, Path] = {}
        self._locks: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)

    def resolve(self, needs: Needs) -> Runtime:
        """Raises RefusedError for requirements that cannot be met, and PlatformFault for the rest."""
        failure = None
        for python in self._interpreters(needs.python):
            try:
                built = {name: self.library(name, python) for name in needs.libraries}
            except PlatformFault as error:
                failure = failure or error
                continue
            if python.release != needs.python:
                cause = (
                    f"has no {' or '.join(needs.libraries)} here" if failure else "cannot be found or fetched"
                )
                self._on_notice(f"Python {needs.python} {cause}, so agents run on {python.release}.")
            return self._complete(needs, python, {"base": self.library("base", python), **built})
        raise failure or PlatformFault(f"No Python near {needs.python} was found. Install that version.")

    def library(self, name: str, python: Python) -> Path:
        folder = self._library_folder(name, python)
        if folder.exists():
            return folder
        with self._locks[folder]:
            failed_at, failure = self._failures.get(folder, (0, None))
            if failure and monotonic() - failed_at < _RETRY_AFTER_S and not folder.exists():
                raise failure
            if not folder.exists():
                what = "the agent runtime" if name == "base" else f"{name} for agents"
                self._on_notice(f"Installing {what} on Python {python.release}. This happens once.")
            try:
                return layers.ensure(folder, partial(layers.install_library, name, python))
            except PlatformFault as error:
                if name != "base":
                    self._failures[folder] = monotonic(), error
                raise

    def is_built(self, name: str, python: Python) -> bool:
        return self._library_folder(name, python).exists()

    def is_whole(self, runtime: Runtime) -> bool:
        return all([layers.is_whole(folder) for folder in runtime.cached_folders])  # noqa: C419 (each mends)

    def _interpreters(self, release: str) -> Iterator[Python]:
        if exact := self.pythons.find(release) or self.pythons.fetch(release):
            yield exact
        yield from self.pythons.nearest(release)

    def _complete(self, needs: Needs, python: Python, built: dict[str, Path]) -> Runtime:
        size, likely = 0, list(needs.likely)
        if needs.requirements:
            layer, size, relied_on = self._requirements(needs, python)
            built = {"requirements": layer, **built}
            likely += relied_on
        for name in needs.promised:
            if name in likely or self.is_built(name, python):
                try:
                    built[name] = self.library(name, python)
                except PlatformFault:
                    self._on_notice(f"{name} could not be installed for Python {python.release}.")
        return Runtime(
            python,
            built,
            self._runner_layer(python),
            withheld=tuple(name for name in needs.promised if name not in built),
            stands_in_for=None if python.release == needs.python else needs.python,
            requirements_bytes=size,
        )

    def _requirements(self, needs: Needs, python: Python) -> tuple[Path, int, Sequence[str]]:
        from tiltyard.sandbox.runtimes import requirements

        ours = [pin for name in ("base", *needs.promised) for pin in layers.pins(name)]
        folder = self.folder / layers.layer_name(layers.requirements_label(needs.requirements), python, ours)
        if not folder.exists():
            self._on_notice(f"Installing requirements.txt: {', '.join(needs.requirements)}")
        layers.ensure(folder, partial(requirements.install, needs.requirements, needs.promised, python))
        return folder, *requirements.summary(folder)

    def _library_folder(self, name: str, python: Python) -> Path:
        pins = layers.pins(name)
        if (key := (name, python.tag, pins)) not in self._libraries:
            self._libraries[key] = self.folder / layers.layer_name(name, python, pins)
        return self._libraries[key]

    def _runner_layer(self, python: Python) -> Path:
        sources = self._runner_sources
        if python not in self._runners:
            self._runners[python] = self.folder / layers.layer_name(
                "runners", python, [*sources, *sources.values()]
            )
        return layers.ensure(self._runners[python], partial(layers.install_runners, sources, python))

    @cached_property
    def _runner_sources(self) -> dict[str, bytes]:
        return layers.runner_sources()
