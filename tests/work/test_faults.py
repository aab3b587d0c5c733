"""The short form of the fault run. It starts its own PostgreSQL, so it stays out of the site's tests."""

import subprocess
import sys

import pytest

from tests.league.cluster import can_make_networks
from tests.league.server import ROOT
from tests.support import require


@pytest.mark.slow
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("machines", ["cluster", "workers"])
def test_one_fault_of_each_kind_costs_nobody_a_game(machines):
    require(can_make_networks(), "root with iproute2")
    command = [sys.executable, ROOT / "benchmarks/faults.py", "--on", machines]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
