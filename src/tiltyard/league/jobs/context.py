"""What a job can ask of the worker that runs it."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from tiltyard.faults import PlatformFault
from tiltyard.work.fitness import Streak
from tiltyard.work.pool import Pool

if TYPE_CHECKING:
    from tiltyard.arena.supervisor import Supervisor

# Set when the worker is shutting down. A long job gives up, by raising PlatformFault, and runs again later.
stopping = threading.Event()


@dataclass
class ThisWorker(Streak):
    id: int | None = None
    # What records say of the machine. A site's only worker has nothing to tell apart.
    stamp: dict[str, object] = field(default_factory=dict)
    supervisor: "Supervisor | None" = None
    # Why entrants' code may not run here. Empty if it may.
    refusal: str = ""
    # Holds its cache. None for the data folder.
    folder: Path | None = None


@dataclass(frozen=True)
class Cluster:
    worker_id: int
    pool: Pool


@dataclass
class ThisJob:
    cleanup: ExitStack
    # Where its orders go, if not to this worker's own cores.
    cluster: Cluster | None = None
    # The bundles that it has loaded, each with the number of times that it had been found damaged by then.
    bundles: dict[str, int] = field(default_factory=dict)


this_worker = ThisWorker()
this_job: ContextVar[ThisJob | None] = ContextVar("this_job", default=None)


@contextmanager
def job_scope(cluster: Cluster | None = None) -> Iterator[None]:
    with ExitStack() as cleanup:
        cleanup.callback(this_job.reset, this_job.set(ThisJob(cleanup, cluster)))
        yield


def supervisor(*, for_entrants: bool = True) -> "Supervisor":
    """This worker's cores and sandboxes. A web process has none, so it can never run an agent."""
    if this_worker.supervisor is None or (for_entrants and this_worker.refusal):
        raise PlatformFault(this_worker.refusal or "Agents run only on a worker.")
    return this_worker.supervisor


def cluster() -> Cluster | None:
    """The one that took this job."""
    job = this_job.get()
    return job.cluster if job else None


def pool(*, for_entrants: bool = True) -> Pool:
    """Where this job's orders run."""
    if taker := cluster():
        return taker.pool
    # Slow to import, and a web process never needs it.
    from tiltyard.work.local import LocalPool

    local = LocalPool(supervisor(for_entrants=for_entrants))
    if job := this_job.get():
        job.cleanup.callback(local.close_searchers)
    return local
