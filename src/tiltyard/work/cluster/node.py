"""`tiltyard node`: this machine's service, and Ray's processes beside it."""

import os
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Collection
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from tiltyard.faults import InputError, PlatformFault
from tiltyard.files import cache_dir
from tiltyard.intake.store import BundleStore
from tiltyard.work.cluster import settings
from tiltyard.work.cluster.ray_node import RayNode
from tiltyard.work.cluster.service import Service
from tiltyard.work.cluster.tasks import FOLDER_VARIABLE

_TEND_S = 0.5
_MISSES_ALLOWED = 3


@dataclass(frozen=True, kw_only=True)
class NodeRequest:
    # The head's address, or None to be the head.
    join: str | None
    host: str | None
    port: int
    cores: int | None
    name: str | None
    sandbox: str | None
    accepted_gaps: Collection[str]


def run_node(request: NodeRequest, stop: threading.Event, say: Callable[[str], None]) -> None:
    """Until it is stopped. A node that loses its head joins again when that is back."""
    settings.require_ray()
    if request.join:
        settings.reach(request.join)
    else:
        _require_free(request.port)
        settings.make_token()
        settings.forget_last_head()
    with ExitStack() as stack:
        env, cores = {}, 0
        if request.cores != 0:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tiltyard-node-")))
            service = stack.enter_context(closing(_service(request, folder, say)))
            over = threading.Event()
            serving = threading.Thread(target=service.serve, args=[over.is_set])
            serving.start()
            stack.callback(serving.join)
            stack.callback(over.set)
            env, cores = {FOLDER_VARIABLE: str(folder)}, service.node.cores
        _take_part(request, cores, env, stop, say)
        while request.join and not stop.is_set():
            try:
                _take_part(request, cores, env, stop, say)
            except PlatformFault:
                time.sleep(2 * _TEND_S)
        if not stop.is_set():
            raise PlatformFault(f"Ray's processes ended. Its logs are under {settings.ray_folder()}.")


def _service(request: NodeRequest, folder: Path, say: Callable[[str], None]) -> Service:
    service = Service(
        folder,
        BundleStore(cache_dir() / "node-bundles" / (request.name or "node")),
        name=request.name,
        sandbox=request.sandbox,
        cores=request.cores,
        accepted=request.accepted_gaps,
        on_notice=say,
    )
    node = service.node
    say(
        f"{node.name}: {node.cores} core{'s' * (node.cores != 1)} at speed {node.speed:g}, in {node.sandbox}."
    )
    if node.refusal:
        say(f"For now it only analyses. {node.refusal}")
    return service


def _take_part(
    request: NodeRequest, cores: int, env: dict[str, str], stop: threading.Event, say: Callable[[str], None]
) -> None:
    if request.join:
        own, head = settings.reach(request.join)
        words = [f"--address={head}:{settings.parse_address(request.join)[1]}"]
        host: str | None = request.host or own
    else:
        words, host = ["--head", f"--port={request.port}", "--include-dashboard=false"], request.host
    ray = RayNode([*words, *([f"--node-ip-address={host}"] if host else [])], cores, stop.is_set, **env)
    try:
        say(f"Joined the cluster at {request.join}." if request.join else _how_to_use(ray.address))
        misses = 0
        while ray.is_alive() and not stop.is_set() and misses < _MISSES_ALLOWED:
            time.sleep(_TEND_S)
            misses = 0 if _is_there(request.join) else misses + 1
        if not stop.is_set():
            say("This node has lost the cluster.")
    finally:
        ray.stop()


def _is_there(head: str | None) -> bool:
    try:
        return head is None or bool(settings.reach(head))
    except PlatformFault:
        return False


def _require_free(port: int) -> None:
    try:
        socket.create_server(("", port)).close()
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used ({error.strerror}). Choose another with --port."
        ) from None


def _how_to_use(address: str) -> str:
    token = (
        "this RAY_AUTH_TOKEN" if os.environ.get("RAY_AUTH_TOKEN") else f"the token in {settings.token_file()}"
    )
    return (
        f"The cluster is at {address}. Keep it on a private network.\n"
        f"  To add a machine:  tiltyard node --join {address}\n"
        f"  To use it:         tiltyard match A B --cluster {address}\n"
        f"Others need {token}: in ~/.ray/auth_token, or in RAY_AUTH_TOKEN."
    )
