"""Process 1 of a container: it starts the runner, reaps orphans, and says how the runner ended.

An engine reports only an exit status, and uses some itself, so ours lie in ranges that no engine uses.
"""

import ctypes
import os
import signal
import sys
from contextlib import suppress

# sandbox/containers/backend.py reads these.
EXITED, HIGHEST_STATUS, OUT_OF_MEMORY, MACHINE_OUT_OF_MEMORY, SIGNALLED = 3, 107, 111, 112, 160
_PR_SET_DUMPABLE = 4


def main() -> int:
    if sys.platform == "win32":
        raise SystemExit("This runs only in a Linux container.")
    # The agent has our user. It can signal process 1 only through a handler, and now cannot read its memory.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, ctypes.c_ulong(0), 0, 0, 0)
    os.write(1, b"\n")
    runner = os.fork()
    if runner == 0:
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        with suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:  # noqa: PTH123
            file.write("1000")
        os.execv(sys.argv[1], sys.argv[1:])
    while (ended := os.wait())[0] != runner:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    return _memory_verdict() or (SIGNALLED - code if code < 0 else EXITED + min(code, HIGHEST_STATUS))


def _memory_verdict() -> int | None:
    if events := _words("memory.events"):
        kills, at_limit = _after("oom_kill", events), _after("oom", events) > 0
    else:
        kills = _after("oom_kill", _words("memory/memory.oom_control"))
        peak, limit = (_words(f"memory/memory.{name}_in_bytes") for name in ("max_usage", "limit"))
        at_limit = bool(peak and limit) and int(peak[0]) >= 0.95 * int(limit[0])
    if not kills:
        return None
    return OUT_OF_MEMORY if at_limit else MACHINE_OUT_OF_MEMORY


def _words(name: str) -> list[str]:
    with suppress(OSError), open(f"/sys/fs/cgroup/{name}") as file:  # noqa: PTH123 (pathlib is slow to import)
        return file.read().split()
    return []


def _after(key: str, words: list[str]) -> int:
    return int(words[words.index(key) + 1]) if key in words else 0


if __name__ == "__main__":
    os._exit(main())
