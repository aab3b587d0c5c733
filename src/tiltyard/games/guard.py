"""Calls into a game file. Whatever it raises, and a call that hangs, becomes a fault that names the line."""

import ctypes
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from tiltyard.faults import PlatformFault
from tiltyard.files import printable

CALL_LIMIT_S = 10.0
T = TypeVar("T")

# When each thread's call began.
_calls: dict[int, float] = {}


class GameFault(PlatformFault):
    """A game file is broken."""


class _Hung(BaseException):
    pass


def call(file: str, function: Callable[..., T], *arguments: object, **options: object) -> T:
    thread = threading.get_ident()
    _start_watching()
    _calls[thread] = time.monotonic()
    try:
        try:
            return function(*arguments, **options)
        finally:
            del _calls[thread]
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        raise fault(file, _line_of(error, file) or line_of(function), _describe(error)) from None


def fault(file: str, line: int | None, cause: str) -> GameFault:
    where = f"{file}, line {line}" if line else file
    return GameFault(f"{where}: {' '.join(printable(cause).split())[:400].rstrip('.')}.")


def line_of(function: Any) -> int | None:
    code = getattr(function, "__code__", None)
    return code.co_firstlineno if code else None


def _line_of(error: BaseException, file: str) -> int | None:
    if isinstance(error, SyntaxError) and error.filename == file:
        return error.lineno
    frames = traceback.walk_tb(error.__traceback__)
    return next(reversed([line for frame, line in frames if frame.f_code.co_filename == file]), None)


def _describe(error: BaseException) -> str:
    if isinstance(error, _Hung):
        return f"the game hangs here: one call took more than {CALL_LIMIT_S:g} s"
    said = error.msg if isinstance(error, SyntaxError) else str(error)
    return f"the game raised {type(error).__name__}" + (f": {said}" if said else "")


@cache
def _start_watching() -> None:
    # An exception from outside reaches only a thread that runs Python. A handler makes a sleeping one do so.
    wakes = sys.platform != "win32" and threading.current_thread() is threading.main_thread()
    if sys.platform != "win32" and wakes:
        signal.signal(signal.SIGURG, lambda *_: None)
    threading.Thread(target=_watch, args=[wakes], name="game-guard", daemon=True).start()


def _watch(wakes: bool) -> None:
    overdue: dict[int, float] = {}
    while True:
        time.sleep(CALL_LIMIT_S / 10)
        # It is seen twice, since after a pause of the whole process every call looks late.
        seen, now = overdue, time.monotonic()
        overdue = {thread: began for thread, began in _calls.copy().items() if now - began > CALL_LIMIT_S}
        for thread, _ in overdue.items() & seen.items():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(_Hung))
            if sys.platform != "win32" and wakes:
                signal.pthread_kill(thread, signal.SIGURG)
