import shutil
from contextlib import nullcontext

import pytest

from tests.playing import Arena
from tests.podman import podman_settings
from tests.support import require
from tiltyard.arena.supervisor import Supervisor


@pytest.fixture(scope="module", params=["bubblewrap", pytest.param("podman", marks=pytest.mark.slow)])
def backend(request):
    """The name of each back end that makes the sandbox's promises."""
    require(shutil.which("bwrap"), "bubblewrap")
    with podman_settings() if request.param == "podman" else nullcontext():
        yield request.param


@pytest.fixture(scope="module")
def supervisor(backend):
    with Supervisor(backend) as supervisor:
        yield supervisor


@pytest.fixture
def arena(supervisor, tmp_path):
    yield Arena(supervisor, tmp_path)
    supervisor.pool.discard(lambda parked: True)


@pytest.fixture
def cgroups(supervisor):
    require(not supervisor.gaps, "a cgroup for each limit")
