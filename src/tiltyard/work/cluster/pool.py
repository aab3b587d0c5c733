"""The pool that a Ray cluster is behind. Placement, lost nodes and autoscaling are Ray's business."""

import itertools
import queue
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from tiltyard.faults import Outage
from tiltyard.referee.game import Stopped
from tiltyard.sandbox.channel import Channel, spawn_module
from tiltyard.work.cluster import settings
from tiltyard.work.cluster.messages import Cancel, Done, Nodes, Submit
from tiltyard.work.orders import Order
from tiltyard.work.pool import Node, Pool

_CONNECT_LIMIT_S = 180
_POLL_S = 0.1
_CLOSING_LIMIT_S = 10


class RayPool(Pool):
    """It connects when it is first used, and again after it has lost the head."""

    def __init__(self, address: str) -> None:
        settings.require_ray()
        settings.parse_address(address)
        self.address = address
        self._link: _Link | None = None
        self._connecting = threading.Lock()
        self._numbers = itertools.count(1)

    def run(
        self, order: Order, on_event: Callable[[Any], None] | None = None, stop: threading.Event | None = None
    ) -> Any:
        link, number = self._connected(), next(self._numbers)
        inbox = link.open(Submit.of(number, order, on_event is not None), stop)
        try:
            while not isinstance(message := inbox.get(), Done):
                if on_event:
                    on_event(message)
            if message.error:
                raise message.error
            return message.result
        finally:
            link.forget(number)

    def nodes(self) -> Sequence[Node]:
        return self._connected().nodes

    def known_nodes(self) -> Sequence[Node]:
        """It never waits for a connection, and knows of none without one."""
        link = self._link
        return link.nodes if link and not link.error else []

    def capacity(self, order: Order) -> int:
        """One more than fits, so that a free core finds an order waiting, and an autoscaler a need."""
        needs = order.needs()
        fitting = (node for node in self.nodes() if not node.why_not(needs))
        return 1 + sum(
            max(1, min(int(node.cores / needs.cores), node.memory_mb // max(1, needs.memory_mb)))
            for node in fitting
        )

    def close(self) -> None:
        if self._link:
            self._link.close()

    def _connected(self) -> "_Link":
        with self._connecting:
            if self._link is None or self._link.error:
                self.close()
                settings.reach(self.address)
                self._link = _Link(self.address)
                self._link.await_nodes()
            return self._link


class _Link:
    """One run of the gateway."""

    def __init__(self, address: str) -> None:
        self.nodes: list[Node] = []
        self.error: BaseException | None = None
        self._inboxes: dict[int, queue.SimpleQueue[object]] = {}
        self._stops: dict[int, threading.Event] = {}
        self._lock, self._heard = threading.Lock(), threading.Event()
        self._process, ours = spawn_module(
            "tiltyard.work.cluster.gateway",
            env=settings.environment(),
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._channel = Channel(ours)
        self._channel.send(address)
        threading.Thread(target=self._listen, args=[address], name="cluster", daemon=True).start()
        threading.Thread(target=self._pass_on_stops, name="cluster-stops", daemon=True).start()

    def await_nodes(self) -> None:
        if not self._heard.wait(_CONNECT_LIMIT_S):
            self.error = Outage(f"The cluster did not answer within {_CONNECT_LIMIT_S} s.")
        if self.error:
            raise self.error

    def open(self, submit: Submit, stop: threading.Event | None) -> "queue.SimpleQueue[object]":
        with self._lock, suppress(OSError):
            if self.error:
                raise self.error
            self._inboxes[submit.number] = inbox = queue.SimpleQueue[object]()
            if stop:
                self._stops[submit.number] = stop
            self._channel.send(submit)
        return inbox

    def forget(self, number: int) -> None:
        with self._lock, suppress(OSError):
            self._stops.pop(number, None)
            if self._inboxes.pop(number, None):
                self._channel.send(Cancel(number))

    def close(self) -> None:
        with suppress(OSError):
            self._channel.socket.shutdown(socket.SHUT_RDWR)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_CLOSING_LIMIT_S)
        self._process.kill()
        self._process.wait()
        self._channel.close()

    def _pass_on_stops(self) -> None:
        """One thread looks at them all, since a site may have hundreds of orders under way."""
        while not self.error:
            time.sleep(_POLL_S)
            for number, stop in self._stops.copy().items():
                if stop.is_set() and (inbox := self._inboxes.get(number)):
                    inbox.put(Done(error=Stopped()))

    def _listen(self, address: str) -> None:
        error: BaseException = Outage(f"The connection to the cluster at {address} was lost.")
        with suppress(EOFError, OSError):
            while True:
                number, message = self._channel.receive()[0]
                if isinstance(message, Nodes):
                    self.nodes = message.nodes
                    self._heard.set()
                elif not number:
                    error = message.error
                    break
                elif inbox := (self._inboxes.pop if isinstance(message, Done) else self._inboxes.get)(
                    number, None
                ):
                    inbox.put(message)
        with self._lock:
            self.error = error
            for inbox in list(self._inboxes.values()):
                inbox.put(Done(error=error))
        self._heard.set()
