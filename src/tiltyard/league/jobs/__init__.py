"""Work that runs on a worker. An app declares its jobs in `jobs.py`, which anyone may import to ask for one:

    fetch_repo = declare("hub.fetch_repo", Queue.CHORES, retries=5)

    jobs.fetch_repo.enqueue(repo.pk)

Their bodies, and its ticks, are in its `handlers.py`, which only start-up imports:

    @jobs.fetch_repo.handler()
    def fetch_repo(repo_id: int) -> None: ...

    @tick(every_s=60)
    def remove_idle_guests(now: datetime) -> None: ...

A job may run twice, so it must be idempotent, and it carries only ids.
"""

from tiltyard.league.jobs.context import pool, stopping, supervisor
from tiltyard.league.jobs.queues import Priority, Queue, Service

__all__ = ["Priority", "Queue", "Service", "pool", "stopping", "supervisor"]
