"""A model server keeps to the cores and memory that were leased for it."""

import sys
import threading

import psutil
import pytest

from tests.llm.test_models import model, servers_of, standin
from tiltyard.arena.model_trial import try_model
from tiltyard.arena.serving import serving
from tiltyard.arena.serving.limits import allot
from tiltyard.arena.serving.process import ServerFailed
from tiltyard.arena.supervisor import Supervisor
from tiltyard.intake.llm.agents import Connection, ModelSettings, model_agent, with_connection
from tiltyard.intake.resolve import house_agent
from tiltyard.players.base import Seat
from tiltyard.referee.game import Stopped
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import load_rules
from tiltyard.workbench.evaluation import plan_baseline

pytestmark = [
    pytest.mark.usefixtures("own_cache"),
    pytest.mark.skipif(sys.platform != "linux", reason="Linux"),
]


def after(seconds):
    event = threading.Event()
    timer = threading.Timer(seconds, event.set)
    timer.daemon = True
    timer.start()
    return event


def test_no_other_work_gets_a_servers_cores(sandboxed, tmp_path):
    with serving(sandboxed, [model(tmp_path)], standin(tmp_path, cores=1)) as [connection]:
        [server] = servers_of(psutil.Process())
        [core] = connection.cores
        assert {core} == {
            each for thread in server.threads() for each in psutil.Process(thread.id).cpu_affinity()
        }
        with pytest.raises(Stopped), sandboxed.lease(sandboxed.core_count, stop=after(0.2)):
            pass
    with sandboxed.lease(sandboxed.core_count, stop=after(30)) as lease:
        assert core in lease.cores


def test_its_games_run_on_its_own_lease_even_if_that_is_the_only_core(tmp_path):
    rules = load_rules("gcc").changed(ply_cap=2)
    with (
        Supervisor(cores=1) as supervisor,
        serving(supervisor, [model(tmp_path)], standin(tmp_path)) as [served],
    ):
        agent = with_connection(model_agent("m", ModelSettings(template="{{ FEN }}")), served)
        baseline = plan_baseline(agent, rules)
        assert supervisor.play(baseline.spec(1), stop=after(60)).termination == "ply_cap"
        assert len(try_model(supervisor, baseline.first).turns) == 3
        against_an_agent = GameSpec("chess", baseline.first, Seat(house_agent("random"), rules), rules)
        assert "leaves no core" in supervisor.play(against_an_agent, stop=after(60)).reason


@pytest.mark.parametrize("sandbox", [None, "none"])
def test_a_server_that_passes_its_memory_is_ended_and_says_so(tmp_path, sandbox):
    greedy, settings = model(tmp_path, takes_mb=400), standin(tmp_path, memory_mb=128)
    with (
        Supervisor(sandbox) as supervisor,
        pytest.raises(ServerFailed, match="memory_mb, is 128 MB"),
        serving(supervisor, [greedy], settings),
    ):
        pass


def test_a_model_has_the_same_limits_in_its_evaluation_and_beside_an_opponent(sandboxed, tmp_path):
    def limits(models, alone):
        settings = standin(tmp_path, models_at_once=2)
        with allot(sandboxed, settings, models, alone=alone, stop=after(30)) as allotment:
            return len(allotment.cores), allotment.memory_mb

    cores, memory_mb = sandboxed.core_count, sandboxed.leases.memory_mb
    assert limits(1, False) == limits(2, False) == (max(1, cores // 2), memory_mb // 4)
    assert limits(1, True) == (cores, memory_mb)


def test_an_endpoints_options_are_as_they_were_so_that_older_runs_resume():
    settings = ModelSettings(template="x", connection=Connection(endpoint="http://localhost/v1", model="m"))
    assert set(model_agent("m", settings).options["connection"]) == {
        "endpoint",
        "model",
        "key_variable",
        "socket",
    }
