"""Tries the two promises that an OCI runtime may take and not keep.

gVisor's own threads use up the process limit. It ignores a seccomp profile unless it has --oci-seccomp,
and then may answer clone3 with EPERM, so that no thread can start.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tiltyard.faults import PlatformFault

_TASKS = 16
# Prints whether a harmless call that the profile denies is denied, and how many tasks there can be.
_SCRIPT = f"""
import ctypes, errno, threading
denied = ctypes.CDLL(None, use_errno=True).inotify_init1(0) < 0 and ctypes.get_errno() == errno.EPERM
try:
    while threading.active_count() <= {_TASKS}:
        threading.Thread(target=threading.Event().wait, daemon=True).start()
except RuntimeError:
    pass
print(denied, threading.active_count())
"""


@dataclass(frozen=True)
class Trial:
    filters_calls: bool = True
    counts_processes: bool = True
    filter_stops_threads: bool = False


def run_trial(run: Callable[[Sequence[str], str], str], has_pids: bool) -> Trial:
    """`run` takes more options for a container and a Python script, and gives what that printed."""
    said: list[str] = []
    if has_pids:
        # A runtime that counts its own threads may not even start.
        with suppress(PlatformFault):
            said = run(["--pids-limit", str(_TASKS)], _SCRIPT).split()
    if str(_TASKS) in said:
        return Trial("True" in said)
    said = run([], _SCRIPT).split()
    stops_threads = said == ["True", "1"]
    return Trial("True" in said and not stops_threads, False, stops_threads)
