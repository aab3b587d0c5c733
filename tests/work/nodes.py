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
    def __init__(self, name, folder, core=None):
        assert is_cut_off()
        self._log = Path(folder) / f"{name}.log"
        role = (
            ["--head", "--host", "127.0.0.1", "--cores", "0"]
            if name == "head"
            else ["--join", ADDRESS, "--cores", "1"]
        )
        pinned = [] if core is None else ["taskset", "-c", str(core)]
        env = os.environ | {"TILTYARD_LEASE_DIR": str(Path(folder) / name)}
        with self._log.open("w") as log:
            command = [*pinned, sys.executable, "-u", "-m", "tiltyard", "node", "--name", name, *role]
            self.process = subprocess.Popen(command, env=env, stdout=log, stderr=log)

    def __enter__(self):
        try:
            eventually(self._is_ready, 180)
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

    def family(self):
        return (
            psutil.Process(self.process.pid).children(recursive=True) if self.process.poll() is None else []
        )

    def _is_ready(self):
        assert self.process.poll() is None, self.log
        return "Joined" in self.log or "The cluster is at" in self.log
