"""What a job can ask of the worker that runs it."""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tiltyard.faults import PlatformFault

if TYPE_CHECKING:
    from tiltyard.arena.supervisor import Supervisor

# Set when the worker is shutting down. A long job gives up, by raising PlatformFault, and runs again later.
stopping = threading.Event()


@dataclass
class ThisWorker:
    id: int | None = None
    supervisor: "Supervisor | None" = None
    # Why entrants' code may not run here. Empty if it may.
    refusal: str = ""


this_worker = ThisWorker()


def supervisor(*, for_entrants: bool = True) -> "Supervisor":
    """This worker's cores and sandboxes. A web process has none, so it can never run an agent."""
    if this_worker.supervisor is None or (for_entrants and this_worker.refusal):
        raise PlatformFault(this_worker.refusal or "Agents run only on a worker.")
    return this_worker.supervisor
