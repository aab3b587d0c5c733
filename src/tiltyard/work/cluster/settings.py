"""How Ray is started and reached. It reaches out to other hosts by default, so all of that is turned off."""

import importlib.util
import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tiltyard.faults import InputError, Outage

DEFAULT_PORT = 6379
_CONNECT_LIMIT_S = 4
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Our own control groups hold memory. Ray's monitor would kill a task for what its neighbours use.
    "RAY_memory_monitor_refresh_ms": "0",
    "RAY_DEDUP_LOGS": "0",
    "RAY_enable_metrics_collection": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
}
# It only holds bundles on their way to a node, and spills to disk beyond this.
_OBJECT_STORE_BYTES = 256 * 2**20
# prctl(PR_SET_PDEATHSIG, SIGKILL): it dies with us, as Ray's processes do with it. Left over, they would keep
# the head's port, or take orders for a node that is gone.
_RAY_COMMAND = "import ctypes; ctypes.CDLL(None).prctl(1, 9); from ray.scripts.scripts import main; main()"


def require_ray() -> None:
    if importlib.util.find_spec("ray") is None:
        raise InputError(
            'A cluster needs Ray. Install Tiltyard with its extra: pip install ".[cluster]" in a clone.'
        )


def token_file() -> Path:
    return Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")


def has_token() -> bool:
    return bool(os.environ.get("RAY_AUTH_TOKEN")) or token_file().is_file()


def make_token() -> None:
    """One that is there already is kept, so that nodes can join a head that was restarted."""
    if not has_token():
        token_file().parent.mkdir(parents=True, exist_ok=True)
        token_file().touch(0o600)
        token_file().write_text(secrets.token_hex(32))


def ray_folder() -> Path:
    return Path(os.environ.get("RAY_TMPDIR") or os.environ.get("TMPDIR") or "/tmp", "ray")


def forget_last_head() -> None:
    """Ray takes a killed head for running, by this file, while any of its nodes is on this machine."""
    with suppress(OSError):
        (ray_folder() / "ray_current_cluster").unlink()


def environment() -> dict[str, str]:
    return {**os.environ, **_QUIET, **({"RAY_AUTH_MODE": "token"} if has_token() else {})}


def parse_address(address: str) -> tuple[str, int]:
    host, colon, port = address.strip().rpartition(":")
    host, port = (host, port) if colon else (port, str(DEFAULT_PORT))
    if not host or "/" in host or not port.isdecimal() or not 0 < int(port) < 65536:
        raise InputError(
            f"{address[:100]!r} is not a cluster's address. Give its head's, such as 10.0.0.5:6379."
        )
    return host, int(port)


def reach(address: str) -> tuple[str, str]:
    """Our own address on the way to the head, and the head's. Raises Outage."""
    try:
        with socket.create_connection(parse_address(address), _CONNECT_LIMIT_S) as connection:
            return connection.getsockname()[0], connection.getpeername()[0]
    except OSError as error:
        raise Outage(
            f"The cluster at {address} cannot be reached ({error.strerror or error}). "
            "Check the address, and that `tiltyard node --head` runs there."
        ) from None


def start_ray(words: Sequence[str], cores: int, log: Path, **env: str) -> "subprocess.Popen[bytes]":
    """It stays in the foreground of a session of its own, and ends what it started when it is terminated."""
    command = [sys.executable, "-P", "-c", _RAY_COMMAND, "start", "--block", "--disable-usage-stats"]
    sizes = [f"--num-cpus={cores}", f"--object-store-memory={_OBJECT_STORE_BYTES}"]
    with log.open("wb") as file:
        return subprocess.Popen(
            [*command, *sizes, *words],
            env=environment() | {"PYTHONUNBUFFERED": "1"} | env,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            start_new_session=True,
        )
