"""What a job can ask of the worker that runs it."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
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
    # Holds its cache. None for the data folder.
    folder: Path | None = None
    faults_in_a_row: list[str] = field(default_factory=list)
    played_well: bool = False

    def note_game(self, fault: str | None) -> None:
        if fault is None:
            self.faults_in_a_row.clear()
            self.played_well = True
        else:
            self.faults_in_a_row.append(fault)


@dataclass
class ThisJob:
    cleanup: ExitStack
    # The bundles that it has loaded, each with the number of times that it had been found damaged by then.
    bundles: dict[str, int] = field(default_factory=dict)


this_worker = ThisWorker()
this_job: ContextVar[ThisJob | None] = ContextVar("this_job", default=None)


@contextmanager
def job_scope() -> Iterator[None]:
    with ExitStack() as cleanup:
        cleanup.callback(this_job.reset, this_job.set(ThisJob(cleanup)))
        yield


def supervisor(*, for_entrants: bool = True) -> "Supervisor":
    """This worker's cores and sandboxes. A web process has none, so it can never run an agent."""
    if this_worker.supervisor is None or (for_entrants and this_worker.refusal):
        raise PlatformFault(this_worker.refusal or "Agents run only on a worker.")
    return this_worker.supervisor
