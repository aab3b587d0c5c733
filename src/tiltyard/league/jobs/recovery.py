"""Heartbeats, and taking back the jobs of a worker that has stopped or fallen silent."""

import logging
import time
from datetime import datetime

from django.db import transaction
from django.db.models import F, Q, QuerySet

from tiltyard.league import database
from tiltyard.league.jobs.models import Job, Worker, silence_limit
from tiltyard.league.jobs.registry import JOBS
from tiltyard.league.jobs.running import deliver_again

log = logging.getLogger(__name__)


def retire(workers: QuerySet[Worker], now: datetime, *, crashed: bool) -> None:
    """Their jobs run again, and whatever they still send about them is refused."""
    with_jobs = Job.objects.filter(worker__isnull=False).values("worker")
    unfinished = workers.filter(Q(stopped_at=None) | Q(pk__in=with_jobs))
    for worker in list(unfinished):
        if crashed:
            database.end_sessions(worker.session_name)
        with transaction.atomic():
            # Asked again, since it may have spoken meanwhile, or another worker may have done this.
            if unfinished.filter(pk=worker.pk).update(stopped_at=now, crashed=crashed):
                count = _take_back(worker, now, crashed)
                if crashed:
                    log.warning(
                        "worker %s did not stop cleanly; %s of its jobs run again", worker.name, count
                    )


def _take_back(worker: Worker, now: datetime, crashed: bool) -> int:
    jobs = Job.objects.filter(worker=worker)
    for job in jobs.filter(started_at__isnull=False).order_by("pk"):
        if (kind := JOBS.get(job.name)) and kind.on_lost:
            kind.on_lost(*job.arguments)
    # A crash counts against the job, so that one which kills its worker does not do so for ever.
    return deliver_again(jobs, now, failures=F("failures") + int(crashed))


def retire_silent(now: datetime) -> None:
    retire(Worker.objects.filter(heartbeat_at__lt=now - silence_limit()), now, crashed=True)


class Heart:
    def __init__(self, worker: Worker) -> None:
        self.period_s = min(3.0, silence_limit().total_seconds() / 6)
        self._worker = worker
        self._last_beat = self._steady_since = time.monotonic()

    def beat(self, **state: object) -> None:
        """A worker that was taken for dead comes back. The jobs that it had are no longer its own."""
        alive = {"heartbeat_at": database.now(), "stopped_at": None, "crashed": False}
        Worker.objects.filter(pk=self._worker.pk).update(**alive, **state)
        if self._has_skipped():
            self._steady_since = time.monotonic()
        self._last_beat = time.monotonic()

    def retire_silent(self) -> None:
        if self.may_judge():
            retire_silent(database.now())

    def may_judge(self) -> bool:
        """After a silence of its own, which may have been the database's, the others get time to speak."""
        steady_s = time.monotonic() - self._steady_since
        return not self._has_skipped() and steady_s > silence_limit().total_seconds() / 2

    def _has_skipped(self) -> bool:
        return time.monotonic() - self._last_beat > 3 * self.period_s
