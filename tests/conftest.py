import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from tests.playing import Arena
from tests.support import require
from tiltyard.arena.supervisor import Supervisor

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

# A test's output must not depend on the terminal that it runs in.
os.environ["COLUMNS"] = "120"


@pytest.fixture(scope="session", autouse=True)
def own_leases(tmp_path_factory):
    """So that the tests neither wait for a site on this machine, nor make it wait."""
    os.environ["TILTYARD_LEASE_DIR"] = str(tmp_path_factory.mktemp("leases"))


@pytest.fixture(scope="module")
def sandboxed():
    require(shutil.which("bwrap"), "bubblewrap")
    with Supervisor() as supervisor:
        yield supervisor


@pytest.fixture
def arena(sandboxed, tmp_path):
    yield Arena(sandboxed, tmp_path)
    sandboxed.pool.discard(lambda parked: True)
