"""Heartbeats, and taking back the jobs of a worker that has stopped or fallen silent."""

import logging
import time
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, Q, QuerySet

from tiltyard.league import database
from tiltyard.league.jobs.models import Job, Worker, silence_limit
from tiltyard.league.jobs.registry import HANDLERS
from tiltyard.league.jobs.running import deliver_again

log = logging.getLogger(__name__)


def retire(workers: QuerySet[Worker], now: datetime, *, crashed: bool) -> None:
    """Their jobs run again, and whatever they still send about them is refused."""
    unfinished = _unfinished(workers)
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


def _unfinished(workers: QuerySet[Worker]) -> QuerySet[Worker]:
    with_jobs = Job.objects.filter(worker__isnull=False).values("worker")
    return workers.filter(Q(stopped_at=None) | Q(pk__in=with_jobs))


def _take_back(worker: Worker, now: datetime, crashed: bool) -> int:
    jobs = Job.objects.filter(worker=worker)
    for job in jobs.filter(started_at__isnull=False).order_by("pk"):
        if (handler := HANDLERS.get(job.name)) and handler.on_lost:
            handler.on_lost(*job.arguments)
    # A crash counts against the job, so that one which kills its worker does not do so for ever.
    return deliver_again(jobs, now, failures=F("failures") + int(crashed))


class Heart:
    """Silence is measured on this process's monotonic clock, so a step of the time of day kills nobody."""

    def __init__(self, worker: Worker, cluster: Worker | None = None) -> None:
        self._silence_s = silence_limit().total_seconds()
        self.period_s = min(3.0, self._silence_s / 6)
        self._worker, self._cluster = worker, cluster
        self._last_beat = self._steady_since = time.monotonic()
        self._last_beat_at = worker.heartbeat_at
        # When this worker first saw each other worker's latest heartbeat.
        self._heard: dict[tuple[int, datetime], float] = {}

    def beat(self, withdrawn: str = "", draining: bool = False) -> None:
        """A worker that was taken for dead comes back. The jobs that it had are no longer its own."""
        now = database.now()
        alive = {"heartbeat_at": now, "stopped_at": None, "crashed": False}
        Worker.objects.filter(pk=self._worker.pk).update(**alive, withdrawn=withdrawn, draining=draining)
        if self._cluster:
            Worker.objects.filter(pk=self._cluster.pk).update(**alive, draining=draining)
        if now < self._last_beat_at:
            # The clock was set back, and waiting jobs would wait that much longer.
            step = self._last_beat_at - now + timedelta(seconds=self.period_s)
            Job.objects.filter(delivered_at=None, due_at__gt=now).update(due_at=F("due_at") - step)
        if self._has_skipped():
            self._steady_since = time.monotonic()
        self._last_beat, self._last_beat_at = time.monotonic(), now

    def retire_silent(self) -> None:
        others = _unfinished(Worker.objects.exclude(pk=self._worker.pk))
        beats = list(others.values_list("pk", "heartbeat_at"))
        self._heard = {beat: self._heard.get(beat, time.monotonic()) for beat in beats}
        for (pk, heartbeat_at), heard_s in self._heard.items():
            if time.monotonic() - heard_s > self._silence_s and self.may_judge():
                retire(others.filter(pk=pk, heartbeat_at=heartbeat_at), database.now(), crashed=True)

    def may_judge(self) -> bool:
        """After a silence of its own, which may have been the database's, the others get time to speak."""
        return not self._has_skipped() and time.monotonic() - self._steady_since > self._silence_s / 2

    def _has_skipped(self) -> bool:
        return time.monotonic() - self._last_beat > 3 * self.period_s
