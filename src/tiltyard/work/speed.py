"""How fast one core of this machine is."""

import time
from functools import cache

# What one trial takes on the machine in docs/performance.md.
_REFERENCE_S = 0.0174
_TRIALS = 10


@cache
def measure_speed() -> float:
    """By the best of some trials, in processor time, so that other work hardly changes it."""
    return round(_REFERENCE_S / min(_trial() for _ in range(_TRIALS)), 2)


def _trial() -> float:
    """Arithmetic, branches and look-ups, as in a search."""
    began, table, key = time.thread_time(), dict.fromkeys(range(4096), 0), 1
    for _ in range(100_000):
        key = (key * 1103515245 + 12345) & 0x7FFFFFFF
        if key & 256:
            table[key & 4095] += 1
    return max(time.thread_time() - began, 1e-4)
