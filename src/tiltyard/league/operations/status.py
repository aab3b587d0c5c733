"""The figures behind the status page and the metrics."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Min, Q, QuerySet, Sum

from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job, Worker, silence_limit
from tiltyard.league.play.models import Attempt, Game
from tiltyard.work.pool import Node, speed_warning

STATES = ("working", "draining", "withdrawn", "refusing", "silent", "lost", "stopped")
RECENT = timedelta(hours=1)
_SHOW_STOPPED = timedelta(days=1)
# Only this many of the newest attempts are searched, so that a scrape costs the same on any site.
_ATTEMPTS_SEARCHED = 20_000


@dataclass(frozen=True)
class WorkerStatus:
    worker: Worker
    state: str
    busy_cores: int

    @property
    def problem(self) -> str:
        return {"withdrawn": self.worker.withdrawn, "refusing": self.worker.refusal}.get(self.state, "")

    @property
    def tone(self) -> str:
        return {"working": "good", "draining": "info", "stopped": ""}.get(self.state, "bad")

    @property
    def is_alive(self) -> bool:
        return self.state not in ("silent", "lost", "stopped")


@dataclass(frozen=True)
class QueueStatus:
    name: str
    waiting: int = 0
    delayed: int = 0
    running: int = 0
    longest_wait_s: float = 0
    workers: int = 0


def workers(now: datetime) -> list[WorkerStatus]:
    """The latest run of each."""
    recent = Worker.objects.filter(Q(stopped_at=None) | Q(stopped_at__gt=now - _SHOW_STOPPED))
    latest = {
        (run.home or run.pk, bool(run.fed_by_id)): run
        for run in recent.annotate(busy=Sum("jobs__cores")).order_by("pk")
    }
    # Only one worker feeds a cluster. The others' rows for it take from no queue.
    shown = [run for run in latest.values() if not run.fed_by_id or (run.queues and not run.stopped_at)]
    found = [WorkerStatus(run, _state(run, now), min(run.busy or 0, run.cores)) for run in shown]
    return sorted(found, key=lambda status: (not status.is_alive, status.worker.name))


def _state(worker: Worker, now: datetime) -> str:
    if worker.stopped_at:
        return "lost" if worker.crashed else "stopped"
    if worker.heartbeat_at < now - silence_limit():
        return "silent"
    if worker.draining:
        return "draining"
    if worker.withdrawn:
        return "withdrawn"
    # One that leaves entrants' code to a cluster needs no sandbox.
    is_asked = {Queue.GAMES, Queue.VALIDATION} & set(worker.queues)
    return "refusing" if worker.refusal and is_asked else "working"


def queues(now: datetime, staff: list[WorkerStatus]) -> list[QueueStatus]:
    due = Q(delivered_at=None, due_at__lte=now)
    rows = Job.objects.values_list("queue").annotate(
        waiting=Count("pk", filter=due),
        delayed=Count("pk", filter=Q(delivered_at=None, due_at__gt=now)),
        running=Count("pk", filter=Q(delivered_at__isnull=False)),
        oldest=Min("due_at", filter=due),
    )
    counts = {row[0]: row[1:] for row in rows}
    found = []
    for queue in Queue:
        waiting, delayed, running, oldest = counts.get(queue, (0, 0, 0, None))
        takers = sum(status.is_alive and status.worker.can_do(queue) for status in staff)
        found.append(
            QueueStatus(queue, waiting, delayed, running, (now - (oldest or now)).total_seconds(), takers)
        )
    return found


def nodes(staff: list[WorkerStatus]) -> list[Node]:
    found = (Node(**node) for status in staff if status.is_alive for node in status.worker.nodes)
    return sorted(found, key=lambda node: node.name)


def speed_warnings(now: datetime, staff: list[WorkerStatus]) -> list[str]:
    players = [it.worker for it in staff if it.is_alive and it.worker.can_do(Queue.GAMES)]
    machines = [
        *nodes(staff),
        *(Node(it.name, it.cores, it.memory_mb, it.sandbox, it.speed) for it in players),
    ]
    bounded = Job.objects.filter(delivered_at=None, due_at__lte=now).exclude(min_speed=0, max_speed=0)
    unmet = [
        f"Games wait for a machine with a speed from {slowest:g} to {fastest or math.inf:g}, "
        "and there is none. Add one, or change the competition's min_speed and max_speed."
        for slowest, fastest in bounded.values_list("min_speed", "max_speed").distinct()
        if not any(worker.has_speed(slowest, fastest) for worker in players)
    ]
    return list(filter(None, [*unmet, speed_warning(machines)]))


def faults() -> QuerySet[Attempt]:
    newest = Attempt.objects.order_by("-pk").values_list("pk", flat=True).first() or 0
    found = Attempt.objects.filter(pk__gt=newest - _ATTEMPTS_SEARCHED).exclude(fault="")
    return found.defer("record").select_related("worker").order_by("-pk")


def recent_games(now: datetime) -> dict[str, int]:
    """Those that are not over, and those that ended lately, by status."""
    ended = Game.objects.filter(kind__in=Game.Kind.values, finished_at__gt=now - RECENT)
    counts = dict.fromkeys(Game.Status.values, 0)
    for games in (Game.objects.unfinished(), ended):
        counts.update(games.values_list("status").annotate(Count("pk")))
    return counts
