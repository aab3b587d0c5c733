"""Plays rated games on PostgreSQL and two one-core machines, breaks things at random, and audits the result.

The machines are the nodes of a Ray cluster, or workers. Each has a network namespace with no route out, and a
small bundle disk, so this needs root. Workers also need libfaketime. Games are added for as long as faults
remain. The long form is `--games 1000 --faults 300`. Exits with 1 if the audit fails.
"""

import argparse
import random
import signal
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.fault_parts.cluster import ClusterFaults
from benchmarks.fault_parts.processes import Census, holds_within
from benchmarks.fault_parts.workers import WorkerFaults
from tests.league.cluster import can_make_networks

SITES = {"cluster": ClusterFaults, "workers": WorkerFaults}


def run(options, folder):
    chooser, census, weights = random.Random(options.seed), Census(), SITES[options.on].kinds()
    plan = chooser.sample(options.only, len(options.only))
    weighted = [kind for kind in options.only for _ in range(weights[kind])]
    while len(plan) < options.faults:
        plan += chooser.sample(weighted, len(weighted))
    del plan[options.faults :]
    with ExitStack() as stack:
        site = SITES[options.on](stack, folder, options)
        scheduler = threading.Thread(target=site.schedule.run, args=[census], daemon=True)
        scheduler.start()
        stalled, began = [], time.monotonic()
        for number, kind in enumerate(plan, 1):
            if not site.schedule.await_a_game():
                stalled = [f"before fault {number}"]
                break
            time.sleep(chooser.uniform(0, 1))
            print(f"{time.monotonic() - began:4.0f} s, fault {number}: {kind.replace('_', ' ')}", flush=True)
            census.take()
            getattr(site, kind)()
        site.schedule.wants_more = False
        scheduler.join(0 if stalled else 180 + 5 * options.games)
        verdicts = {"Games go on after each fault": stalled, "Every game ends": scheduler.is_alive()}
        verdicts |= site.verdicts()
        if options.logs or any(verdicts.values()):
            print(*(f"\n--- {name}\n{log}" for name, log in site.logs().items()))
        print("\nFaults:", ", ".join(f"{count} {kind}" for kind, count in sorted(Counter(plan).items())))
        holds_within(30, lambda: not census.leftovers())
        return verdicts | {"No process or control group is left": census.leftovers() + site.strays()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--on", choices=SITES, default="cluster")
    parser.add_argument("--games", type=int, default=30, help="at least this many")
    parser.add_argument("--faults", type=int, help="the default is one of each kind")
    kinds = "; ".join(f"{name}: {', '.join(site.kinds())}" for name, site in SITES.items())
    parser.add_argument("--only", nargs="+", metavar="KIND", help=kinds)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--logs", action="store_true", help="show the logs even if all is well")
    options = parser.parse_args()
    options.only = options.only or list(SITES[options.on].kinds())
    options.faults = len(options.only) if options.faults is None else options.faults
    if not set(options.only) <= set(SITES[options.on].kinds()):
        parser.error(f"--only takes these. {kinds}")
    if not can_make_networks():
        parser.error("run it as root, with iproute2 installed")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    began = time.monotonic()
    # Short, since Ray's sockets are beneath it.
    with tempfile.TemporaryDirectory(prefix="faults-") as folder:
        verdicts = run(options, Path(folder))
    print(f"\n{options.faults} faults in {time.monotonic() - began:.0f} s, with seed {options.seed}")
    print(
        *(f"{promise}: {f'NO: {broken}' if broken else 'yes'}" for promise, broken in verdicts.items()),
        sep="\n",
    )
    return any(verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
