"""Analysis on a pool: an order for each position, so that one score can use every node."""

import threading
from collections.abc import Sequence
from functools import cached_property

from tiltyard.analysis import Analyser, Evaluation
from tiltyard.analysis.cache import Cache
from tiltyard.work.orders import Analyse
from tiltyard.work.pool import Pool


class PoolAnalyser(Analyser):
    def __init__(self, pool: Pool, depth: int, *, cache: Cache | None = None) -> None:
        super().__init__(depth, cache=cache)
        self._pool = pool

    @cached_property
    def engine(self) -> str:
        return str(self._pool.run(Analyse(None))[0])

    def usual_cores(self) -> Sequence[int | None]:
        return [None] * self._pool.capacity(Analyse(None))

    def search(self, fen: str, core: int | None, stop: threading.Event) -> tuple[str, Evaluation]:
        found: tuple[str, Evaluation] = self._pool.run(Analyse(fen, self.depth), stop=stop)
        return found
