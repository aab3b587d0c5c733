"""Prometheus metrics. All but the streams and the disk are the same from any web process."""

from collections import Counter
from collections.abc import Iterator, Mapping
from datetime import datetime

from prometheus_client import CollectorRegistry, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from tiltyard.league import disk
from tiltyard.league.operations import status
from tiltyard.league.play.poller import open_streams


def exposition(now: datetime) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Site(now))
    return generate_latest(registry)


class _Site(Collector):
    def __init__(self, now: datetime) -> None:
        self._now = now

    def collect(self) -> Iterator[Metric]:
        now = self._now
        workers = status.workers(now)
        states = Counter(worker.state for worker in workers)
        yield _labelled("workers", "Workers.", "state", {state: states[state] for state in status.STATES})
        alive = [worker for worker in workers if worker.is_alive]
        yield _single("cores", "Cores of live workers.", sum(worker.worker.cores for worker in alive))
        yield _single("cores_busy", "Cores that jobs hold.", sum(worker.busy_cores for worker in alive))
        queues = status.queues(now, workers)
        for name, field, meaning in (
            ("jobs_waiting", "waiting", "Jobs that are due and that no worker has taken."),
            ("jobs_delayed", "delayed", "Jobs that are not due yet."),
            ("jobs_running", "running", "Jobs that workers hold."),
            ("longest_wait_seconds", "longest_wait_s", "How long the oldest waiting job has been due."),
            ("queue_workers", "workers", "Live workers that take from the queue."),
        ):
            yield _labelled(name, meaning, "queue", {queue.name: getattr(queue, field) for queue in queues})
        yield _labelled(
            "games", "Unfinished games, and those of the last hour.", "status", status.recent_games(now)
        )
        faults = status.faults().filter(ended_at__gt=now - status.RECENT).count()
        yield _single("platform_faults", "Attempts that a platform fault ended in the last hour.", faults)
        yield _single("disk_free_bytes", "Room beside this web process's data folder.", disk.free_bytes())
        yield _single("streams", "Spectators' streams in this web process.", open_streams())


def _single(name: str, meaning: str, value: float) -> Metric:
    return GaugeMetricFamily(f"tiltyard_{name}", meaning, value)


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    family = GaugeMetricFamily(f"tiltyard_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([str(key)], value)
    return family
