"""Work that runs on a worker. An app defines its own in its `jobs.py`, which is imported at start-up:

    @job(Queue.CHORES, retries=5)
    def fetch_repo(repo_id: int) -> None: ...

    fetch_repo.enqueue(repo.pk)

    @tick(every_s=60)
    def remove_idle_guests(now: datetime) -> None: ...

A job may run twice, so it must be idempotent, and it carries only ids.
"""

from tiltyard.league.jobs.context import stopping, supervisor
from tiltyard.league.jobs.registry import Priority, Queue, Service, job, tick

__all__ = ["Priority", "Queue", "Service", "job", "stopping", "supervisor", "tick"]
