"""The site's cluster, which takes jobs as if it were one large worker. Their orders run on its nodes."""

import logging
from collections.abc import Callable, Collection
from dataclasses import asdict
from datetime import datetime, timedelta

from django.db.models import Q

from tiltyard.faults import PlatformFault
from tiltyard.league import database
from tiltyard.league.jobs.claims import Claimer
from tiltyard.league.jobs.context import Cluster
from tiltyard.league.jobs.dispatch import Dispatcher
from tiltyard.league.jobs.models import Worker
from tiltyard.league.jobs.queues import Priority, Queue
from tiltyard.work.cluster.messages import why_none_fits
from tiltyard.work.cluster.pool import RayPool
from tiltyard.work.orders import Needs
from tiltyard.work.pool import speed_warning

log = logging.getLogger(__name__)

_QUEUES = (Queue.GAMES, Queue.VALIDATION, Queue.ANALYSIS)
# A worker has this long to take a live game, for the sake of its warm sandboxes.
_FIRST_REFUSAL = timedelta(seconds=2)
_IS_LIVE_GAME = Q(queue=Queue.GAMES, priority__lte=Priority.LIVE)


def left_by_cluster(now: datetime) -> Q:
    """Of the games, the worker inside `tiltyard serve` takes only those that someone waits for."""
    return ~Q(queue=Queue.GAMES) | _IS_LIVE_GAME


class ClusterFeed:
    """Every worker that has the setting has one. The oldest feeds the cluster, and the others stand by."""

    def __init__(self, address: str, feeder: Worker, is_draining: Callable[[], bool]) -> None:
        self._pool, self._is_draining = RayPool(address), is_draining
        self._feeder = feeder
        self.row = Worker.objects.create(
            name=f"cluster at {address}",
            fed_by=feeder,
            home=feeder.home,
            release=feeder.release,
            heartbeat_at=database.now(),
        )
        self._warning = ""
        claimer = Claimer(self.row, self._wants)
        self.dispatcher = Dispatcher(claimer, self._open_queues, Cluster(self.row.pk, self._pool))

    def look(self) -> None:
        """Brings its row up to date. It may wait a long time for a connection."""
        older = Worker.objects.alive(database.now()).filter(
            name=self.row.name, fed_by__isnull=False, draining=False, pk__lt=self.row.pk
        )
        if older.exists():
            self._note(queues=[], nodes=[], cores=0, memory_mb=0, withdrawn="")
            return
        self._note(queues=list(_QUEUES))
        database.release()
        try:
            nodes, problem = self._pool.nodes(), ""
        except PlatformFault as fault:
            nodes, problem = [], str(fault)
        if not problem and all(node.refusal for node in nodes):
            problem = why_none_fits(self._pool.address, nodes, Needs())
        if problem != self.row.withdrawn:
            log.log(logging.ERROR if problem else logging.INFO, "%s", problem or "the cluster plays again")
        if (warning := speed_warning(nodes)) not in ("", self._warning):
            log.warning("%s", warning)
        self._warning = warning
        self._note(
            nodes=[asdict(node) for node in nodes],
            cores=sum(node.cores for node in nodes),
            memory_mb=sum(node.memory_mb for node in nodes),
            withdrawn=problem,
        )

    def close(self) -> None:
        self._pool.close()

    def _note(self, **state: object) -> None:
        if changed := {key: value for key, value in state.items() if getattr(self.row, key) != value}:
            Worker.objects.filter(pk=self.row.pk).update(**changed)
            vars(self.row).update(changed)

    def _open_queues(self) -> Collection[Queue]:
        """From the connection itself, since a job taken just after an outage began would only fail."""
        nodes = [node for node in self._pool.known_nodes() if node.cores]
        if self._is_draining() or not (nodes and self.row.cores):
            return ()
        return (Queue.ANALYSIS,) if all(node.refusal for node in nodes) else _QUEUES

    def _wants(self, now: datetime) -> Q:
        return (
            ~_IS_LIVE_GAME | Q(due_at__lte=now - _FIRST_REFUSAL) if self._feeder.can_do(Queue.GAMES) else Q()
        )
