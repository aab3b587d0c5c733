"""Each contract is a module here with `describe` and `make_player`, imported on first use."""

import importlib
from typing import Protocol, cast

from tiltyard.players.base import Player, Seat
from tiltyard.players.launch import Host, Launch

_MODULES = {"zip": "zip_agent", "champion": "champion", "house": "house", "uci": "uci", "llm": "llm"}


class Adapter(Protocol):
    def describe(self, seat: Seat, game: str) -> Launch | None:
        """What the supervisor starts in a sandbox for this seat, if anything."""

    def make_player(self, seat: Seat, game: str, host: Host) -> Player:
        """Runs in the referee's process."""


def adapter_for(seat: Seat) -> Adapter:
    return cast(Adapter, importlib.import_module(f"tiltyard.players.{_MODULES[seat.agent.contract]}"))
