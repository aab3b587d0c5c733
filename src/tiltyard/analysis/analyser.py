"""Analyses many positions: each distinct one once, on every core that it is given."""

import queue
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property

from tiltyard.analysis.cache import Cache, FileCache
from tiltyard.analysis.engine import Searcher
from tiltyard.analysis.evaluation import Evaluation, position_key
from tiltyard.faults import InputError, Outage, PlatformFault

OFFICIAL_DEPTH = 20
MAX_DEPTH = 60
_ATTEMPTS = 3

Outcome = tuple[str, Evaluation | Exception]


@dataclass(frozen=True)
class Progress:
    # Distinct positions. `done` includes `cached`.
    done: int
    total: int
    cached: int
    elapsed_s: float

    @property
    def left_s(self) -> float | None:
        fresh = self.done - self.cached
        return self.elapsed_s / fresh * (self.total - self.done) if fresh else None


class Analyser:
    def __init__(self, depth: int = OFFICIAL_DEPTH, *, cache: Cache | None = None) -> None:
        if not 1 <= depth <= MAX_DEPTH:
            raise InputError(f"The depth must be from 1 to {MAX_DEPTH}, not {depth}.")
        self.depth = depth
        self._searchers = threading.local()
        self._cache = cache or FileCache()

    @cached_property
    def engine(self) -> str:
        """Its name and version. Values from different versions are never mixed."""
        with closing(Searcher()) as searcher:
            return searcher.name()

    def usual_cores(self) -> Sequence[int | None]:
        return (None,)

    def search(self, fen: str, core: int | None, stop: threading.Event) -> tuple[str, Evaluation]:
        """The engine's name, and its view. Each of `cores` calls it from a thread of its own."""
        searcher = vars(self._searchers).get("own") or Searcher()
        self._searchers.own = searcher
        return searcher.evaluate(fen, self.depth, core, stop)

    def cached(self, fens: Iterable[str]) -> dict[str, Evaluation]:
        """Those of the positions that need no search."""
        keys = {fen: position_key(fen) for fen in fens}
        known = self._cache.read(self.engine, self.depth, set(keys.values()))
        return {fen: known[key] for fen, key in keys.items() if key in known}

    def analyse(
        self,
        fens: Iterable[str],
        *,
        cores: Sequence[int | None] | None = None,
        on_progress: Callable[[Progress], None] | None = None,
        stop: threading.Event | None = None,
    ) -> dict[str, Evaluation]:
        """Runs one engine for each of `cores`, pinned to it unless it is None.

        Gives a value for every position, or raises PlatformFault. The cache and `on_progress` are only
        called on the caller's thread.
        """
        keys = {fen: position_key(fen) for fen in fens}
        distinct = list(dict.fromkeys(keys.values()))
        known = self._cache.read(self.engine, self.depth, distinct)
        missing = [key for key in distinct if key not in known]
        began, cached = time.monotonic(), len(known)

        def report() -> None:
            if on_progress:
                on_progress(Progress(len(known), len(distinct), cached, time.monotonic() - began))

        def keep(key: str, evaluation: Evaluation) -> None:
            self._cache.write(self.engine, self.depth, key, evaluation)
            known[key] = evaluation
            report()

        report()
        self._search(missing, cores or self.usual_cores(), keep, stop or threading.Event())
        return {fen: known[key] for fen, key in keys.items()}

    def _search(
        self,
        fens: list[str],
        cores: Sequence[int | None],
        keep: Callable[[str, Evaluation], None],
        stop: threading.Event,
    ) -> None:
        todo: queue.SimpleQueue[str] = queue.SimpleQueue()
        found: queue.SimpleQueue[Outcome] = queue.SimpleQueue()
        for fen in fens:
            todo.put(fen)
        over = threading.Event()
        workers = [
            threading.Thread(target=self._work, args=(core, todo, found, over), name="analysis")
            for core in (list(cores) or [None])[: len(fens)]
        ]
        try:
            for worker in workers:
                worker.start()
            for _ in fens:
                fen, outcome = _next_outcome(found, stop)
                if isinstance(outcome, Outage):
                    raise Outage(f"{outcome} What was analysed is kept for the next run.")
                if isinstance(outcome, Exception):
                    raise PlatformFault(
                        f"{self.engine} could not analyse {fen} in {_ATTEMPTS} attempts: {outcome}. "
                        "Nothing was scored. What was analysed is kept for the next run."
                    )
                keep(fen, outcome)
        finally:
            over.set()
            for worker in workers:
                if worker.is_alive():
                    worker.join()

    def _work(
        self,
        core: int | None,
        todo: queue.SimpleQueue[str],
        found: queue.SimpleQueue[Outcome],
        over: threading.Event,
    ) -> None:
        def evaluate(fen: str) -> Evaluation | Exception:
            try:
                name, evaluation = self.search(fen, core, over)
            except Exception as error:  # The caller waits for an outcome, whatever went wrong.
                return error
            return evaluation if name == self.engine else PlatformFault(f"it was replaced by {name}")

        try:
            while not over.is_set():
                fen = todo.get_nowait()
                for _ in range(_ATTEMPTS):
                    outcome = evaluate(fen)
                    if isinstance(outcome, Evaluation) or over.is_set():
                        break
                found.put((fen, outcome))
        except queue.Empty:
            pass
        finally:
            if searcher := vars(self._searchers).pop("own", None):
                searcher.close()


def _next_outcome(found: queue.SimpleQueue[Outcome], stop: threading.Event) -> Outcome:
    while not stop.is_set():
        try:
            return found.get(timeout=0.2)
        except queue.Empty:
            pass
    raise PlatformFault("The analysis was stopped. What was analysed is kept for the next run.")
