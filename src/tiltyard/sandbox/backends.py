"""The back ends by name. Each is imported on use, because some import only on Linux."""

import sys

from tiltyard.faults import InputError
from tiltyard.sandbox.base import Backend


def open_backend(name: str | None) -> Backend:
    if name == "none" or (name is None and sys.platform != "linux"):
        from tiltyard.sandbox.plain import Plain

        return Plain()
    if sys.platform == "linux" and name in (None, "bubblewrap"):
        from tiltyard.sandbox.bubblewrap.backend import Bubblewrap

        return Bubblewrap()
    if name in ("docker", "podman"):
        from tiltyard.sandbox.containers.backend import Docker, Podman

        return Docker() if name == "docker" else Podman()
    raise InputError(f"There is no sandbox called {name!r} on this system. Leave `--sandbox` out.")
