"""The usual mistakes of programs."""

import re

from tiltyard.games import Termination
from tiltyard.players.mishap import Mishap
from tiltyard.players.program.lines import STRAY, UNFLUSHED
from tiltyard.sandbox.toolchains.described import toolchains

_OVERFLOW = r"stack overflow|StackOverflowError|Maximum call stack|overflowed its stack|stack exceeds"
_TO_STDERR = "Standard output is only for `ready` and moves. Print everything else to standard error."
_SIGNALS = {
    "SIGSEGV": "It used memory that is not its own: look for a null pointer, or an index out of range.",
    "SIGBUS": "It used memory that is not its own: look for a bad pointer.",
    "SIGABRT": "It aborted, on a failed assertion or an exception that nothing caught. The log says which.",
    "SIGFPE": "It divided by zero, as in `% count` with no moves read.",
    "SIGILL": "It ran an illegal instruction. Look for a function that ends without its `return`.",
}


def advise(mishap: Mishap) -> str | None:
    options, log, reason = mishap.seat.agent.options, mishap.log, mishap.reason
    is_engine = options["protocol"] == "uci"
    if UNFLUSHED in log:
        return f"Its output was not flushed. {toolchains()[str(options['language'])].flush}"
    if re.search(_OVERFLOW, log):
        return (
            "The stack overflowed. Give the recursion a depth at which it stops, and keep big arrays off it."
        )
    if re.search(r"OutOfMemoryError|heap out of memory", log):
        return f"It may use {mishap.seat.rules.memory_mb} MB, and 60% of that for its heap. Keep less."
    if signal := next((name for name in _SIGNALS if name in reason), None):
        return _SIGNALS[signal]
    if re.search(r"status 12[67]\b", reason):
        return (
            "Its command was not found. In agent.toml, `run` must name what the build makes, as in ./engine."
        )
    if mishap.kind is Termination.INIT_TIMEOUT:
        greeting = "answer `uci` with `uciok`" if is_engine else "print `ready` on a line of its own"
        return f"Within {mishap.seat.rules.init_limit_s:g} s of starting it must {greeting}, and flush it."
    if "has no option" in reason:
        return "Correct its name under [options], or remove it."
    if mishap.kind is Termination.CRASH:
        return "It must keep reading turns until its input ends. The log has its last output."
    if mishap.kind is Termination.MALFORMED_REPLY or STRAY in log:
        return _TO_STDERR
    if mishap.kind is Termination.ILLEGAL_MOVE and not is_engine:
        return f"Answer with just the text that follows one `move `. {_TO_STDERR}"
    return None
