"""Real `tiltyard node` processes. Ray reaches out, so they start only where there is no route."""

import os
import subprocess
import sys
from pathlib import Path

import psutil

from tests.support import eventually

ADDRESS = "127.0.0.1:6379"


def is_cut_off():
    return sys.platform == "linux" and [name for name, up in psutil.net_if_stats().items() if up.isup] == [
        "lo"
    ]


def cut_off(*command):
    """The command, in a network namespace of its own."""
    return ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-", *map(str, command)]


class NodeProcess:
    """On loopback, or else on the host of that name in a `Network`."""

    def __init__(self, name, folder, core=None, network=None, program=("-m", "tiltyard")):
        assert network or is_cut_off()
        self.name, self._log = name, Path(folder) / f"{name}.log"
        head = network.address("head") if network else "127.0.0.1"
        role = (
            ["--head", "--host", head, "--cores", "0"]
            if name == "head"
            else ["--join", f"{head}:6379", "--cores", "1"]
        )
        inside = network.inside(name) if network else []
        pinned = [] if core is None else ["taskset", "-c", str(core)]
        self._command = [
            *inside,
            *pinned,
            sys.executable,
            "-u",
            *program,
            "node",
            "--name",
            name,
            *role,
        ]
        self._env = os.environ | {"TILTYARD_LEASE_DIR": str(Path(folder) / name)}
        self.start()

    def __enter__(self):
        try:
            self.await_ready()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        """Nothing that it started may be left."""
        family = self.family()
        self.process.terminate()
        self.process.wait(60)
        eventually(lambda: not [p for p in family if p.is_running() and p.status() != "zombie"], 30)

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("a") as log:
            self._read_from = len(self.log)
            self.process = subprocess.Popen(self._command, env=self._env, stdout=log, stderr=log)

    def await_ready(self):
        eventually(self._is_ready, 180)

    def family(self):
        return (
            psutil.Process(self.process.pid).children(recursive=True) if self.process.poll() is None else []
        )

    def _is_ready(self):
        assert self.process.poll() is None, self.log
        return any(news in self.log[self._read_from :] for news in ("Joined", "The cluster is at"))
