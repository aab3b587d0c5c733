"""The pool that a command asked for."""

from collections.abc import Callable

from tiltyard.arena.supervisor import Supervisor
from tiltyard.faults import InputError
from tiltyard.work.local import LocalPool
from tiltyard.work.pool import Pool, speed_warning


def open_pool(sandbox: str | None, cluster: str | None, on_notice: Callable[[str], None]) -> Pool:
    """What cannot be enforced here, and nodes that are unfit or unequal, are said aloud."""
    if not cluster:
        supervisor = Supervisor(sandbox, on_notice=on_notice)
        for gap in supervisor.gaps:
            on_notice(f"Not enforced: {gap}")
        return LocalPool(supervisor)
    if sandbox:
        raise InputError("A cluster's nodes have their own sandboxes. Give --sandbox to `tiltyard node`.")
    from tiltyard.work.cluster.pool import RayPool

    pool = RayPool(cluster)
    try:
        nodes = pool.nodes()
    except BaseException:
        pool.close()
        raise
    for text in (
        speed_warning(nodes),
        *(f"{node.name} plays no games. {node.refusal}" for node in nodes if node.refusal),
    ):
        if text:
            on_notice(text)
    return pool


def open_pool_for_analysis(cluster: str | None, on_notice: Callable[[str], None]) -> Pool:
    """No agent runs, so no sandbox is needed."""
    return open_pool(None, cluster, on_notice) if cluster else LocalPool(Supervisor("none"))
