"""Running one job or tick. The dispatcher decides when and where; tests call these directly."""

import logging
from collections.abc import Collection
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from tiltyard.faults import Outage, PlatformFault, TiltyardError
from tiltyard.league import database, logs, statements
from tiltyard.league.jobs.context import Cluster, job_scope, stopping, this_worker
from tiltyard.league.jobs.models import Job, Tick
from tiltyard.league.jobs.queues import Queue
from tiltyard.league.jobs.registry import HANDLERS, JOBS, TICKS

log = logging.getLogger(__name__)
_LONGEST_DELAY_S = 900
_CRASHES_ALLOWED = 3
_OUTAGE_PATIENCE = timedelta(hours=3)
_OUTAGE_DELAY = timedelta(seconds=30)


def run_job(job_id: int, delivery: int) -> None:
    """Unless that delivery has been started already, or taken back."""
    this_delivery = Job.objects.filter(pk=job_id, delivery=delivery)
    if this_delivery.filter(started_at=None).update(started_at=timezone.now(), worker=this_worker.id):
        run_started(this_delivery.get())


def run_started(job: Job, cluster: Cluster | None = None) -> None:
    if stopping.is_set():
        deliver_again(Job.objects.filter(pk=job.pk, delivery=job.delivery), timezone.now())
        return
    try:
        if job.failures > JOBS[job.name].retries + _CRASHES_ALLOWED:
            raise PlatformFault("Its worker died each time that it ran.")
        with job_scope(cluster), logs.about(job=job.key):
            HANDLERS[job.name].function(*job.arguments)
    except Exception as error:
        _handle_failure(job, error)
    else:
        _finish(job)


def _finish(job: Job) -> bool:
    return bool(statements.delete(Job, id=job.pk, delivery=job.delivery))


def deliver_again(jobs: QuerySet[Job], due_at: datetime, **changes: object) -> int:
    count = jobs.update(
        delivery=F("delivery") + 1, delivered_at=None, started_at=None, worker=None, due_at=due_at, **changes
    )
    database.announce("tiltyard_jobs")
    return count


def _handle_failure(job: Job, error: Exception) -> None:
    this_delivery = Job.objects.filter(pk=job.pk, delivery=job.delivery)
    if stopping.is_set():
        deliver_again(this_delivery, timezone.now())
        return
    log.warning("job %s failed: %s", job, error, exc_info=not isinstance(error, TiltyardError))
    kind, handler = JOBS.get(job.name), HANDLERS.get(job.name)
    if isinstance(error, OperationalError | InterfaceError) and not connection.in_atomic_block:
        # An outage or a deadlock is not the job's doing, so it has as many more tries as a crash allows.
        connection.close()
        if kind and job.failures < kind.retries + _CRASHES_ALLOWED:
            deliver_again(this_delivery, timezone.now() + timedelta(seconds=1), failures=job.failures + 1)
            return
    if (
        handler
        and isinstance(error, (Outage, *handler.waits_out))
        and timezone.now() < job.created_at + _OUTAGE_PATIENCE
    ):
        deliver_again(this_delivery, timezone.now() + _OUTAGE_DELAY, last_error=str(error))
        return
    if kind and job.failures < kind.retries:
        delay = timedelta(seconds=min(kind.first_delay_s * 2**job.failures, _LONGEST_DELAY_S))
        deliver_again(this_delivery, timezone.now() + delay, failures=job.failures + 1, last_error=str(error))
        return
    with transaction.atomic():
        if _finish(job) and handler and handler.give_up:
            handler.give_up(*job.arguments, error)


def run_due_jobs(now: datetime | None = None, queues: Collection[Queue] = tuple(Queue)) -> int:
    """Runs jobs in this thread, and those that they enqueue, until none is due. Returns how many ran."""
    count = 0
    waiting = Job.objects.filter(started_at=None, queue__in=queues).order_by("priority", "pk")
    while job := waiting.filter(due_at__lte=now or timezone.now()).first():
        run_job(job.pk, job.delivery)
        count += 1
    return count


_due_times = statements.compiled(lambda: Tick.objects.values_list("name", "due_at"))


def run_due_ticks(now: datetime) -> None:
    due_times = dict(_due_times())
    for name, tick in TICKS.items():
        if name not in due_times:
            due_times[name] = Tick.objects.get_or_create(name=name, defaults={"due_at": now})[0].due_at
        period = timedelta(seconds=tick.every_s)
        # Far in the future means that the clock was set back.
        if now < due_times[name] <= now + 2 * period:
            continue
        if statements.update(Tick, {"name": name, "due_at": due_times[name]}, due_at=now + period):
            try:
                tick.function(now)
            except Exception:
                log.exception("tick %s failed", name)
