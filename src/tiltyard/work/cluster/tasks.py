"""What Ray runs on a node. A task holds the order's place there, and passes it to the node's service."""

import os
import select
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tiltyard.files import cache_dir
from tiltyard.sandbox.channel import Channel

FOLDER_VARIABLE = "TILTYARD_NODE_FOLDER"
_START_LIMIT_S = 600
_BATCH_S = 0.05


def relay(parcel: bytes | None, enclosed: dict[str, Any]) -> Iterator[list[bytes]]:
    """Yields the service's messages in batches, still pickled, so that a task need import almost nothing."""
    import ray

    with _connect() as connection:
        channel = Channel(connection)
        channel.send((parcel, {name: ray.get(reference) for name, reference in enclosed.items()}))
        # Tells the gateway that the order has its place.
        yield []
        batch: list[bytes] = []
        sent_at = 0.0
        while True:
            # Short waits, since a cancellation reaches only running Python.
            if select.select([connection], [], [], _BATCH_S)[0]:
                try:
                    batch.append(channel.receive()[0])
                except (EOFError, OSError):
                    yield batch
                    return
            if batch and time.monotonic() > sent_at + _BATCH_S:
                yield batch
                batch, sent_at = [], time.monotonic()


def _connect() -> socket.socket:
    import ray
    from filelock import FileLock

    if given := os.environ.get(FOLDER_VARIABLE):
        return _open(Path(given))
    folder = cache_dir() / "nodes" / ray.get_runtime_context().get_node_id()[:8]
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        deadline, has_started = time.monotonic() + _START_LIMIT_S, False
        while True:
            try:
                return _open(folder)
            except OSError:
                if time.monotonic() > deadline:
                    raise
            if not has_started:
                has_started = True
                service = [sys.executable, "-P", "-m", "tiltyard.work.cluster.service"]
                command = [*service, str(folder), str(os.getppid())]
                subprocess.run(command, stdin=subprocess.DEVNULL, start_new_session=True, check=True)
            time.sleep(0.1)


def _open(folder: Path) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(folder / "socket"))
    except OSError:
        connection.close()
        raise
    return connection
