"""The web server, and the worker process beside it."""

import contextlib
import gc
import logging
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Iterator
from importlib import import_module
from types import FrameType

import uvicorn
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from filelock import FileLock, Timeout

from tiltyard.faults import InputError
from tiltyard.league import database
from tiltyard.league.asgi import application
from tiltyard.league.play.poller import close_streams

log = logging.getLogger(__name__)

_REQUESTS_END_S = 3
_WORKER_ENDS_S = 8.5


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from None
    # Connections inherit it. Without it, a small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextlib.contextmanager
def sole_server() -> Iterator[None]:
    """Holds the data folder, and gives it a scratch folder, on disk, for uploads as they arrive."""
    lock = FileLock(settings.DATA_DIR / "serve.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(
            f"A site is already running on {settings.DATA_DIR}. Stop it, or choose another --data folder."
        ) from None
    scratch = settings.DATA_DIR / "tmp"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(exist_ok=True)
    tempfile.tempdir = str(scratch)
    try:
        yield
    finally:
        lock.release()


def migrate() -> None:
    with database.sole_migrator():
        if not database.is_up_to_date():
            call_command("migrate", interactive=False, verbosity=0)


class WorkerProcess:
    """Keeps one worker running. Closing its input is what asks it to stop."""

    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._stop_by = 0.0
        self._process: subprocess.Popen[bytes] | None = None
        self._thread = threading.Thread(target=self._keep_running, name="worker-keeper", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def ask_to_stop(self) -> None:
        if not self._stopping.is_set():
            self._stop_by = time.monotonic() + _WORKER_ENDS_S
            self._stopping.set()
        if self._process and self._process.stdin:
            self._process.stdin.close()

    def stop(self) -> None:
        self.ask_to_stop()
        if self._thread.is_alive():
            self._thread.join(max(0, self._stop_by - time.monotonic()))
        if self._process:
            self._process.kill()

    def _keep_running(self) -> None:
        delay_s = 1
        while not self._stopping.is_set():
            began = time.monotonic()
            command = [sys.executable, "-P", "-m", "tiltyard.league.worker"]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE)
            if self._stopping.is_set():
                self.ask_to_stop()
            status = self._process.wait()
            delay_s = 1 if time.monotonic() - began > 60 else min(2 * delay_s, 60)
            if not self._stopping.wait(0.2):
                log.error("the worker ended with status %s; starting it again in %s s", status, delay_s)
                self._stopping.wait(delay_s)


class Server(uvicorn.Server):
    def __init__(self, worker: WorkerProcess) -> None:
        config = uvicorn.Config(
            application,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=bool(settings.SITE.public_url),
            forwarded_allow_ips=settings.SITE.trusted_proxies,
            timeout_graceful_shutdown=_REQUESTS_END_S,
        )
        super().__init__(config)
        self._worker = worker

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's own, does not raise the signal again: a stop that was asked for exits with 0."""
        self.should_exit = True
        self._worker.ask_to_stop()
        close_streams()


def serve(listener: socket.socket, *, with_worker: bool = True) -> None:
    # Static files are small, and reading one in a thread is what we want.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")
    _allow_many_connections()
    _collect_little_and_often()
    connection.close()
    worker = WorkerProcess()
    if with_worker:
        worker.start()
    try:
        Server(worker).run([listener])
    finally:
        worker.stop()


def _collect_little_and_often() -> None:
    """Pages leave rows that refer to each other. A command's rare collections would stall one page in 20."""
    import_module(settings.ROOT_URLCONF)
    gc.freeze()
    gc.set_threshold(5000, 1, 5)


def _allow_many_connections() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 2 * settings.SITE.limits.streams + 1024
        most = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        with contextlib.suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, most), hard))
