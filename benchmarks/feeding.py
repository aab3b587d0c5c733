"""What it costs a site to feed 1,000 cores of Chessathon games, through a real Ray cluster.

That is 500 games of 300 s at once. Here a Swiss has 20 at once, and time runs 25 times as fast: the node
plays a script, and checkpoints come as much sooner. So moves and results arrive at the same rate.
It runs itself again in a network namespace with no route out, so it needs root.
Exits with 1 above half a core.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.coordinator import PLIES, cpu_seconds, open_site, scripted_game
from tests.league.cluster import WorkerProcess
from tests.support import eventually, tiltyard
from tests.work.nodes import ADDRESS, NodeProcess, cut_off, is_cut_off
from tiltyard.records.events import Loading, Started

AT_ONCE, GAME_S, HASTE, TARGET_CORES = 500, 300, 25, 0.5
LOADING_S = 1
COMPETITION = 'rules = "chessathon"\n[limits]\nmemory_mb = 128\n[[stages]]\nformat = "swiss"\nrounds = {}\n'


def be_a_node():
    from tiltyard.arena.supervisor import Supervisor
    from tiltyard.work.local import LocalPool

    real_play, real_nodes = Supervisor.play, LocalPool.nodes
    record, events = scripted_game()

    def play(self, spec, *, on_event=None, **options):
        if on_event is None:
            return real_play(self, spec, **options)
        on_event(Loading())
        time.sleep(LOADING_S)
        on_event(Started(record.start_fen, events[0].clocks_ms))
        for event in events:
            time.sleep(GAME_S / HASTE / PLIES)
            on_event(event)
        return record

    Supervisor.play = play
    LocalPool.nodes = lambda self: [replace(real_nodes(self)[0], cores=2 * AT_ONCE // HASTE)]


def be_a_worker():
    from tiltyard.league.bootstrap import set_up

    set_up()
    from tiltyard.league.play import scribe

    scribe._CHECKPOINT_EVERY_S /= HASTE


def measure(rounds, folder, stack):
    os.environ.update(RAY_AUTH_TOKEN_PATH=str(folder / "token"), RAY_TMPDIR=str(folder))
    server = open_site(stack, folder)
    from tests.league.events.running import Run
    from tests.league.factories import make_user
    from tiltyard.league.play.models import Game

    head = stack.enter_context(NodeProcess("head", folder))
    stack.enter_context(NodeProcess("east", folder, program=[__file__]))
    feeder = WorkerProcess(
        "feeder", folder, {"TILTYARD_CLUSTER": ADDRESS}, ["--queues", "chores"], (), [__file__]
    )
    stack.enter_context(feeder)
    run, round_size = Run(make_user(organiser=True), COMPETITION.format(rounds + 1)), AT_ONCE // HASTE
    for number in range(2 * round_size):
        run.add_version(run.join(), {"agent.py": f"# {number}".encode()})
    run.amend(run.start.isoformat(), (datetime.now(UTC) + timedelta(seconds=2)).isoformat())

    def await_rounds(count):
        finished = Game.objects.filter(status="finished")
        eventually(lambda: time.sleep(0.5) or finished.count() >= count * round_size, 600)
        gateway = [
            it.pid for it in psutil.Process(feeder.process.pid).children() if "gateway" in it.cmdline()[-1]
        ]
        spent = [cpu_seconds(pids) for pids in ([server], [feeder.process.pid], gateway)]
        ray = sum(sum(member.cpu_times()[:2]) for member in head.family())
        return {"PostgreSQL": spent[0], "the worker": spent[1] - spent[2], "its Ray driver": spent[2]}, ray

    # The first round starts Ray's processes, and fetches the bundles.
    (before, ray_before), (after, ray_after) = await_rounds(1), await_rounds(rounds + 1)
    each_ms = {part: 1000 * (after[part] - before[part]) / (rounds * round_size) for part in after}
    cores = sum(each_ms.values()) / 1000 * AT_ONCE / GAME_S
    print("CPU for each game:", ", ".join(f"{ms:.0f} ms in {part}" for part, ms in each_ms.items()))
    print(f"Ray's head takes {1000 * (ray_after - ray_before) / (rounds * round_size):.0f} ms more")
    print(f"{2 * AT_ONCE} cores of games are fed by {cores:.2f} of a core (target: {TARGET_CORES})")
    return cores > TARGET_CORES


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="feeding-") as folder, ExitStack() as stack:
        if not is_cut_off():
            # Builds the runtime of the trial games, while there is a network.
            tiltyard("doctor")
            return subprocess.run(cut_off(sys.executable, *sys.argv)).returncode
        return measure(options.rounds, Path(folder), stack)


if __name__ == "__main__":
    if role := {"node": be_a_node, "worker": be_a_worker}.get("".join(sys.argv[1:2])):
        from tiltyard.cli.app import main

        role()
    sys.exit(main())
