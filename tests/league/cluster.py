"""Real `tiltyard worker` processes, and hosts for them that exist only as network namespaces."""

import ctypes
import os
import shutil
import subprocess
import sys
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support import eventually


class WorkerProcess:
    """With a data folder of its own, as on another machine. `env` says where the database and bundles are."""

    def __init__(self, name, folder, env, arguments=("--cores", "1"), inside=(), program=("-m", "tiltyard")):
        self.name, self.data = name, Path(folder) / name
        self.cache = self.data / "workers" / name / "bundles"
        self.cache.mkdir(parents=True)
        self._log_path = self.data / "log"
        self._command = [*inside, sys.executable, *program, "worker", "--name", name, *arguments]
        self._env = os.environ | env | {"TILTYARD_DATA": str(self.data)}
        self.process = None

    def __enter__(self):
        try:
            self.start()
            eventually(self.is_ready, 180)
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *exception):
        self.stop()

    @property
    def log(self):
        return self._log_path.read_text()

    def start(self):
        with self._log_path.open("a") as log:
            self._read_from = log.tell()
            self.process = subprocess.Popen(self._command, env=self._env, stdout=log, stderr=log)

    def is_ready(self):
        assert self.process.poll() is None, self.log
        return f"worker {self.name} takes".encode() in self._log_path.read_bytes()[self._read_from :]

    def stop(self):
        """As Ctrl-C does, without draining."""
        if self.process:
            self.process.send_signal(2)
            try:
                self.process.wait(30)
            finally:
                self.process.kill()
                self.process.wait()


def can_make_networks():
    return os.geteuid() == 0 and shutil.which("ip")


class Network(ExitStack):
    """A hub, and a host joined to it by a cable for each name. They reach each other, and nothing else."""

    def __init__(self, names):
        super().__init__()
        self._prefix = f"tiltyard-{uuid.uuid4().hex[:8]}-"
        self._numbers = {name: number for number, name in enumerate(names, 1)}

    def __enter__(self):
        with ExitStack() as undo:
            for name in ("hub", *self._numbers):
                _ip("netns", "add", self._prefix + name)
                undo.callback(_ip, "netns", "delete", self._prefix + name)
                self._in(name, "link", "set", "lo", "up")
            for name in self._numbers:
                self._in(
                    "hub", "link", "add", name, "type", "veth", "peer", "eth0", "netns", self._prefix + name
                )
                self._in("hub", "address", "add", f"{self.hub_address(name)}/30", "dev", name)
                self._in(name, "address", "add", f"{self.address(name)}/30", "dev", "eth0")
                self._in(name, "link", "set", "eth0", "up")
                self.plug(name, True)
                self._in(name, "route", "add", "192.0.2.0/24", "via", self.hub_address(name))
            with self.entered("hub"):
                Path("/proc/sys/net/ipv4/ip_forward").write_text("1")
            self.push(undo.pop_all())
        return self

    def hub_address(self, name):
        return f"192.0.2.{4 * self._numbers[name] + 1}"

    def address(self, name):
        return f"192.0.2.{4 * self._numbers[name] + 2}"

    @contextmanager
    def entered(self, name):
        """By this thread, and whatever it starts meanwhile."""
        setns = ctypes.CDLL(None).setns
        with (
            Path("/proc/thread-self/ns/net").open() as home,
            Path(f"/run/netns/{self._prefix}{name}").open() as away,
        ):
            assert setns(away.fileno(), 0) == 0
            try:
                yield
            finally:
                assert setns(home.fileno(), 0) == 0

    def inside(self, name):
        """Not `ip netns exec`, which hides the control groups."""
        return ["nsenter", f"--net=/run/netns/{self._prefix}{name}"]

    def plug(self, name, connected):
        self._in("hub", "link", "set", name, "up" if connected else "down")

    def processes(self, name):
        return _ip("netns", "pids", self._prefix + name).split()

    def _in(self, name, *words):
        _ip("-netns", self._prefix + name, *words)


def _ip(*words):
    done = subprocess.run(["ip", *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
