"""Pausing the run's processes, and finding any that outlive it."""

import signal
from contextlib import contextmanager, suppress

import psutil

from tests.support import eventually
from tiltyard.sandbox.cgroups import cgroup_tree


def holds_within(seconds, condition):
    with suppress(AssertionError):
        return eventually(condition, seconds)
    return False


@contextmanager
def paused(processes):
    def send(number):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


def own(process, module):
    found = []
    for child in process.children():
        with suppress(psutil.Error):
            found += [child] * (f"tiltyard.{module}" in child.cmdline())
    return found


class Census:
    """Notes every process that the run ever has beneath it, since an orphan leaves the family."""

    def __init__(self):
        self._seen, self._guardians = set(), set()

    def take(self):
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                self._seen |= {child, *child.children(recursive=True)}
                for member in (child, *child.children()):
                    self._guardians |= {guardian.pid for guardian in own(member, "sandbox.guardian")}

    def leftovers(self):
        left = []
        for process in self._seen:
            with suppress(psutil.NoSuchProcess):
                left += [process.cmdline()] * (process.is_running() and process.status() != "zombie")
        homes = set(cgroup_tree.own_groups()[1].values())
        return left + [
            path for home in homes for pid in self._guardians for path in home.glob(f"tiltyard-{pid}-*")
        ]
