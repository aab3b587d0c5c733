"""The list of commands. Every module here whose name is in COMMANDS defines `command`."""

import importlib
from typing import Annotated

import typer

COMMANDS = [
    "init", "check", "match", "compare", "tune", "rate", "suite", "review", "replay", "pack", "submit", "uci",
    "evaluate", "tournament", "standings", "serve", "worker", "node", "backup", "restore", "games", "rules",
    "runtime", "doctor",
]  # fmt: skip


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"tiltyard {version('tiltyard')}")
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show it.")] = False,
) -> None:
    """Competitions between game-playing programs."""


def build_app(arguments: list[str]) -> typer.Typer:
    """Imports only the command that was asked for, so that it starts quickly."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_root)
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        command = importlib.import_module(f"tiltyard.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app
