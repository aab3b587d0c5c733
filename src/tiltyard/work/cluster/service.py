"""A node's one supervisor, with its snapshots and builds. Ray's tasks hand it orders through a local socket.

    pool ── gateway ── Ray ── task ── socket ── this service ── supervisor

An order stops when its socket closes, so a task that is cancelled or killed leaves no game running.
"""

import io
import os
import pickle
import platform
import select
import socket
import sys
import threading
import time
import zipfile
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from tiltyard.arena.health import play_trial
from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import Outage, PlatformFault, TiltyardError
from tiltyard.games import get_game
from tiltyard.games.plugin import game_of
from tiltyard.games.registry import is_remembered, remember
from tiltyard.intake.agent import Agent
from tiltyard.intake.store import BundleStore, hash_folder, outline_of
from tiltyard.referee.game import Stopped
from tiltyard.sandbox.channel import Channel
from tiltyard.work.cluster.messages import Done, Parcel
from tiltyard.work.fitness import Fitness, Streak, require_room
from tiltyard.work.local import LocalPool
from tiltyard.work.orders import Order, Play
from tiltyard.work.pool import Node
from tiltyard.work.speed import measure_speed

# A bundle is an entrant's source, so a node does not keep it for long unused.
_KEEP_BUNDLES_S = 3600
_TEND_S = 0.5


class Service:
    def __init__(
        self,
        folder: Path,
        store: BundleStore,
        *,
        name: str | None = None,
        sandbox: str | None = None,
        cores: int | None = None,
        accepted: Collection[str] = (),
        on_notice: Callable[[str], None] | None = None,
    ) -> None:
        """`folder` is for its socket. Only this user may enter it, since whoever connects is obeyed."""
        supervisor = Supervisor(sandbox, cores=cores, on_notice=on_notice)
        self._pool, self._store = LocalPool(supervisor), store
        self._outlines: dict[str, object] = {}
        self._say = on_notice or (lambda text: None)
        self._streak = Streak()
        self._fitness = Fitness(self._streak, self._check, lambda text: self._say(f"This node {text}"))
        self._fitness.tend()
        (own,) = self._pool.nodes()
        self._node = replace(
            own, name=name or platform.node(), speed=measure_speed(), refusal=supervisor.refusal(accepted)
        )
        self._listener = socket.socket(socket.AF_UNIX)
        (folder / "socket").unlink(missing_ok=True)
        self._listener.bind(str(folder / "socket"))
        self._listener.listen(128)

    @property
    def node(self) -> Node:
        return replace(self._node, refusal=self._node.refusal or self._fitness.problem)

    def serve(self, should_stop: Callable[[], bool]) -> None:
        threading.Thread(target=self._tend, args=[should_stop], daemon=True).start()
        while not should_stop():
            if select.select([self._listener], [], [], _TEND_S)[0]:
                threading.Thread(target=self._attend, args=[self._listener.accept()[0]], daemon=True).start()

    def close(self) -> None:
        self._listener.close()
        self._pool.close()

    def _tend(self, should_stop: Callable[[], bool]) -> None:
        swept_at = 0.0
        while not should_stop():
            self._fitness.tend()
            if time.monotonic() > swept_at + 60:
                swept_at = time.monotonic()
                self._store.sweep(time.time(), bundles_older_than_s=_KEEP_BUNDLES_S)
            time.sleep(_TEND_S)

    def _check(self) -> None:
        require_room(self._store.root)
        try:
            play_trial(self._pool.supervisor)
        except (PlatformFault, OSError) as fault:
            raise PlatformFault(f"It could not play a trial game. {fault}") from None

    def _attend(self, connection: socket.socket) -> None:
        channel, stop = Channel(connection), threading.Event()

        def send(message: object) -> None:
            with suppress(OSError):
                channel.send(pickle.dumps(message))

        def await_hang_up() -> None:
            with suppress(OSError):
                connection.recv(1)
            stop.set()

        with connection, suppress(EOFError, OSError):
            pickled, enclosed = channel.receive()[0]
            if pickled is None:
                send(Done(self.node))
                return
            threading.Thread(target=await_hang_up, daemon=True).start()
            try:
                parcel: Parcel = pickle.loads(pickled)
                send(self._run(parcel.order, enclosed, send if parcel.wants_events else None, stop))
            except (TiltyardError, Stopped) as error:
                send(Done(error=error))
            except Exception as error:
                send(Done(error=PlatformFault(f"The node {self.node.name} failed: {error!r}.")))
            connection.shutdown(socket.SHUT_RDWR)

    def _run(
        self,
        order: Order,
        enclosed: dict[str, bytes],
        on_event: Callable[[Any], None] | None,
        stop: threading.Event,
    ) -> Done:
        for name, content in enclosed.items():
            try:
                self._keep(name, content, order)
            except PlatformFault as fault:
                self._fitness.withdraw(str(fault))
                return Done(declined_by=self.node)
        digests = {bundle.digest for agent in order.agents for bundle in agent.bundles}
        missing = [digest for digest in digests if not self._has_intact(digest)]
        if order.game_key and not is_remembered(order.game_key):
            missing.append(order.game_key)
        if missing:
            return Done(missing=tuple(missing))
        order = order.with_agents(self._located)
        if self.node.why_not(replace(order.needs(), memory_mb=0)):
            return Done(declined_by=self.node)
        before = {digest: self._outlines[digest] for digest in digests}
        result = self._pool.run(order, on_event, stop)
        if any(
            not self._has_intact(digest) or self._outlines[digest] != seen for digest, seen in before.items()
        ):
            raise Outage(f"A bundle on the node {self.node.name} was changed while it was in use.")
        if isinstance(order, Play):
            self._streak.note_record(result, get_game(order.game_key))
            result = result.model_copy(update={"node": self.node.name, "node_speed": self.node.speed})
        return Done(result)

    def _keep(self, name: str, content: bytes, order: Order) -> None:
        if name == order.game_key:
            file, facts = pickle.loads(content)
            remember(game_of(file, facts, rules=""))
        elif not self._store.has(name):
            with self._store.scratch() as folder, zipfile.ZipFile(io.BytesIO(content)) as archive:
                archive.extractall(folder)
                if self._store.keep(folder).digest != name:
                    raise PlatformFault(f"The bundle {name[:12]} came damaged.")
            self._say(f"Fetched the bundle {name[:12]}.")

    def _has_intact(self, digest: str) -> bool:
        """Its bytes are read again only if a file's size or time has changed. A damaged one is removed."""
        if not self._store.has(digest):
            return False
        folder = self._store.root / digest
        with suppress(OSError):
            outline = outline_of(folder)
            if self._outlines.get(digest) == outline or hash_folder(folder) == digest:
                self._outlines[digest] = outline
                os.utime(folder)
                return True
        self._pool.supervisor.discard_warm(digest)
        self._store.remove(digest)
        return False

    def _located(self, agent: Agent) -> Agent:
        code, data = (bundle and self._store.get(bundle.digest) for bundle in (agent.code, agent.data))
        return agent.model_copy(update={"code": code, "data": data})


def _serve_beside_ray(folder: Path, raylet: psutil.Process) -> None:
    """Where `tiltyard node` did not start Ray, the first task starts this. It ends with Ray's node."""
    store, accepted = BundleStore(folder / "bundles"), os.environ.get("TILTYARD_ACCEPT_GAPS", "").split(",")
    with closing(
        Service(folder, store, sandbox=os.environ.get("TILTYARD_SANDBOX"), accepted=accepted)
    ) as service:
        service.serve(lambda: not raylet.is_running())
    store.sweep(time.time(), bundles_older_than_s=-1)


# The fork takes it out of the task's family, which Ray ends with the task's process.
if __name__ == "__main__" and sys.platform != "win32" and os.fork() == 0:
    _serve_beside_ray(Path(sys.argv[1]), psutil.Process(int(sys.argv[2])))
