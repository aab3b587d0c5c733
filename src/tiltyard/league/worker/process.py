"""A worker process: one supervisor and a few loops, from start to shutdown."""

import importlib.metadata
import logging
import os
import signal
import socket
import sys
import threading
import time
import uuid
from collections.abc import Callable, Collection, Sequence
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import NoReturn

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone
from filelock import FileLock, Timeout

from tiltyard.arena.health import play_trial
from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import InputError, PlatformFault
from tiltyard.league import database
from tiltyard.league.entries import bundles, packages
from tiltyard.league.entries.bundles import local_store, require_storage
from tiltyard.league.jobs import recovery
from tiltyard.league.jobs.claims import Claimer
from tiltyard.league.jobs.context import stopping, this_worker
from tiltyard.league.jobs.dispatch import Dispatcher
from tiltyard.league.jobs.models import Worker
from tiltyard.league.jobs.queues import Queue
from tiltyard.league.jobs.running import run_due_ticks
from tiltyard.league.worker.cluster import ClusterFeed, left_by_cluster
from tiltyard.work.fitness import Fitness, require_room
from tiltyard.work.speed import measure_speed

log = logging.getLogger(__name__)

# Together these stay well inside the ten seconds that the site has to exit.
_GAMES_STOP_S = 3.0
_OTHERS_STOP_S = 1.5
_LAST_RESORT_S = 8.0
_KEEP_STOPPED_WORKERS = timedelta(days=7)
_draining = threading.Event()


def open_supervisor(cores: int | None = None) -> Supervisor:
    """Gives this process its cores and sandboxes, and decides whether entrants' code may run in them."""
    site = settings.SITE
    site.container.export()
    supervisor = Supervisor(
        site.sandbox or None, cores=cores, warm_limit=site.limits.warm_sandboxes, on_notice=log.info
    )
    this_worker.supervisor, this_worker.refusal = supervisor, supervisor.refusal(site.accept_gaps)
    if this_worker.refusal and not site.cluster:
        log.error("%s", this_worker.refusal)
    return supervisor


def check_machine(supervisor: Supervisor) -> None:
    """Room for a bundle, the site's storage, and `tiltyard doctor`'s trial game. Raises PlatformFault."""
    require_room(local_store().root)
    require_storage()
    play_trial(supervisor)


def run_worker(
    name: str | None = None,
    queues: Collection[Queue] = tuple(Queue),
    cores: int | None = None,
    why_leave: Callable[[], str] | None = None,
) -> NoReturn:
    """Runs until SIGTERM or SIGINT, or until `stopping` is set.

    A worker with a name is one of many: it must pass its check to start, and SIGTERM lets it finish its work.
    It also drains once `why_leave` gives a reason.
    """
    signal.signal(signal.SIGINT, lambda *_: stopping.set())
    signal.signal(
        signal.SIGTERM, lambda *_: (_draining if name and not _draining.is_set() else stopping).set()
    )
    this_worker.folder = folder = settings.DATA_DIR / "workers" / name if name else settings.DATA_DIR
    lock = _take_folder(folder)
    supervisor = open_supervisor(cores)
    if name:
        if this_worker.refusal:
            raise PlatformFault(
                "This machine cannot enforce every limit, so it would fail the games that it took."
            )
        check_machine(supervisor)
    address = settings.SITE.cluster
    if address and not name:
        queues = [queue for queue in queues if queue not in (Queue.VALIDATION, Queue.ANALYSIS)]
        # Live games stay here, for the warm sandboxes, if the sandbox is sound.
        queues = [queue for queue in queues if queue != Queue.GAMES or not this_worker.refusal]
    worker = _enrol(name or socket.gethostname(), folder, queues, supervisor)
    this_worker.stamp = {"node": name, "node_speed": worker.speed} if name else {}
    fitness = Fitness(
        this_worker,
        partial(check_machine, supervisor),
        _say_of_fitness,
        tolerated=settings.SITE.workers.faults_in_a_row,
        checked=bool(name),
    )

    def open_queues() -> Collection[Queue]:
        if _draining.is_set():
            return ()
        return {Queue.CHORES} & set(queues) if fitness.problem else queues

    def leave_if_told() -> None:
        if why_leave and not _draining.is_set() and (reason := why_leave()):
            log.error("this worker stops: %s", reason)
            _draining.set()

    feed = ClusterFeed(address, worker, _draining.is_set) if address else None
    heart = recovery.Heart(worker, feed.row if feed else None)
    claimer = Claimer(worker, left_by_cluster) if feed and not name else Claimer(worker)
    dispatchers = [Dispatcher(claimer, open_queues), *([feed.dispatcher] if feed else [])]
    _repeat(heart.period_s, lambda: heart.beat(withdrawn=fitness.problem, draining=_draining.is_set()))
    _repeat(heart.period_s, heart.retire_silent)
    _repeat(heart.period_s, leave_if_told)
    for dispatcher in dispatchers:
        _repeat(0, dispatcher.step)
    if feed:
        _repeat(1, feed.look)
    _repeat(0.2, fitness.tend)
    _repeat(0.5, lambda: run_due_ticks(timezone.now()))
    _repeat(30, _tidy)
    if name:
        log.info("worker %s takes %s, on %s cores", name, ", ".join(queues), worker.cores)
    while not (stopping.is_set() or _draining.is_set()):
        time.sleep(0.1)
    _drain(dispatchers)
    _shut_down(worker, dispatchers, [supervisor.close, *([feed.close] if feed else [])], lock)


def _say_of_fitness(news: str) -> None:
    if not stopping.is_set():
        log.warning("this worker %s", news)


def _take_folder(folder: Path) -> FileLock:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "worker.lock")
    try:
        lock.acquire(timeout=_LAST_RESORT_S + 2)
    except Timeout:
        raise InputError(f"A worker already runs in {folder}. Give this one another --name.") from None
    # Release 0.1.0 kept this scratch file, which holds nothing that the site's database lacks.
    for leftover in folder.glob("jobs.sqlite3*"):
        leftover.unlink()
    return lock


def _enrol(name: str, folder: Path, queues: Collection[Queue], supervisor: Supervisor) -> Worker:
    # With the host's name, since machines are often copies of one disk.
    if not (mark := folder / "worker-id").exists():
        mark.write_text(uuid.uuid4().hex)
    home = f"{mark.read_text()[:32]} {socket.gethostname()}"[:200]
    # Only one worker has this folder at a time, so an earlier one is dead, however recent its heartbeat.
    recovery.retire(Worker.objects.filter(home=home), timezone.now(), crashed=True)
    worker = Worker.objects.create(
        name=name,
        home=home,
        queues=list(queues),
        cores=supervisor.core_count,
        memory_mb=supervisor.leases.memory_mb,
        sandbox=supervisor.sandbox_name,
        speed=measure_speed(),
        release=importlib.metadata.version("tiltyard"),
        refusal=this_worker.refusal,
        heartbeat_at=database.now(),
    )
    this_worker.id = worker.pk
    database.name_sessions(worker.session_name, more=4 * worker.cores)
    return worker


def _repeat(every_s: float, function: Callable[[], object]) -> None:
    def loop() -> None:
        while not stopping.is_set():
            try:
                function()
                database.release()
            except Exception as error:
                is_outage = isinstance(error, DatabaseError | InterfaceError)
                log.error("a worker's loop failed, and goes on: %s", error, exc_info=not is_outage)
                connection.close()
                stopping.wait(0.5)
            stopping.wait(every_s)

    threading.Thread(target=loop, daemon=True).start()


def _tidy() -> None:
    Worker.objects.filter(stopped_at__lt=timezone.now() - _KEEP_STOPPED_WORKERS, jobs=None).delete()
    packages.remove_unwanted_now_and_then()
    bundles.tidy_cache()


def _drain(dispatchers: Sequence[Dispatcher]) -> None:
    deadline = time.monotonic() + settings.SITE.workers.drain_s
    if not stopping.is_set():
        left = sum(len(dispatcher.held()) for dispatcher in dispatchers)
        log.info("draining: %s jobs are left. Another SIGTERM stops them now", left)
    # A claim may be under way, so it looks only after a moment.
    # It sleeps, and does not wait on `stopping`, whose lock the signal handler needs.
    while not stopping.is_set() and time.monotonic() < deadline:
        time.sleep(0.3)
        if all(dispatcher.wait_until_idle(0, but_for=[Queue.BACKGROUND]) for dispatcher in dispatchers):
            break
    stopping.set()


def _await_idle(dispatchers: Sequence[Dispatcher], limit_s: float) -> None:
    deadline = time.monotonic() + limit_s
    for dispatcher in dispatchers:
        dispatcher.wait_until_idle(deadline - time.monotonic())


def _shut_down(
    worker: Worker, dispatchers: Sequence[Dispatcher], closers: Sequence[Callable[[], None]], lock: FileLock
) -> NoReturn:
    """Ends with os._exit, because a job in a download or a build would hold up a normal exit."""
    last_resort = threading.Timer(_LAST_RESORT_S, os._exit, [1])
    last_resort.start()
    _await_idle(dispatchers, _GAMES_STOP_S)
    for close in closers:
        close()
    _await_idle(dispatchers, _OTHERS_STOP_S)
    recovery.retire(Worker.objects.with_cluster(worker), timezone.now(), crashed=False)
    lock.release()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)
