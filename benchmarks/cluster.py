"""A Ray head and two one-core nodes, beside this machine's own pool: analysis, and a match.

It runs itself again in a network namespace with no route out, so it needs root.
Exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.analysis import make_game
from benchmarks.coordinator import AGENT
from tests.work.nodes import ADDRESS, NodeProcess, cut_off, is_cut_off
from tiltyard.analysis.assessment import assess_game, positions_of, summarise
from tiltyard.analysis.cache import FileCache
from tiltyard.sandbox.portability import allowed_cores
from tiltyard.work.analysing import PoolAnalyser
from tiltyard.work.opening import open_pool_for_analysis

ANALYSIS_TARGET, MATCH_TARGET = 1.8, 0.9
# The agents think for 0.1 s a move, so a game lasts four seconds.
RULES = ["--set", "ponder=false", "--set", "ply_cap=40"]


def score(records, depth, cluster):
    """The ACPL, and the seconds that it took once connected."""
    fens = [fen for record in records for fen in positions_of(record)]
    with open_pool_for_analysis(cluster, print) as pool, tempfile.TemporaryDirectory() as folder:
        cache = FileCache(Path(folder) / "analysis.sqlite3")
        PoolAnalyser(pool, 1, cache=cache).analyse(fens[:8])
        began = time.perf_counter()
        evaluations = PoolAnalyser(pool, depth, cache=cache).analyse(fens)
        took_s = time.perf_counter() - began
    return summarise([assess_game(record, evaluations) for record in records]).acpl.mean, took_s


def match(folder, games, *more):
    """The seconds that the whole command takes."""
    (agent := folder / "agent").mkdir(exist_ok=True)
    (agent / "agent.py").write_text(AGENT)
    command = [sys.executable, "-m", "tiltyard", "match", agent, agent, "--games", str(games), *RULES, *more]
    began = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def measure(options, folder):
    records, cores = [make_game(number) for number in range(1, options.scored + 1)], allowed_cores()
    os.environ.update(RAY_AUTH_TOKEN_PATH=str(folder / "token"), RAY_TMPDIR=str(folder))
    home_acpl, home_s = score(records, options.depth, None)
    local_s = match(folder, options.games)
    with NodeProcess("head", folder), NodeProcess("east", folder, cores[0]):
        one_acpl, one_s = score(records, options.depth, ADDRESS)
        with NodeProcess("west", folder, cores[1]):
            two_acpl, two_s = score(records, options.depth, ADDRESS)
            cluster_s = match(folder, options.games, "--cluster", ADDRESS)
    print(
        f"Analysis at depth {options.depth}: {one_s:.1f} s on one node, {two_s:.1f} on two, {home_s:.1f} here"
    )
    print(f"{options.games} games: {cluster_s:.1f} s on two nodes, {local_s:.1f} s here")
    gain, share = one_s / two_s, local_s / cluster_s
    return {
        "The ACPL is the same on all three": home_acpl == one_acpl == two_acpl,
        f"Two nodes analyse {ANALYSIS_TARGET} times as fast as one ({gain:.2f})": gain >= ANALYSIS_TARGET,
        f"A match has {MATCH_TARGET:.0%} of the local pool's speed ({share:.0%})": share >= MATCH_TARGET,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, default=20)
    parser.add_argument("--scored", type=int, default=4, help="games of 16 plies to analyse")
    parser.add_argument("--games", type=int, default=40, help="in the match")
    options = parser.parse_args()
    if len(allowed_cores()) != 2:
        parser.error("run it on two cores, with taskset if there are more")
    with tempfile.TemporaryDirectory(prefix="cluster-") as folder:
        if not is_cut_off():
            # Builds the agents' runtime, while there is a network.
            match(Path(folder), 1)
            return subprocess.run(cut_off(sys.executable, *sys.argv)).returncode
        verdicts = measure(options, Path(folder))
    print("", *(f"{target}: {'yes' if met else 'NO'}" for target, met in verdicts.items()), sep="\n")
    return not all(verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
