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

# Each of these keeps a worker for a minute or more. Started last, it would leave the others idle.
_LONGEST_FILES = (
    "tests/work/test_faults.py",
    "tests/league/events/test_whole_season.py",
    "tests/league/test_serve.py",
    "tests/league/pages/test_in_browser.py",
    "tests/players/test_libraries.py",
    "tests/players/test_blame.py",
)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """The longest files first, and then the site's, since the rest are short enough to fill the gaps."""
    order = (*_LONGEST_FILES, "tests/league/", "")
    items.sort(key=lambda item: next(turn for turn, path in enumerate(order) if item.nodeid.startswith(path)))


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
