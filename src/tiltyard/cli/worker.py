"""`tiltyard worker`: one more machine's cores for a site."""

import re
import socket
from typing import Annotated

import typer

from tiltyard.cli.site_options import ConfigFile, DataDir
from tiltyard.cli.terminal import notify
from tiltyard.faults import InputError


def command(
    name: Annotated[str | None, typer.Option(help="On the status page. The default is the host's.")] = None,
    queues: Annotated[
        str | None,
        typer.Option(metavar="A,B", help="Of games, validation, analysis, serving, chores and background."),
    ] = None,
    cores: Annotated[int | None, typer.Option(min=1, help="The most cores to play on.")] = None,
    data: DataDir = None,
    config: ConfigFile = None,
) -> None:
    """Play a site's games and check its uploads. SIGTERM lets running games finish."""
    from tiltyard.league.bootstrap import set_up
    from tiltyard.league.jobs import Queue

    name = name or socket.gethostname()[:64]
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        raise InputError("--name: use up to 64 letters, digits, dots, dashes and underscores.")
    try:
        chosen = [Queue(word.strip().lower()) for word in queues.split(",")] if queues else list(Queue)
    except ValueError:
        raise InputError(f"--queues: choose from {', '.join(Queue)}, with commas between.") from None
    set_up(data, config)

    from django.conf import settings

    from tiltyard.league.operations import preflight
    from tiltyard.league.operations.joining import require_site, rules_difference
    from tiltyard.league.worker.process import run_worker

    require_site()
    preflight.require_working_settings(plays=True, serves_models=Queue.SERVING in chosen)
    for warning in preflight.idle_settings(settings.SITE):
        notify(warning)
    run_worker(name, list(dict.fromkeys(chosen)), cores, why_leave=rules_difference)
