"""A worker process: one supervisor, DBOS, and a few loops, from start to shutdown."""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Collection
from datetime import datetime, timedelta
from typing import NoReturn

from django.conf import settings
from django.db import connection
from django.utils import timezone
from filelock import FileLock, Timeout

from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import InputError
from tiltyard.league.jobs import engine, recovery
from tiltyard.league.jobs.context import stopping, this_worker
from tiltyard.league.jobs.models import Worker
from tiltyard.league.jobs.registry import Queue
from tiltyard.league.jobs.running import run_due_ticks

log = logging.getLogger(__name__)

# Together these stay well inside the ten seconds that the site has to exit.
_GAMES_STOP_S = 3.0
_OTHERS_STOP_S = 1.5
_LAST_RESORT_S = 8.0
_KEEP_STOPPED_WORKERS = timedelta(days=7)


def open_supervisor() -> Supervisor:
    """Gives this process its cores and sandboxes, and decides whether entrants' code may run in them."""
    site = settings.SITE
    supervisor = Supervisor(site.sandbox or None, warm_limit=site.limits.warm_sandboxes, on_notice=log.info)
    accepted = {name.strip().casefold() for name in site.accept_gaps}
    gaps = [gap for gap in supervisor.gaps if gap.limit.casefold() not in accepted]
    this_worker.supervisor, this_worker.refusal = supervisor, ""
    if gaps:
        causes = " ".join(f"{gap.cause} {gap.fix}" for gap in gaps)
        names = ", ".join(f'"{gap.limit}"' for gap in gaps)
        this_worker.refusal = (
            f"Entrants' code does not run here, because the sandbox cannot enforce every limit. {causes} "
            f"To accept the risk instead, set accept_gaps = [{names}]."
        )
        log.error("%s", this_worker.refusal)
    return supervisor


def run_worker(name: str | None = None, queues: Collection[Queue] = tuple(Queue)) -> NoReturn:
    """Runs until SIGTERM or SIGINT, or until `stopping` is set."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    name = name or socket.gethostname()
    lock = _take_name(name)
    supervisor = open_supervisor()
    # Only one worker has this name at a time, so an earlier one is dead, however recent its heartbeat.
    recovery.retire(Worker.objects.filter(name=name), timezone.now(), crashed=True)
    cores = supervisor.core_count
    worker = Worker.objects.create(name=name, queues=list(queues), cores=cores, refusal=this_worker.refusal)
    this_worker.id = worker.pk
    engine.launch(worker.pk, _slots(cores), queues)

    _repeat(0.1, engine.deliver_due)
    _repeat(0.5, run_due_ticks)
    _repeat(3, lambda now: recovery.beat(worker.pk, now))
    _repeat(10, lambda now: _tidy(worker.pk, now))
    while not stopping.wait(0.5):
        pass
    _shut_down(worker, supervisor, lock)


def _slots(cores: int) -> dict[Queue, int]:
    """No more than can start at once, so that the rest wait in the queue, in order of priority."""
    return {
        Queue.GAMES: cores,
        Queue.VALIDATION: cores,
        Queue.ANALYSIS: cores,
        Queue.SERVING: 1,
        Queue.CHORES: 6,
        Queue.BACKGROUND: 4,
    }


def _take_name(name: str) -> FileLock:
    lock = FileLock(settings.DATA_DIR / f"worker-{name}.lock")
    try:
        lock.acquire(timeout=_LAST_RESORT_S + 2)
    except Timeout:
        raise InputError(f"A worker named {name} already runs on {settings.DATA_DIR}.") from None
    return lock


def _repeat(every_s: float, function: Callable[[datetime], object]) -> None:
    def loop() -> None:
        while not stopping.is_set():
            try:
                function(timezone.now())
            except Exception:
                log.exception("a worker's loop failed, and goes on")
                connection.close()
                stopping.wait(1)
            stopping.wait(every_s)

    threading.Thread(target=loop, daemon=True).start()


def _tidy(worker_id: int, now: datetime) -> None:
    # After a pause of its own, a worker must not take itself for dead.
    recovery.beat(worker_id, now)
    recovery.retire_silent(now)
    engine.redeliver_lost(worker_id, now)
    stopped = Worker.objects.filter(stopped_at__gt=now - timedelta(minutes=1))
    engine.forget_finished(list(stopped.values_list("pk", flat=True)))
    Worker.objects.filter(stopped_at__lt=now - _KEEP_STOPPED_WORKERS).delete()


def _shut_down(worker: Worker, supervisor: Supervisor, lock: FileLock) -> NoReturn:
    """Ends with os._exit, because a job in a download or a build would hold up a normal exit."""
    last_resort = threading.Timer(_LAST_RESORT_S, os._exit, [1])
    last_resort.start()
    engine.wait_until_idle(_GAMES_STOP_S)
    supervisor.close()
    engine.wait_until_idle(_OTHERS_STOP_S)
    recovery.retire(Worker.objects.filter(pk=worker.pk), timezone.now(), crashed=False)
    lock.release()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
