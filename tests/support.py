"""Helpers that tests in several folders share."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

SHARED_CASES = Path(__file__).parents[2] / "shared" / "cases"


def shared_case(name):
    """A large case file that is kept outside the repository."""
    path = SHARED_CASES / name
    if not path.exists():
        pytest.skip(f"{name} is not beside this checkout")
    return path


def require(found, what):
    """Skips for want of a tool, except in CI, where that is a failure."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")
    return found


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).encode())
    return folder


def tiltyard(*arguments, **options):
    """Runs the real command."""
    command = [sys.executable, "-m", "tiltyard", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def eventually(condition, timeout_s=60):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def pieces_in(fen):
    """The letter on each occupied square, such as {"e1": "K"}."""
    cells = "".join("." * int(each) if each.isdigit() else each for each in fen.split()[0].replace("/", ""))
    squares = (file + rank for rank in "87654321" for file in "abcdefgh")
    return {square: cell for square, cell in zip(squares, cells, strict=True) if cell != "."}
