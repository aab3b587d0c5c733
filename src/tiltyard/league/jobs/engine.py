"""The one module that knows DBOS, which runs the jobs that this worker has claimed, in a queue for each kind.

Each worker has queues of its own, because a shared one gives all workers one concurrency and one order.
DBOS holds nothing that the site's database does not, so its file is made afresh at every start.
"""

import contextlib
import sqlite3
from collections.abc import Callable, Collection
from pathlib import Path

from dbos import DBOS

from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.registry import Queue

# `start` wakes the queue, so polling is only a safety net.
_POLL_S = 2.0
_BATCH = 200
_runners: list[Callable[[int, int], None]] = []


@DBOS.workflow(name="run_job", max_recovery_attempts=1)
def _workflow(job_id: int, delivery: int) -> None:
    _runners[0](job_id, delivery)


def launch(folder: Path, queues: Collection[Queue], run: Callable[[int, int], None]) -> None:
    _runners.append(run)
    for old in folder.glob("jobs.sqlite3*"):
        old.unlink()
    path = folder / "jobs.sqlite3"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA journal_mode=WAL")
    DBOS(
        config={
            "name": "tiltyard",
            "system_database_url": f"sqlite:///{path}",
            "application_version": "1",
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    for queue in queues:
        DBOS.register_queue(queue.value, polling_interval_sec=_POLL_S)


def start(job: Job) -> None:
    DBOS.enqueue_workflow(job.queue, _workflow, job.pk, job.delivery)
    DBOS.wake_queue(job.queue)


def forget_finished() -> None:
    while found := DBOS.list_workflows(
        status=["SUCCESS", "ERROR"], limit=_BATCH, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([workflow.workflow_id for workflow in found])
        if len(found) < _BATCH:
            return
