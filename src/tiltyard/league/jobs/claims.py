"""Which waiting job a worker takes next.

The lowest priority goes first, and within it the owner who has least running, in turn. An owner who already
has half of the site's cores, or a backlog, takes turns with bulk work, so no account can fill the queue.

Checks, and games that are paced or that someone waits for, are counted as no core. They start at once and
share the cores by the move, so only memory and their number limit them.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Min, Q, QuerySet

from tiltyard.league import statements
from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.jobs.queues import CORE_QUEUES, ENTRANT_QUEUES, Priority, Queue, Service
from tiltyard.league.jobs.registry import JOBS

# How many jobs a worker runs at once, from the queues that cores alone do not limit.
_SLOTS = {Queue.SERVING: 1, Queue.CHORES: 6, Queue.BACKGROUND: 4}
_SHARERS_PER_CORE = 8
# Their jobs keep a core until they end, while games give way between moves.
_KEEPING = (Queue.ANALYSIS, Queue.SERVING)
# Together fewer than the chores' slots, so that pairing always finds one.
_SERVICE_SLOTS = {Service.MAIL: 2, Service.HUB: 3}
# A larger worker that is only restarting should still get the games that need it.
_LARGER_WORKER_PATIENCE = timedelta(minutes=5)
# Long enough for an upgrade or a repair, since a worker that refuses could only cancel the work.
_WILLING_WORKER_PATIENCE = timedelta(days=1)
_OWNERS_REMEMBERED = 10_000
_NEVER = datetime.min.replace(tzinfo=UTC)


class Line(NamedTuple):
    """Waiting jobs that differ only in their age."""

    queue: str
    priority: int
    owner: str
    cores: int
    memory_mb: int
    min_speed: float
    max_speed: float
    since: datetime


_ALIKE = Line._fields[:-1]


def _waiting(now: datetime, wants: Callable[[datetime], Q], busy: tuple[str, ...]) -> QuerySet[Job]:
    return Job.objects.filter(wants(now), delivered_at=None, due_at__lte=now).exclude(name__in=busy)


@statements.compiled
def _lines_in(now: datetime, *, queues: tuple[Queue, ...], **which: Any) -> QuerySet[Job, Any]:
    return _waiting(now, **which).filter(queue__in=queues).values_list(*_ALIKE).annotate(Min("created_at"))


@statements.compiled
def _lock_first(now: datetime, *line: object, **which: Any) -> QuerySet[Job]:
    alike = _waiting(now, **which).filter(**dict(zip(_ALIKE, line, strict=True)))
    return alike.select_for_update(skip_locked=True).order_by("pk")[:1]


@dataclass
class Claimer:
    worker: Worker
    # Narrows the jobs that it takes, given an expression for the time. It is asked once, so it cannot change.
    wants: Callable[[datetime], Q] = lambda now: Q()
    # When this worker last gave a core to each owner, most recent last.
    served: dict[str, datetime] = field(default_factory=dict)
    _lines: list[Line] = field(default_factory=list)

    def claim(self, queues: Collection[Queue], held: Sequence[Job], now: datetime) -> Job | None:
        """Takes a job that can start at once beside those held."""
        counts = Counter(job.queue for job in held)
        open_queues = tuple(
            queue
            for queue in self._not_left_to_others(queues, now)
            if queue == Queue.GAMES or counts[queue] < _SLOTS.get(queue, self.worker.cores)
        )
        which = {"wants": self.wants, "busy": _callers_of_busy_services(held)}
        lines = [Line(*row) for row in _lines_in(now, queues=open_queues, **which)] if open_queues else []
        lines = [line for line in lines if self.worker.has_speed(line.min_speed, line.max_speed)]
        self._lines = lines
        for line in self._startable(lines, held, now):
            with transaction.atomic():
                job = next(iter(_lock_first(now, *line[:-1], **which)), None)
                if job is None:
                    continue
                job.worker, job.delivered_at, job.started_at = self.worker, now, now
                statements.save(job, ["worker_id", "delivered_at", "started_at"])
            if job.queue in CORE_QUEUES:
                self._remember(job.owner, now)
            return job
        return None

    def may_have_more(self, held: Sequence[Job], now: datetime) -> bool:
        """By what was waiting at the last claim, which saves asking a full worker's database."""
        return any(self._startable(self._lines, held, now))

    def _not_left_to_others(self, queues: Collection[Queue], now: datetime) -> Collection[Queue]:
        """With nobody to leave it to, it does take entrants' work, so that its owner hears at once."""
        if not self.worker.refusal:
            return queues
        willing = Worker.objects.filter(refusal="", heartbeat_at__gt=now - _WILLING_WORKER_PATIENCE)
        if self.worker.home:
            willing = willing.exclude(home=self.worker.home)
        covered = {queue for theirs in willing.values_list("queues", flat=True) for queue in theirs}
        return [queue for queue in queues if queue not in ENTRANT_QUEUES or queue not in covered]

    def _startable(self, lines: list[Line], held: Sequence[Job], now: datetime) -> Iterator[Line]:
        light = [line for line in lines if line.queue not in CORE_QUEUES]
        yield from sorted(light, key=lambda it: (it.priority, it.since))
        free_cores = self.worker.cores - sum(job.cores for job in held)
        free_mb = self.worker.memory_mb - sum(job.memory_mb for job in held)
        is_idle = not any(job.queue in CORE_QUEUES for job in held)
        if self.worker.fed_by_id and free_cores >= 0 and free_mb >= 0:
            # One order more than fits waits in Ray, where a free core finds it and an autoscaler sees it.
            free_cores, free_mb = self.worker.cores, self.worker.memory_mb
        may_share, may_take_cores = self._has_room_to_share(held), free_cores > 0
        wanted = [
            line for line in lines if (may_take_cores if line.cores else may_share) and line not in light
        ]
        for line in self._in_turn(wanted, now):
            if line.cores and not (may_take_cores and self._leaves_sharers_a_core(line, held)):
                continue
            fits_memory = line.memory_mb <= free_mb or not line.memory_mb
            if fits_memory and (not line.cores or line.cores <= free_cores):
                yield line
            elif self._is_too_large(line) and self._another_fits(line, now):
                continue
            elif is_idle or (fits_memory and free_cores == self.worker.cores):
                yield line
            elif fits_memory:
                # Smaller work may not pass it, or it would never find two cores free together.
                may_take_cores = False
            else:
                return

    def _has_room_to_share(self, held: Sequence[Job]) -> bool:
        return len(_sharers(held)) < _SHARERS_PER_CORE * self.worker.cores

    def _leaves_sharers_a_core(self, line: Line, held: Sequence[Job]) -> bool:
        kept = sum(job.cores for job in held if job.queue in _KEEPING)
        return not (
            line.queue in _KEEPING and kept and _sharers(held) and kept + line.cores >= self.worker.cores
        )

    def _in_turn(self, lines: list[Line], now: datetime) -> list[Line]:
        if len(lines) < 2:
            return lines
        running: Counter[str] = Counter()
        busy = Job.objects.filter(worker__isnull=False, queue__in=CORE_QUEUES)
        for owner, cores in busy.values_list("owner", "cores"):
            running[owner] += max(1, cores)
        share = max(1, Worker.objects.total_cores(now) // 2)
        latest = next(reversed(self.served), None)

        def rank(line: Line) -> tuple[int, int, datetime, datetime]:
            served_at = self.served.get(line.owner, _NEVER)
            has_backlog = line.owner == latest and line.since <= served_at
            yields = line.owner and (running[line.owner] >= share or has_backlog)
            priority = max(line.priority, Priority.BULK) if yields else line.priority
            return priority, running[line.owner], served_at, line.since

        return sorted(lines, key=rank)

    def _is_too_large(self, line: Line) -> bool:
        return line.cores > self.worker.cores or line.memory_mb > self.worker.memory_mb

    def _another_fits(self, line: Line, now: datetime) -> bool:
        larger = Worker.objects.filter(
            cores__gte=line.cores,
            memory_mb__gte=line.memory_mb,
            heartbeat_at__gt=now - _LARGER_WORKER_PATIENCE,
        )
        return any(it.can_do(line.queue) and it.has_speed(line.min_speed, line.max_speed) for it in larger)

    def _remember(self, owner: str, now: datetime) -> None:
        self.served.pop(owner, None)
        self.served[owner] = now
        if len(self.served) > _OWNERS_REMEMBERED:
            del self.served[next(iter(self.served))]


def _sharers(held: Sequence[Job]) -> list[Job]:
    return [job for job in held if job.queue in CORE_QUEUES and not job.cores]


def _callers_of_busy_services(held: Sequence[Job]) -> tuple[str, ...]:
    calls = Counter(JOBS[job.name].calls for job in held if job.name in JOBS)
    busy = {service for service, slots in _SERVICE_SLOTS.items() if calls[service] >= slots}
    return tuple(name for name, kind in JOBS.items() if kind.calls in busy)
