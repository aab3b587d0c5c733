"""Declaring jobs and ticks, and asking for a job."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from tiltyard.league import database, statements
from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.queues import CORE_QUEUES, Priority, Queue, Service


@dataclass(frozen=True)
class Handler:
    function: Callable[..., None]
    give_up: Callable[..., None] | None
    on_lost: Callable[..., None] | None
    waits_out: tuple[type[Exception], ...]


@dataclass(frozen=True)
class JobType:
    name: str
    queue: Queue
    retries: int
    first_delay_s: float
    calls: Service | None

    def handler(
        self,
        *,
        give_up: Callable[..., None] | None = None,
        on_lost: Callable[..., None] | None = None,
        waits_out: tuple[type[Exception], ...] = (),
    ) -> Callable[[Callable[..., None]], Callable[..., None]]:
        """Marks the job's body.

        After the last retry, `give_up` is called with the job's ids and the exception.
        `on_lost` is called with them when the job is taken back from a worker that stopped while running it.
        The errors that it `waits_out` are outages, which use up no retry in its first hours.
        """

        def register(function: Callable[..., None]) -> Callable[..., None]:
            HANDLERS[self.name] = Handler(function, give_up, on_lost, waits_out)
            return function

        return register

    def enqueue(
        self,
        *ids: int | str,
        delay_s: float = 0,
        priority: int = Priority.NORMAL,
        queue: Queue | None = None,
        owner: str = "",
        cores: int = 1,
        memory_mb: int = 0,
        speeds: tuple[float | None, float | None] = (None, None),
    ) -> None:
        """Joins the caller's transaction, so the job exists exactly if that commits.

        Does nothing if the same job is already waiting and due no later.
        `owner` says whose work it is, so that a queue can be shared fairly.
        `cores` and `memory_mb` count only in the queues that need cores. With 0, it shares by the move.
        `speeds` are those of the slowest and the fastest machine that may take it.
        """
        due_at = timezone.now() + timedelta(seconds=delay_s)
        key = f"{self.name}({', '.join(map(str, ids))})"
        # An update, for its lock: the twin must not start before the caller's changes can be seen.
        if not Job.objects.filter(key=key, started_at=None, due_at__lte=due_at).update(key=key):
            needs_cores = (queue or self.queue) in CORE_QUEUES
            job = Job(
                name=self.name,
                arguments=list(ids),
                key=key,
                queue=queue or self.queue,
                priority=priority,
                owner=owner,
                cores=cores * needs_cores,
                memory_mb=memory_mb * needs_cores,
                min_speed=speeds[0] or 0,
                max_speed=speeds[1] or 0,
                due_at=due_at,
            )
            statements.insert([job])
            database.announce("tiltyard_jobs")


@dataclass(frozen=True)
class TickType:
    name: str
    function: Callable[[datetime], None]
    every_s: float


JOBS: dict[str, JobType] = {}
HANDLERS: dict[str, Handler] = {}
TICKS: dict[str, TickType] = {}


def declare(
    name: str, queue: Queue, *, retries: int = 3, first_delay_s: float = 5, calls: Service | None = None
) -> JobType:
    """Waiting jobs are stored by `name`, so it never changes.

    A job that raises runs again, each time after twice the delay.
    Jobs that call one service share a few slots, so that its silence holds up no other work.
    """
    JOBS[name] = JobType(name, queue, retries, first_delay_s, calls)
    return JOBS[name]


def tick(*, every_s: float) -> Callable[[Callable[[datetime], None]], Callable[[datetime], None]]:
    """Called with the time, by one worker of all. Ticks share a thread: anything slow belongs in a job."""

    def register(function: Callable[[datetime], None]) -> Callable[[datetime], None]:
        name = _name_of(function)
        TICKS[name] = TickType(name, function, every_s)
        return function

    return register


def _name_of(function: Callable[..., None]) -> str:
    """The app and the function. When a tick is next due is stored by it."""
    app = function.__module__.removeprefix("tiltyard.league.").partition(".")[0]
    return f"{app}.{function.__name__}"
