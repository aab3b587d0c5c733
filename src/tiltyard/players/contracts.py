"""The part of a contract that plays."""

from typing import Protocol, cast

from tiltyard.players.base import Player, Seat
from tiltyard.players.launch import Host, Launch


class Adapter(Protocol):
    def describe(self, seat: Seat, game: str) -> Launch | None:
        """What the supervisor starts in a sandbox for this seat, if anything."""

    def make_player(self, seat: Seat, game: str, host: Host) -> Player:
        """Runs in the referee's process."""


def adapter_for(seat: Seat) -> Adapter:
    return cast(Adapter, seat.agent.terms.part("player"))
