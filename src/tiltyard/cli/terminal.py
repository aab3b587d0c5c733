"""Printing. Markup is off, because names and output are users' text."""

import io
import json
import os
import sys
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, NoReturn, TextIO

from tiltyard.files import printable

if TYPE_CHECKING:
    from rich.console import Console

for _stream in (sys.stdout, sys.stderr):
    # Not every locale can hold every name, and what goes to a file or a pipe must lose nothing.
    if isinstance(_stream, io.TextIOWrapper):
        _stream.reconfigure(encoding=None if _stream.isatty() else "utf-8", errors="replace")

_is_stdout_for_json = False


def __getattr__(name: str) -> "Console":
    """`out` and `err` are made on first use: rich is slow to import, and plain lines do without it."""
    if name not in ("out", "err"):
        raise AttributeError(name)
    return _console(name)


@cache
def _console(name: str) -> "Console":
    from rich.console import Console

    return Console(markup=False, highlight=False, emoji=False, stderr=name == "err" or _is_stdout_for_json)


def is_terminal(name: str = "out") -> bool:
    """Whether what is said can be styled and redrawn."""
    may_be = _stream_of(name).isatty() or "FORCE_COLOR" in os.environ or "TTY_COMPATIBLE" in os.environ
    return may_be and _console(name).is_terminal


def _stream_of(name: str) -> TextIO:
    return sys.stderr if name == "err" or _is_stdout_for_json else sys.stdout


def _print(name: str, text: str, style: str | None) -> None:
    if is_terminal(name):
        _console(name).print(printable(text), style=style, soft_wrap=True)
    else:
        print(printable(text).expandtabs(), file=_stream_of(name), flush=True)


def say(text: str = "", style: str | None = None) -> None:
    _print("out", text, style)


def keep_stdout_for_json(wanted: bool) -> None:
    """What is said from now on goes to standard error."""
    global _is_stdout_for_json
    _is_stdout_for_json = wanted
    if _console.cache_info().currsize:
        _console("out").stderr = wanted


def print_json(values: Mapping[str, object]) -> None:
    print(json.dumps({"format": 1, **values}, indent=2), flush=True)


def notify(text: str) -> None:
    _print("err", text, "yellow")


def fail(text: str, status: int) -> NoReturn:
    _print("err", text, "red")
    sys.exit(status)
