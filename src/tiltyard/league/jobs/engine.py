"""The one module that knows DBOS. It carries each due Job row to a worker with room for it.

DBOS holds nothing that the site's database does not, so its own can be lost without harm.
"""

import contextlib
import sqlite3
import threading
from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID
from django.conf import settings
from django.db import connection

from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.registry import Queue
from tiltyard.league.jobs.running import deliver_again, run_job

# A job's ids are all that DBOS keeps of it, so any release can run what another enqueued.
_APPLICATION_VERSION = "1"
# A local delivery wakes the queue. Polling is only for what another worker delivered.
_POLL_S = 0.5
_BATCH = 200
_LOST_AFTER = timedelta(seconds=15)

_running: set[int] = set()
_changed = threading.Condition()


@DBOS.workflow(name="run_job", max_recovery_attempts=1)
def _workflow(job_id: int, delivery: int, queue: str) -> None:
    with _changed:
        _running.add(job_id)
    try:
        run_job(job_id, delivery)
    finally:
        connection.close()
        with _changed:
            _running.discard(job_id)
            _changed.notify_all()
        # A moment later, because DBOS counts this workflow against the queue until it has returned.
        threading.Timer(0.05, _wake, [queue]).start()


def _wake(queue: str) -> None:
    with contextlib.suppress(Exception):
        DBOS.wake_queue(queue)


def launch(worker_id: int, slots: Mapping[Queue, int], listen_to: Collection[Queue]) -> None:
    url = settings.JOBS_DATABASE_URL
    if url.startswith("sqlite:///"):
        with contextlib.closing(sqlite3.connect(url.removeprefix("sqlite:///"), timeout=60)) as database:
            database.execute("PRAGMA journal_mode=WAL")
    DBOS(
        config={
            "name": "tiltyard",
            "system_database_url": url,
            "application_version": _APPLICATION_VERSION,
            # New for each run: jobs that were cut short come back through `recovery`, and not through DBOS.
            "executor_id": _executor(worker_id),
            "log_level": "WARNING",
        }
    )
    DBOS.listen_queues([queue.value for queue in listen_to])
    DBOS.launch()
    for queue in Queue:
        DBOS.register_queue(queue.value, worker_concurrency=slots[queue], polling_interval_sec=_POLL_S)


def deliver_due(now: datetime) -> int:
    """Any number of workers may do this at once: DBOS takes each workflow id only once."""
    due = list(Job.objects.filter(delivered_at=None, due_at__lte=now).order_by("priority", "pk")[:_BATCH])
    for job in due:
        with SetWorkflowID(_workflow_id(job)), SetEnqueueOptions(priority=job.priority):
            DBOS.enqueue_workflow(job.queue, _workflow, job.pk, job.delivery, job.queue)
        Job.objects.filter(pk=job.pk, delivery=job.delivery).update(delivered_at=now)
    for queue in {job.queue for job in due}:
        _wake(queue)
    return len(due)


def redeliver_lost(worker_id: int, now: datetime) -> None:
    """Finds jobs that DBOS no longer has in a queue, and that nobody is running."""
    waiting = list(Job.objects.filter(started_at=None, delivered_at__lt=now - _LOST_AFTER))
    queued = set(_workflow_ids(status="ENQUEUED")) if waiting else set()
    lost = [job.pk for job in waiting if _workflow_id(job) not in queued]
    deliver_again(Job.objects.filter(pk__in=lost[:_BATCH], started_at=None), now)
    # These ended while the database was away.
    mine = Job.objects.filter(worker=worker_id, started_at__lt=now - _LOST_AFTER)
    with _changed:
        running = list(_running)
    deliver_again(mine.exclude(pk__in=running), now)


def forget_finished(dead_worker_ids: Collection[int]) -> None:
    finished = _workflow_ids(status=["SUCCESS", "ERROR"], limit=5000)
    if dead_worker_ids:
        finished += _workflow_ids(status="PENDING", executor_id=list(map(_executor, dead_worker_ids)))
    for start in range(0, len(finished), _BATCH):
        DBOS.delete_workflows(finished[start : start + _BATCH])


def wait_until_idle(timeout_s: float) -> bool:
    with _changed:
        return _changed.wait_for(lambda: not _running, timeout_s)


def _workflow_ids(
    status: str | list[str], limit: int | None = None, executor_id: list[str] | None = None
) -> list[str]:
    found = DBOS.list_workflows(
        status=status, limit=limit, executor_id=executor_id, load_input=False, load_output=False
    )
    return [workflow.workflow_id for workflow in found]


def _workflow_id(job: Job) -> str:
    """With the time, because a restored backup gives out the same row ids again."""
    return f"job-{job.pk}-{job.delivery}-{job.created_at.timestamp():.6f}"


def _executor(worker_id: int) -> str:
    return f"worker-{worker_id}"
