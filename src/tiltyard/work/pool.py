"""What every pool offers."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from tiltyard.faults import Outage
from tiltyard.games import get_game
from tiltyard.players.base import Seat
from tiltyard.records.events import Event
from tiltyard.records.game import GameRecord
from tiltyard.referee.recording import recorded
from tiltyard.referee.spec import GameSpec
from tiltyard.work.orders import Check, Needs, Order, Play, Prepare

if TYPE_CHECKING:
    from tiltyard.arena.check import CheckReport

# The fastest node may be this many times as fast as the slowest before anyone is warned.
_TOLERATED_SPREAD = 1.25


@dataclass(frozen=True)
class Node:
    name: str
    cores: int
    memory_mb: int
    sandbox: str
    # Relative to the machine in docs/performance.md. None if it was not measured.
    speed: float | None = None
    # Why it runs no entrant's code. Empty if it does.
    refusal: str = ""

    def why_not(self, needs: Needs) -> str:
        if self.refusal and (needs.runs_entrants or not self.cores):
            return self.refusal
        if needs.memory_mb > self.memory_mb:
            return f"It has {self.memory_mb} MB for games, and this needs {needs.memory_mb}."
        return needs.rules.why_not_at_speed(self.speed) if needs.rules and self.speed else ""


class Pool(ABC):
    """Safe to use from many threads."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @abstractmethod
    def run(
        self, order: Order, on_event: Callable[[Any], None] | None = None, stop: threading.Event | None = None
    ) -> Any:
        """Waits for room, and gives the result. Raises Stopped, or a TiltyardError. It never tries twice."""

    @abstractmethod
    def nodes(self) -> Sequence[Node]: ...

    @abstractmethod
    def capacity(self, order: Order) -> int:
        """How many such orders to keep under way. It changes as nodes come and go."""

    @abstractmethod
    def close(self) -> None: ...

    @property
    def sandbox_name(self) -> str | None:
        """None if the nodes differ."""
        names = {node.sandbox for node in self.nodes()}
        return names.pop() if len(names) == 1 else None

    def play(
        self,
        spec: GameSpec,
        *,
        on_event: Callable[[Event], None] | None = None,
        stop: threading.Event | None = None,
        background: bool = False,
        on_outage: Callable[[Outage], None] | None = None,
    ) -> GameRecord:
        """Our own faults come back as a cancelled game, and are never raised."""

        def play(settled: GameSpec, relay: Callable[[Event], None]) -> GameRecord:
            try:
                record: GameRecord = self.run(Play(settled, background), relay if on_event else None, stop)
            except Outage as outage:
                if on_outage:
                    on_outage(outage)
                raise
            return record

        return recorded(spec, play, on_event)

    def prepare(self, seat: Seat, game: str) -> None:
        self.run(Prepare(seat, get_game(game).key))

    def check(
        self,
        seat: Seat,
        game: str,
        on_progress: Callable[[str], None] | None = None,
        stop: threading.Event | None = None,
    ) -> "CheckReport":
        report: CheckReport = self.run(Check(seat, get_game(game).key), on_progress, stop)
        return report


def speed_warning(nodes: Sequence[Node]) -> str:
    """Empty unless the nodes that play differ by much."""
    speeds = sorted((node.speed, node.name) for node in nodes if node.speed and not node.refusal)
    if not speeds or speeds[-1][0] <= _TOLERATED_SPREAD * speeds[0][0]:
        return ""
    (slow, slowest), (fast, fastest) = speeds[0], speeds[-1]
    return (
        f"The nodes differ in speed, from {slow:g} ({slowest}) to {fast:g} ({fastest}), so a clock buys "
        "more thought on some. The rules min_speed and max_speed keep games to a range."
    )
