"""Printing. Markup is off, because names and output are users' text."""

import io
import json
import sys
from collections.abc import Mapping
from typing import NoReturn

from rich.console import Console

from tiltyard.files import printable

for _stream in (sys.stdout, sys.stderr):
    # Not every locale can hold every name, and what goes to a file or a pipe must lose nothing.
    if isinstance(_stream, io.TextIOWrapper):
        _stream.reconfigure(encoding=None if _stream.isatty() else "utf-8", errors="replace")

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str = "", style: str | None = None) -> None:
    out.print(printable(text), style=style, soft_wrap=True)


def keep_stdout_for_json(wanted: bool) -> None:
    """What is said from now on goes to standard error."""
    out.stderr = wanted


def print_json(values: Mapping[str, object]) -> None:
    print(json.dumps({"format": 1, **values}, indent=2), flush=True)


def notify(text: str) -> None:
    err.print(printable(text), style="yellow", soft_wrap=True)


def fail(text: str, status: int) -> NoReturn:
    err.print(printable(text), style="red", soft_wrap=True)
    sys.exit(status)
