"""`tiltyard node`: start a cluster, or join one."""

import signal
import threading
from typing import Annotated

import typer

from tiltyard.cli import options
from tiltyard.cli.terminal import say
from tiltyard.faults import InputError, PlatformFault
from tiltyard.work.cluster.settings import DEFAULT_PORT


def command(
    head: Annotated[bool, typer.Option("--head", help="Start a cluster here.")] = False,
    join: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Join the cluster of this head.")
    ] = None,
    port: Annotated[int, typer.Option(min=1, max=65535, help="The head's port.")] = DEFAULT_PORT,
    host: Annotated[
        str | None, typer.Option(metavar="IP", help="The address that others reach it at.")
    ] = None,
    cores: Annotated[
        int | None, typer.Option(metavar="N", min=0, help="Default: all. 0 plays nothing.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="For records. Default: the host's name.")] = None,
    accept_gaps: Annotated[
        str,
        typer.Option(envvar="TILTYARD_ACCEPT_GAPS", metavar="LIMIT,...", help="Play without these limits."),
    ] = "",
    sandbox: options.SandboxName = None,
) -> None:
    """Run this machine as a node of a cluster, until Ctrl-C."""
    from tiltyard.work.cluster.node import NodeRequest, run_node

    if head == bool(join):
        raise InputError("Give either --head, to start a cluster, or --join ADDRESS.")
    if name is not None and not name.replace("-", "").replace("_", "").isalnum():
        raise InputError("A node's --name has only letters, digits, - and _.")
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    request = NodeRequest(
        join=join,
        host=host,
        port=port,
        cores=cores,
        name=name,
        sandbox=sandbox,
        accepted_gaps=accept_gaps.split(","),
    )
    try:
        run_node(request, stop, say)
    except PlatformFault:
        if not stop.is_set():
            raise
