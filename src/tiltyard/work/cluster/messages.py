"""What a pool, its gateway and a node's service say to each other."""

import io
import pickle
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tiltyard.games import get_game
from tiltyard.intake.store import files_in
from tiltyard.work.orders import Needs, Order
from tiltyard.work.pool import Node


@dataclass(frozen=True)
class Parcel:
    order: Order
    wants_events: bool


@dataclass(frozen=True)
class Submit:
    number: int
    # A pickled Parcel. Only the node's service opens it.
    parcel: bytes
    needs: Needs
    # What a node may ask for: each bundle's folder by its hash, and the pickled game by its key.
    files: dict[str, Path | bytes]

    @staticmethod
    def of(number: int, order: Order, wants_events: bool) -> "Submit":
        files: dict[str, Path | bytes] = {
            each.digest: each.path for agent in order.agents for each in agent.bundles
        }
        if order.game_key:
            game = get_game(order.game_key)
            files[game.key] = pickle.dumps((game.file, game.facts))
        return Submit(number, pickle.dumps(Parcel(order, wants_events)), order.needs(), files)

    def enclosure(self, name: str) -> bytes:
        if isinstance(source := self.files[name], bytes):
            return source
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", strict_timestamps=False) as archive:
            for relative, path in files_in(source).items():
                archive.write(path, relative)
        return packed.getvalue()


@dataclass(frozen=True)
class Cancel:
    number: int


@dataclass(frozen=True)
class Done:
    result: Any = None
    error: BaseException | None = None
    # In place of either: what the node must be sent first, or the node that will not run the order.
    missing: tuple[str, ...] = ()
    declined_by: Node | None = None


@dataclass(frozen=True)
class Nodes:
    nodes: list[Node]


def why_none_fits(address: str, nodes: Sequence[Node], needs: Needs) -> str:
    if not nodes:
        return f"The cluster at {address} has no node with cores. Add one: `tiltyard node --join {address}`."
    reasons = " ".join(f"{node.name}: {node.why_not(needs)}" for node in nodes[:5])
    return f"No node of the cluster at {address} fits. {reasons}"
