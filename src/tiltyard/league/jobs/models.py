from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.utils import timezone

from tiltyard.league.jobs.queues import ENTRANT_QUEUES


def silence_limit() -> timedelta:
    """A worker that has been silent for this long is taken for dead."""
    return timedelta(seconds=settings.SITE.workers.silence_s)


class Workers(models.Manager["Worker"]):
    def alive(self, now: datetime) -> models.QuerySet["Worker"]:
        return self.filter(stopped_at=None, heartbeat_at__gt=now - silence_limit())

    def with_cluster(self, worker: "Worker") -> models.QuerySet["Worker"]:
        return self.filter(models.Q(pk=worker.pk) | models.Q(fed_by=worker))

    def total_cores(self, now: datetime) -> int:
        return self.alive(now).aggregate(total=models.Sum("cores"))["total"] or 0


class Worker(models.Model):
    """One run of a worker process, or the cluster that one of them feeds."""

    name = models.CharField(max_length=200)
    # The same for each run from one folder on one machine.
    home = models.CharField(max_length=200, blank=True)
    release = models.CharField(max_length=40, blank=True)
    sandbox = models.CharField(max_length=20, blank=True)
    queues = models.JSONField(default=list)
    cores = models.PositiveIntegerField(default=0)
    memory_mb = models.PositiveIntegerField(default=0)
    speed = models.FloatField(null=True, blank=True)
    # Only a cluster has these: the worker that sends it orders, and its nodes.
    fed_by = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="+")
    nodes = models.JSONField(default=list, blank=True)
    # Why it has taken itself out for now. Empty if it has not.
    withdrawn = models.TextField(blank=True)
    draining = models.BooleanField(default=False)
    # Why it runs no entrant's code. Empty if it does.
    refusal = models.TextField(blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    heartbeat_at = models.DateTimeField(default=timezone.now)
    stopped_at = models.DateTimeField(null=True, blank=True)
    crashed = models.BooleanField(default=False)

    objects = Workers()

    def __str__(self) -> str:
        return self.name

    def can_do(self, queue: str) -> bool:
        return queue in self.queues and not (self.refusal and queue in ENTRANT_QUEUES)

    def has_speed(self, slowest: float, fastest: float) -> bool:
        """Whether a machine that plays is in the range. A bound of 0 is none."""
        speeds = [node["speed"] for node in self.nodes if not node["refusal"]] or [self.speed]
        in_range = (speed and slowest <= speed <= (fastest or speed) for speed in speeds)
        return not (slowest or fastest) or any(in_range)

    @property
    def session_name(self) -> str:
        """What PostgreSQL calls its connections."""
        return f"tiltyard worker {self.fed_by_id or self.pk}"


class Job(models.Model):
    """Work that is still owed. It is written with the rows that it is about, and deleted when done."""

    name = models.CharField(max_length=100)
    arguments = models.JSONField(default=list)
    key = models.CharField(max_length=400, db_index=True)
    queue = models.CharField(max_length=20)
    priority = models.PositiveIntegerField()
    owner = models.CharField(max_length=100, blank=True)
    # What a worker must have free to take it.
    cores = models.PositiveIntegerField(default=0)
    memory_mb = models.PositiveIntegerField(default=0)
    # The speeds of the machines that may take it. 0 is no bound.
    min_speed = models.FloatField(default=0)
    max_speed = models.FloatField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField()
    # Counts the times it was offered to the workers. Only the latest of them may run it.
    delivery = models.PositiveIntegerField(default=1)
    delivered_at = models.DateTimeField(null=True, blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, blank=True, related_name="jobs")
    failures = models.PositiveIntegerField(default=0)
    last_error = models.TextField(blank=True)

    class Meta:
        indexes = [models.Index(fields=["delivered_at", "due_at"], name="jobs_to_deliver")]

    def __str__(self) -> str:
        return self.key


class Tick(models.Model):
    """When a periodic function is next due. The worker that moves this on runs it."""

    name = models.CharField(max_length=100, primary_key=True)
    due_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name
