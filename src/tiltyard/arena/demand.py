"""What one game asks of the machine."""

from collections.abc import Sequence
from typing import NamedTuple

from tiltyard.players.launch import Launch
from tiltyard.referee.spec import GameSpec


class Demand(NamedTuple):
    cores: int
    # Borrowed as well, while nobody wants them.
    spare: int
    memory_mb: int
    shares_a_core: bool
    # Already leased for a model server. Unless an agent plays too, the game runs on them: it could
    # wait for ever for others, behind work that waits for these.
    server_cores: tuple[int, ...]
    only_waits: bool

    @staticmethod
    def of(spec: GameSpec, launches: Sequence[Launch | None]) -> "Demand":
        """`launches` are White's and Black's."""
        seats = spec.seats.values()
        sandboxed = [(seat, launch) for seat, launch in zip(seats, launches, strict=True) if launch]
        off_turn = {launch.off_turn for seat, launch in sandboxed if seat.rules.ponder}
        cores = 2 if "needs a core" in off_turn else 1
        only_waits = {launch.mostly_waits for _, launch in sandboxed} == {True}
        return Demand(
            cores,
            spare=int(cores == 1 and "likes a core" in off_turn),
            memory_mb=sum(seat.rules.memory_mb for seat, _ in sandboxed),
            shares_a_core=only_waits and not any(seat.rules.clock for seat in seats),
            server_cores=max((launch.server_cores for _, launch in sandboxed), default=()),
            only_waits=only_waits,
        )
