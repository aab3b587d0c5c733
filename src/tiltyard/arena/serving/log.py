"""A model server's output, saved whole, and the parts of it that say why it failed."""

import re
import time
import uuid
from collections import deque
from contextlib import suppress
from typing import IO

from tiltyard.files import KB, MB, cache_dir, printable

_SAVED_BYTES = 64 * MB
_LOGS_KEPT = 50
# The line that ends a traceback, or llama.cpp's report. vLLM's last only says "See root cause above".
_ERROR = re.compile(rb"\w(?:Error|Exception): |\berror(?: loading model)?: ")
_HARMLESS = re.compile(rb"\b(?:WARNING|INFO|DEBUG)\b")
# As vLLM, torch and Neuron's runtime put it.
_SHORT_OF_MEMORY = re.compile(
    r"Free memory on device|out of memory|available KV cache memory|No available memory for the cache"
    r"|Failed to allocate",
    re.IGNORECASE,
)


class ServerLog:
    def __init__(self) -> None:
        folder = cache_dir() / "logs"
        folder.mkdir(parents=True, exist_ok=True)
        for old in sorted(folder.glob("server-*.log"), reverse=True)[_LOGS_KEPT - 1 :]:
            old.unlink(missing_ok=True)
        began = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
        self.path = folder / f"server-{began}-{uuid.uuid4().hex[:6]}.log"
        self.path.touch(0o600)
        self.first_error = ""
        self._last: deque[bytes] = deque(maxlen=100)

    def follow(self, output: IO[bytes]) -> None:
        """Reads to the end even with a full disk, or the server would stall."""
        saved = 0
        with output:
            for line in iter(lambda: output.readline(KB), b""):
                self._last.append(line)
                if not self.first_error and _ERROR.search(line) and not _HARMLESS.search(line):
                    self.first_error = _shown(line)
                if (saved := saved + len(line)) <= _SAVED_BYTES:
                    with suppress(OSError), self.path.open("ab") as file:
                        file.write(line)

    @property
    def tail(self) -> str:
        return _shown(b"".join(self._last))

    @property
    def lacks_accelerator_memory(self) -> bool:
        return bool(_SHORT_OF_MEMORY.search(self.first_error))

    def summary(self) -> str:
        first = f"Its first error:\n{self.first_error}\n" if self.first_error else ""
        return f"{first}Its whole log is in {self.path}. Its last output:\n{self.tail[-2 * KB :]}"


def _shown(output: bytes) -> str:
    return printable(output.decode(errors="replace")).strip()
