"""`tiltyard uci`."""

import contextlib
import signal
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from tiltyard.cli import model_options, options
from tiltyard.cli.match.flags import SNAPSHOT_HELP

_LINE_LIMIT_BYTES = 1 << 20


def command(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help="Any chess agent.")],
    rules: options.Rules = None,
    overrides: options.Overrides = None,
    snapshot: Annotated[bool, typer.Option("--snapshot", help=SNAPSHOT_HELP)] = False,
    data: options.Data = None,
    sandbox: options.SandboxName = None,
    endpoints: model_options.Endpoints = None,
    models: model_options.Models = None,
    key_variables: model_options.KeyVariables = None,
) -> None:
    """Run an agent as a UCI engine, for cutechess, fastchess or lichess-bot."""
    from tiltyard.cli.match.running import connections_of
    from tiltyard.cli.playing import open_supervisor
    from tiltyard.intake.resolve import resolve_agents
    from tiltyard.players.base import Seat
    from tiltyard.workbench.uci_session import UciSession

    connections = connections_of(endpoints, models, key_variables)
    [resolved], rule_set = resolve_agents(
        [agent], rules=rules, overrides=overrides, data=data, connections=connections
    )
    seat = Seat(resolved, rule_set, snapshot=snapshot)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_supervisor(sandbox) as supervisor:
        supervisor.prepare(seat, "chess")
        # The other program decides how many engines run at once, and most of them are idle.
        with supervisor.player(seat, "chess", leased=False) as player, contextlib.suppress(BrokenPipeError):
            UciSession(player, seat, lambda line: print(line, flush=True)).run(_input_lines())


def _input_lines() -> Iterator[str]:
    """Not through sys.stdin: Python aborts at exit if another thread is still reading that."""
    with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
        while line := stream.readline(_LINE_LIMIT_BYTES):
            yield line.decode(errors="replace")
