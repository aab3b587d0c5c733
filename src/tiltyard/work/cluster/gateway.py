"""Ray's driver. It has a process to itself, since it takes signals and exits when it loses the head."""

import logging
import math
import os
import pickle
import socket
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from tiltyard.faults import Outage, PlatformFault, TiltyardError
from tiltyard.referee.game import Stopped
from tiltyard.sandbox.channel import Channel
from tiltyard.work.cluster import settings, tasks
from tiltyard.work.cluster.messages import Cancel, Done, Nodes, Submit, why_none_fits
from tiltyard.work.cluster.ray_node import RayNode, explain
from tiltyard.work.pool import Node

_LOOK_EVERY_S = 0.5
# A node that refuses work may have mended since.
_ASK_AGAIN_S = 3
_MISSES_ALLOWED = 2
_KEPT_BYTES = 2**30


@dataclass
class _Work:
    submit: Submit
    task: Any = None
    is_placed: bool = False
    # Set to end it early, with this error.
    error: BaseException | None = None


class Gateway:
    def __init__(self, channel: Channel, address: str) -> None:
        import ray

        self._ray: Any = ray
        self._channel, self._address = channel, address
        # Attempts are ours to count.
        self._relay = ray.remote(max_retries=0)(tasks.relay)
        self._sending, self._packing = threading.Lock(), threading.Lock()
        self._nodes: dict[str, Node] = {}
        # When to ask each node about itself again, should it refuse work.
        self._ask_at: dict[str, float] = {}
        self._work: dict[int, _Work] = {}
        self._enclosures: OrderedDict[str, tuple[Any, int]] = OrderedDict()
        self._own_node: RayNode | None = None

    def run(self) -> None:
        try:
            self._connect()
            self._look(wait=True)
            _in_background(self._watch_nodes)
            _in_background(self._watch_head)
            while True:
                self._obey(self._channel.receive()[0])
        except TiltyardError as error:
            self.leave(error)
        except (EOFError, OSError):
            self.leave()

    def leave(self, error: BaseException | None = None) -> None:
        if error:
            self._send(0, Done(error=error))
        else:
            self._ray.shutdown()
        if self._own_node:
            self._own_node.stop()
        os._exit(0)

    def _connect(self) -> None:
        own, head = settings.reach(self._address)
        where = f"{head}:{settings.parse_address(self._address)[1]}"
        # A driver needs a node on its own machine. This one takes no work.
        if own != head and not head.startswith("127."):
            self._own_node = RayNode([f"--address={where}", f"--node-ip-address={own}"], 0, lambda: False)
        try:
            self._ray.init(where, _node_ip_address=own, log_to_driver=False, logging_level=logging.ERROR)
        except Exception as error:
            raise PlatformFault(explain(f"{type(error).__name__}: {error}")) from None

    def _obey(self, message: Submit | Cancel) -> None:
        if isinstance(message, Submit):
            self._work[message.number] = work = _Work(message)
            _in_background(lambda: self._carry_out(work))
        elif cancelled := self._work.get(message.number):
            self._end(cancelled, Stopped())

    def _end(self, work: _Work, error: BaseException) -> None:
        work.error = error
        if work.task is not None:
            self._ray.cancel(work.task)

    def _carry_out(self, work: _Work) -> None:
        enclosed: dict[str, Any] = {}
        try:
            done = self._attempt(work, enclosed)
            # Nothing was played in these, so they are no second try.
            while done.missing or done.declined_by:
                if done.declined_by:
                    self._pass_over(done.declined_by)
                elif enclosed.keys() >= set(done.missing):
                    raise Outage("A node could not keep the files that it was sent.")
                enclosed |= {name: self._enclose(name, work) for name in done.missing}
                done = self._attempt(work, enclosed)
        except Exception as error:
            done = Done(error=work.error or (error if isinstance(error, TiltyardError) else _lost(error)))
        del self._work[work.submit.number]
        self._send(work.submit.number, done)

    def _pass_over(self, declining: Node) -> None:
        """One that has only just joined is not known yet, and is passed over once it has been asked."""
        for key, node in self._nodes.copy().items():
            if node.name == declining.name:
                self._nodes[key] = replace(node, refusal=declining.refusal)
        self._send(0, Nodes(list(self._nodes.values())))
        time.sleep(_LOOK_EVERY_S)

    def _attempt(self, work: _Work, enclosed: dict[str, Any]) -> Done:
        needs, work.is_placed = work.submit.needs, False
        barred = {key for key, node in self._nodes.copy().items() if node.why_not(needs)}
        fitting = [node for key, node in self._nodes.copy().items() if key not in barred]
        if not fitting:
            raise Outage(why_none_fits(self._address, list(self._nodes.values()), needs))
        placing = {
            # As at home, agents ponder only where there are two cores.
            "num_cpus": min(needs.cores, max(node.cores for node in fitting)),
            "memory": needs.memory_mb * 2**20 or None,
            "label_selector": {"ray.io/node-id": f"!in({','.join(barred)})"} if barred else None,
            "scheduling_strategy": "SPREAD",
        }
        work.task = self._relay.options(**placing).remote(work.submit.parcel, enclosed)
        if work.error:
            self._ray.cancel(work.task)
        self._ray.get(next(work.task))
        work.is_placed = True
        return self._follow(work.task, lambda event: self._send(work.submit.number, event))

    def _follow(self, task: Any, on_event: Callable[[object], None]) -> Done:
        for reference in task:
            for message in map(pickle.loads, self._ray.get(reference)):
                if isinstance(message, Done):
                    return message
                on_event(message)
        raise Outage("A node stopped before it had a result.")

    def _enclose(self, name: str, work: _Work) -> Any:
        with self._packing:
            if name not in self._enclosures:
                content = work.submit.enclosure(name)
                self._enclosures[name] = self._ray.put(content), len(content)
            self._enclosures.move_to_end(name)
            while (
                len(self._enclosures) > 1 and sum(size for _, size in self._enclosures.values()) > _KEPT_BYTES
            ):
                self._enclosures.popitem(last=False)
            return self._enclosures[name][0]

    def _look(self, wait: bool = False) -> None:
        alive = {
            row["NodeID"]: row for row in self._ray.nodes() if row["Alive"] and row["Resources"].get("CPU")
        }
        due = [key for key in alive if self._ask_at.get(key, 0) < time.monotonic()]
        due = [key for key in due if key not in self._nodes or self._nodes[key].refusal]
        self._ask_at.update(dict.fromkeys(due, math.inf))
        asking = [_in_background(self._ask, key, alive[key]) for key in due]
        for thread in asking if wait else ():
            thread.join()
        for key in self._nodes.keys() - alive.keys():
            del self._nodes[key]
            self._ask_at.pop(key, None)
        self._send(0, Nodes(list(self._nodes.values())))
        # Ray would keep such an order waiting for ever.
        nodes = list(self._nodes.values())
        for work in [work for work in list(self._work.values()) if not (work.is_placed or work.error)]:
            if all(node.why_not(work.submit.needs) for node in nodes):
                self._end(work, Outage(why_none_fits(self._address, nodes, work.submit.needs)))

    def _ask(self, key: str, row: dict[str, Any]) -> None:
        here = {"num_cpus": 0, "label_selector": {"ray.io/node-id": key}}
        cores, memory_mb = int(row["Resources"]["CPU"]), int(row["Resources"].get("memory", 0) / 2**20)
        try:
            theirs = self._ray.get(
                self._ray.remote(max_retries=0)(_version_finder()).options(**here).remote()
            )
            if theirs != (ours := version("tiltyard")):
                raise PlatformFault(
                    f"It has Tiltyard {theirs}, and this is {ours}. Install one version on all."
                )
            node = self._follow(self._relay.options(**here).remote(None, {}), print).result
            self._nodes[key] = replace(
                node, cores=min(cores, node.cores), memory_mb=min(memory_mb, node.memory_mb)
            )
        except Exception as error:
            why = str(error) if isinstance(error, PlatformFault) else str(_lost(error))
            self._nodes[key] = Node(row["NodeManagerHostname"], 0, 0, "none", refusal=why)
        self._ask_at[key] = time.monotonic() + _ASK_AGAIN_S

    def _watch_nodes(self) -> None:
        while True:
            time.sleep(_LOOK_EVERY_S)
            with suppress(Exception):
                self._look()

    def _watch_head(self) -> None:
        """Ray itself would wait a minute for it."""
        misses = 0
        while True:
            time.sleep(_LOOK_EVERY_S)
            try:
                settings.reach(self._address)
                misses = 0
            except PlatformFault as fault:
                if (misses := misses + 1) >= _MISSES_ALLOWED:
                    self.leave(fault)

    def _send(self, number: int, message: object) -> None:
        with self._sending, suppress(OSError):
            self._channel.send((number, message))


def _version_finder() -> Callable[[], str]:
    """An inner function is sent whole, so it runs whichever Tiltyard the node has, or none."""

    def find() -> str:
        from importlib import metadata

        try:
            return metadata.version("tiltyard")
        except metadata.PackageNotFoundError:
            return "not at all"

    return find


def _lost(error: Exception) -> Outage:
    """Ray's own text points to its dashboard, which is off. What a task raised is in `cause`."""
    cause = getattr(error, "cause", None)
    return Outage(f"A node failed: {cause!r}." if cause else f"A node was lost ({type(error).__name__}).")


def _in_background(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


if __name__ == "__main__":
    _channel = Channel(socket.socket(fileno=os.dup(sys.stdin.fileno())))
    Gateway(_channel, _channel.receive()[0]).run()
