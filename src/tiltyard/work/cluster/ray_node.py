"""One run of Ray's own processes on this machine."""

import re
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from tiltyard.faults import PlatformFault
from tiltyard.files import printable
from tiltyard.work.cluster import settings

_START_LIMIT_S = 120
_STOP_LIMIT_S = 5


class RayNode:
    def __init__(self, words: Sequence[str], cores: int, should_stop: Callable[[], bool], **env: str) -> None:
        """Returns once it is part of the cluster. Raises PlatformFault."""
        self._folder = tempfile.TemporaryDirectory(prefix="tiltyard-ray-")
        log = Path(self._folder.name, "log")
        self._process = settings.start_ray(words, cores, log, **env)
        self._family: set[psutil.Process] = set()
        deadline = time.monotonic() + _START_LIMIT_S
        while "--block" not in (said := printable(log.read_text(errors="replace"))):
            if not self.is_alive() or should_stop() or time.monotonic() > deadline:
                self.stop()
                raise PlatformFault(explain(said))
            time.sleep(0.1)
        found = re.search(r"--address='([^']+)'", said)
        self.address = found[1] if found else ""

    def is_alive(self) -> bool:
        # Noted while they can still be found, since some outlive their parent.
        with suppress(psutil.Error):
            self._family |= set(psutil.Process(self._process.pid).children(recursive=True))
        self._family = {member for member in self._family if member.is_running()}
        return self._process.poll() is None

    def stop(self) -> None:
        if self.is_alive():
            self._process.terminate()
            psutil.wait_procs(self._family, _STOP_LIMIT_S)
        for member in self._family:
            with suppress(psutil.Error):
                member.kill()
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()


def explain(said: str) -> str:
    if "auth" in said.lower() and "token" in said.lower():
        return (
            "The cluster refused this machine's token, or it has none. "
            f"Copy the head's to {settings.token_file()}, or give it in RAY_AUTH_TOKEN."
        )
    return f"Ray did not start: {' '.join(said.split())[-600:]}"
