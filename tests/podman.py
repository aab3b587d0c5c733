"""Podman with the image that scripts/services.sh builds, so that no test pulls one."""

import shutil
import subprocess
from contextlib import contextmanager

import pytest

from tests.support import require

RUNTIME = "runc"


def podman(*words):
    return subprocess.run(["podman", "--runtime", RUNTIME, *words], capture_output=True, text=True).stdout


@contextmanager
def podman_settings():
    require(
        shutil.which("podman") and podman("images", "-q", "localhost/tiltyard-tests"), "Podman's test image"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILTYARD_CONTAINER_IMAGE", "localhost/tiltyard-tests:{python}")
        patch.setenv("TILTYARD_CONTAINER_RUNTIME", RUNTIME)
        yield
