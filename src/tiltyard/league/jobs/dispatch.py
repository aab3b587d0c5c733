"""Keeps one worker full: claims a job whenever there is room, and runs it on a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable, Collection

from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from tiltyard.league import database
from tiltyard.league.jobs.claims import Claimer
from tiltyard.league.jobs.context import Cluster, stopping
from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.queues import Queue
from tiltyard.league.jobs.running import deliver_again, run_started

log = logging.getLogger(__name__)

# With PostgreSQL's notifications, polling is only for jobs that were delayed.
_POLL_S, _POLL_WHILE_LISTENING_S = 0.1, 0.5
_RECONCILE_EVERY_S = 3


class Dispatcher:
    def __init__(
        self, claimer: Claimer, open_queues: Callable[[], Collection[Queue]], cluster: Cluster | None = None
    ) -> None:
        self._claimer, self._cluster = claimer, cluster
        self._open_queues = open_queues
        self._held: dict[tuple[int, int], Job] = {}
        self._changed = threading.Condition()
        self._news = threading.Event()
        self._listener = database.Listener("tiltyard_jobs", self._news.set)
        self._reconciled_at = time.monotonic()

    def step(self) -> None:
        """Waits for news, and then fills what room there is. Only one thread may call it."""
        self._news.wait(_POLL_WHILE_LISTENING_S if self._listener.is_listening else _POLL_S)
        self._news.clear()
        if time.monotonic() - self._reconciled_at > _RECONCILE_EVERY_S:
            self._give_back_lost()
        while not stopping.is_set() and (
            job := self._claimer.claim(self._open_queues(), self.held(), timezone.now())
        ):
            self._start(job)
            if not self._claimer.may_have_more(self.held(), timezone.now()):
                break

    def held(self) -> list[Job]:
        with self._changed:
            return list(self._held.values())

    def wait_until_idle(self, timeout_s: float, but_for: Collection[Queue] = ()) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: all(job.queue in but_for for job in self.held()), timeout_s)

    def _start(self, job: Job) -> None:
        with self._changed:
            # Held only once it has a thread, which cannot let go of it before this lock is free.
            threading.Thread(target=self._run, args=[job], name=f"job-{job.pk}", daemon=True).start()
            self._held[job.pk, job.delivery] = job

    def _run(self, job: Job) -> None:
        try:
            run_started(job, self._cluster)
        except (DatabaseError, InterfaceError) as error:
            log.warning("job %s waits for the database: %s", job, error)
        finally:
            with self._changed:
                del self._held[job.pk, job.delivery]
                self._changed.notify_all()
            self._news.set()
            connection.close()

    def _give_back_lost(self) -> None:
        """Jobs that ended while the database was away, or for which no thread could be started."""
        with self._changed:
            held = set(self._held)
        mine = Job.objects.filter(worker=self._claimer.worker)
        for pk, delivery in set(mine.values_list("pk", "delivery")) - held:
            deliver_again(mine.filter(pk=pk, delivery=delivery), timezone.now())
        self._reconciled_at = time.monotonic()
