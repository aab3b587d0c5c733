"""Asking git about an agent's folder."""

import os
import subprocess
from pathlib import Path

# The repository may be a stranger's, and its config could name a program to watch files or to fetch with.
_COMMAND = ("git", "-c", "core.fsmonitor=false")
_NO_FETCHING = {"GIT_ALLOW_PROTOCOL": ""}


def run_git(folder: Path, *arguments: str, **variables: str) -> str | None:
    """What it printed, or None if it failed. Raises FileNotFoundError if git is not installed."""
    done = subprocess.run(
        [*_COMMAND, *arguments],
        cwd=folder,
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    return None if done.returncode else os.fsdecode(done.stdout).rstrip("\r\n")


def ignored_in(folder: Path) -> frozenset[str]:
    """A folder of which everything is ignored is named once, with a slash. Empty outside a repository."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    try:
        listed = run_git(folder, "ls-files", *options, **_NO_FETCHING)
    except FileNotFoundError:
        listed = None
    return frozenset((listed or "").split("\0")) - {"", "./"}


def enclosing(name: str, ignored: frozenset[str]) -> str | None:
    """The outermost of them that is this name, or a folder above it."""
    parts = name.split("/")
    folders = ("/".join(parts[:depth]) + "/" for depth in range(1, len(parts)))
    return next((each for each in (*folders, name) if each in ignored), None)
