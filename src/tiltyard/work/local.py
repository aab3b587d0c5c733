"""The pool of this machine. A cluster's node runs its orders through one too."""

import platform
import queue
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import PlatformFault
from tiltyard.work.orders import Analyse, Ask, Check, Order, Play, Prepare
from tiltyard.work.pool import Node, Pool
from tiltyard.work.speed import measure_speed

if TYPE_CHECKING:
    from tiltyard.analysis import Evaluation
    from tiltyard.analysis.engine import Searcher


class LocalPool(Pool):
    def __init__(self, supervisor: Supervisor) -> None:
        self.supervisor = supervisor
        # Kept between positions, since starting one costs more than a shallow search.
        self._searchers: queue.SimpleQueue[Searcher] = queue.SimpleQueue()
        self._closed = False

    def run(
        self, order: Order, on_event: Callable[[Any], None] | None = None, stop: threading.Event | None = None
    ) -> Any:
        match order:
            case Play(spec, background):
                if spec.rules.limits_speed and (why := spec.rules.why_not_at_speed(measure_speed())):
                    raise PlatformFault(f"This machine may not play it. {why}")
                return self.supervisor.play(spec, on_event=on_event, stop=stop, background=background)
            case Prepare(seat, game):
                self.supervisor.prepare(seat, game, stop)
                return None
            case Check(seat, game):
                from tiltyard.arena.check import check_agent

                return check_agent(
                    self.supervisor, seat.agent, seat.rules, game, on_event, stop, seat.profile
                )
            case Ask(seat, game, fen):
                from tiltyard.arena.asking import ask_afresh

                return ask_afresh(self.supervisor, seat, game, fen, stop)
            case Analyse():
                return self._analyse(order, stop or threading.Event())
        raise PlatformFault(f"This version of Tiltyard has no order called {type(order).__name__}.")

    def nodes(self) -> Sequence[Node]:
        leases = self.supervisor.leases
        return [Node(platform.node(), leases.core_count, leases.memory_mb, self.supervisor.sandbox_name)]

    def capacity(self, order: Order) -> int:
        return max(
            1, self.supervisor.capacity(order.spec) if isinstance(order, Play) else self.supervisor.core_count
        )

    def close(self) -> None:
        self._closed = True
        self.supervisor.close()
        self.close_searchers()

    def _analyse(self, order: Analyse, stop: threading.Event) -> tuple[str, "Evaluation | None"]:
        """A core is leased for each position, so that other work need not wait for a whole analysis."""
        from tiltyard.analysis.engine import Searcher

        try:
            searcher = self._searchers.get_nowait()
        except queue.Empty:
            searcher = Searcher()
        try:
            if order.fen is None:
                return searcher.name(), None
            with self.supervisor.lease(1, stop=stop) as lease:
                return searcher.evaluate(order.fen, order.depth, lease.cores[0], stop)
        finally:
            self._searchers.put(searcher)
            if self._closed:
                self.close_searchers()

    def close_searchers(self) -> None:
        with suppress(queue.Empty):
            while True:
                self._searchers.get_nowait().close()
