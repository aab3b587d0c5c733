"""Taking back the jobs of a worker that has stopped or fallen silent."""

import logging
from datetime import datetime

from django.db import transaction
from django.db.models import F, QuerySet

from tiltyard.league.jobs.models import SILENCE_LIMIT, Job, Worker
from tiltyard.league.jobs.running import deliver_again

log = logging.getLogger(__name__)


@transaction.atomic
def retire(workers: QuerySet[Worker], now: datetime, *, crashed: bool) -> None:
    """Their jobs run again. A game's job then finds that its attempt was begun, and replays or cancels it."""
    for worker in workers.select_for_update().filter(stopped_at=None):
        worker.stopped_at = now
        worker.save(update_fields=["stopped_at"])
        # A crash counts against the job, so that one which kills its worker does not do so for ever.
        count = deliver_again(Job.objects.filter(worker=worker), now, failures=F("failures") + int(crashed))
        if crashed:
            log.warning("worker %s did not stop cleanly; %s of its jobs run again", worker.name, count)


def retire_silent(now: datetime) -> None:
    silent = Worker.objects.filter(stopped_at=None, heartbeat_at__lt=now - SILENCE_LIMIT)
    if silent.exists():
        retire(silent, now, crashed=True)


def beat(worker_id: int, now: datetime) -> None:
    """A worker that was taken for dead comes back. The jobs that it had are no longer its own."""
    Worker.objects.filter(pk=worker_id).update(heartbeat_at=now, stopped_at=None)
