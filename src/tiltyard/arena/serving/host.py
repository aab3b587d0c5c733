"""Serves the models of one evaluation or game, on as few accelerator slots as the operator has.

Each model has an address: a link to its server's socket while it is loaded, and to a doorbell while it
is not. The doorbell answers "503, loading", which players wait out uncharged, and has the model loaded
in place of the one that has been loaded longest.
"""

import http.server
import os
import shutil
import socketserver
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import filelock

from tiltyard.arena.serving.limits import Allotment, allot
from tiltyard.arena.serving.process import ServerFailed, ServerProcess, connection_to, model_home
from tiltyard.arena.serving.settings import ServerSettings
from tiltyard.faults import InputError, PlatformFault
from tiltyard.files import cache_dir
from tiltyard.intake.llm.agents import Connection
from tiltyard.intake.llm.model import Model

if TYPE_CHECKING:
    from tiltyard.arena.supervisor import Supervisor


@contextmanager
def serving(
    supervisor: "Supervisor",
    models: Sequence[Model],
    settings: ServerSettings,
    *,
    alone: bool = False,
    stop: threading.Event | None = None,
) -> Iterator[list[Connection]]:
    """Yields a connection for each model, once as many as fit are ready. Every server ends with it.

    `alone` says that the supervisor has no other work to leave cores and memory for.
    """
    if sys.platform == "win32":
        raise InputError("Tiltyard cannot start a model server on Windows. Start one, and use --endpoint.")
    distinct = {model.digest: model for model in models}
    stop = stop or threading.Event()
    with ExitStack() as stack:
        for model in distinct.values():
            stack.enter_context(_in_use(model))
        _forget_old_models(settings.keep_models)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tiltyard-")))
        allotment = stack.enter_context(allot(supervisor, settings, len(distinct), alone=alone, stop=stop))
        host = _Host(distinct, settings, folder, allotment, stop)
        stack.callback(host.close)
        host.start()
        stack.enter_context(_doorbells(host))
        yield [host.connection(model.digest) for model in models]


class _Host:
    def __init__(
        self,
        models: dict[str, Model],
        settings: ServerSettings,
        folder: Path,
        allotment: Allotment,
        stop: threading.Event,
    ) -> None:
        self.models = models
        self.failed = False
        self._settings, self._folder, self._allotment, self._stop = settings, folder, allotment, stop
        self._running: dict[str, ServerProcess] = {}
        self._changing = threading.Lock()
        self._closed = threading.Event()

    def path(self, digest: str, kind: str = "address") -> Path:
        """Short, because a socket's path may have only about 100 bytes."""
        return self._folder / f"{list(self.models).index(digest)}.{kind}"

    def connection(self, digest: str) -> Connection:
        unanswered = self.path(digest, "unanswered")
        unanswered.mkdir(exist_ok=True)
        ours = {"cores": self._allotment.cores, "unanswered": str(unanswered)}
        return connection_to(self.path(digest)).model_copy(update=ours)

    def point(self, digest: str, kind: str) -> None:
        draft = self.path(digest, "draft")
        draft.symlink_to(self.path(digest, kind))
        draft.replace(self.path(digest))

    def start(self) -> None:
        """Two models that do not fit together take turns, each with all of the accelerator."""
        for digest in self.models:
            self.point(digest, "bell")
        try:
            for digest in list(self.models)[: self._allotment.servers]:
                self.load(digest)
        except ServerFailed as failure:
            if self._allotment.servers == 1 or not failure.log.lacks_accelerator_memory:
                raise
            while self._running:
                self._running.popitem()[1].stop()
            self._allotment = replace(self._allotment, servers=1)
            self.start()

    def load(self, digest: str) -> None:
        slot = len(self._running)
        if slot == self._allotment.servers:
            oldest = next(iter(self._running))
            self.point(oldest, "bell")
            leaving = self._running.pop(oldest)
            leaving.stop()
            slot = leaving.slot
        address = self.path(digest, "server")
        self._running[digest] = ServerProcess(
            self._settings, self.models[digest], address, slot, self._allotment
        )
        self._running[digest].wait_until_ready(self._stop, self._closed)
        self.point(digest, "server")

    def ring(self, digest: str) -> None:
        if not self._changing.acquire(blocking=False):
            return
        try:
            if digest not in self._running and not self._closed.is_set():
                self.load(digest)
        except (PlatformFault, OSError):
            self.failed = True
        finally:
            self._changing.release()

    def close(self) -> None:
        self._closed.set()
        with self._changing:
            for server in self._running.values():
                server.stop()


@contextmanager
def _doorbells(host: _Host) -> Iterator[None]:
    if sys.platform == "win32":
        raise NotImplementedError

    class Doorbell(http.server.BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            threading.Thread(target=host.ring, args=(bells[self.server],), daemon=True).start()
            self.send_response(500 if host.failed else 503)
            self.end_headers()
            self.wfile.write(b"A model's server did not start." if host.failed else b"The model is loading.")

        def log_message(self, *_: object) -> None:
            pass

    bells: dict[socketserver.BaseServer, str] = {}
    with ExitStack() as stack:
        for digest in host.models:
            bell = stack.enter_context(
                socketserver.UnixStreamServer(str(host.path(digest, "bell")), Doorbell)
            )
            bells[bell] = digest
            threading.Thread(target=bell.serve_forever, args=(0.05,), name="doorbell", daemon=True).start()
            stack.callback(bell.shutdown)
        yield


def _use_lock(digest: str) -> filelock.ReadWriteLock:
    folder = cache_dir() / "locks"
    folder.mkdir(parents=True, exist_ok=True)
    return filelock.ReadWriteLock(folder / f"weights-{digest}.db", is_singleton=False)


@contextmanager
def _in_use(model: Model) -> Iterator[None]:
    with closing(_use_lock(model.digest)) as lock, lock.read_lock():
        model_home(model).mkdir(parents=True, exist_ok=True)
        os.utime(model_home(model))
        yield


def _forget_old_models(keep: int) -> None:
    with suppress(FileNotFoundError):
        homes = sorted((cache_dir() / "models").iterdir(), key=lambda home: -home.stat().st_mtime)
        for home in homes[keep:]:
            forget_model(home)


def forget_model(home: Path) -> None:
    """Removes its files and all that was prepared from them, unless it is being served."""
    with suppress(filelock.Timeout), closing(_use_lock(home.name)) as lock, lock.write_lock(0):
        # The files go under another name first, so that half a model is never taken for a whole one.
        with suppress(FileNotFoundError):
            (home / "files").rename(home / "forgotten")
        shutil.rmtree(home, ignore_errors=True)
