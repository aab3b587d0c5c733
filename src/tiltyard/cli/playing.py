"""What every command that runs agents does first."""

from tiltyard.arena.supervisor import Supervisor
from tiltyard.cli.terminal import notify
from tiltyard.work.opening import open_pool as _open_pool
from tiltyard.work.pool import Pool


def open_supervisor(sandbox: str | None) -> Supervisor:
    """A limit that cannot be enforced is said aloud, and the command goes on."""
    supervisor = Supervisor(sandbox, on_notice=notify)
    for gap in supervisor.gaps:
        notify(f"Not enforced: {gap}")
    return supervisor


def open_pool(sandbox: str | None, cluster: str | None) -> Pool:
    return _open_pool(sandbox, cluster, notify)
