"""`tiltyard runtime`: the Pythons and libraries that agents get."""

import typer

from tiltyard.arena.health import build_runtimes, runtime_statuses, runtimes_of
from tiltyard.cli import options
from tiltyard.cli.terminal import notify, say
from tiltyard.faults import PlatformFault
from tiltyard.sandbox.runtimes.assembly import Runtimes

command = typer.Typer(no_args_is_help=True, help="Build the Pythons and libraries that agents get.")


@command.command()
def build(sandbox: options.SandboxName = None) -> None:
    """Install every promised library now, so that no game waits for one."""
    with runtimes_of(sandbox, notify) as runtimes:
        shortfalls = build_runtimes(runtimes)
        show_runtimes(runtimes)
    if shortfalls:
        raise PlatformFault(" ".join(shortfalls))


def show_runtimes(runtimes: Runtimes) -> None:
    say(f"Agent runtimes, in {runtimes.folder}", "bold")
    for status in runtime_statuses(runtimes):
        if status.found_python is None:
            wanted = status.promised_python
            say(f"  {status.contract:<10}Python {wanted} is missing; the nearest stands in.", "yellow")
            say(f"  {'':<10}Fix: `uv python install {wanted}`, or install it with pyenv or your system.")
            continue
        names = {"chess, numpy" if name == "base" else name: built for name, built in status.built.items()}
        ready = ", ".join(name for name, built in names.items() if built) or "nothing yet"
        later = ", ".join(name for name, built in names.items() if not built)
        text = f"Python {status.found_python} with {ready}" + (f"; on first use: {later}" if later else "")
        say(f"  {status.contract:<10}{text}")
