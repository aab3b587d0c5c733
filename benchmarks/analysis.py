"""Scores the same games on one core, on two, and from the cache.

    python benchmarks/analysis.py [--depth N] [--games N]

Exits with 1 if any two scores differ.
"""

import argparse
import random
import sys
import tempfile
import time
from pathlib import Path

from tiltyard.analysis import Analyser
from tiltyard.analysis.assessment import ENTRANT_TAG, assess_game, positions_of, summarise
from tiltyard.analysis.cache import FileCache
from tiltyard.games import CHESS
from tiltyard.records.game import GameRecord, MoveRecord
from tiltyard.sandbox.portability import allowed_cores

PLIES = 16


def make_game(number):
    """Seeded and aimless, like a small model's."""
    chance, position, moves = random.Random(number), CHESS.start(), []
    while len(moves) < PLIES and (legal := sorted(position.legal_moves())):
        moves.append(MoveRecord(uci=chance.choice(legal)))
        position.push(moves[-1].uci)
    return GameRecord(
        number=number,
        game="chess",
        white="a",
        black="b",
        start_fen=CHESS.start_fen,
        result="1/2-1/2",
        termination="ply_cap",
        reason="",
        moves=moves,
        tags={ENTRANT_TAG: "white" if number % 2 else "black"},
    )


def score(records, depth, cores, cache):
    """All that a command does once it has the games, asking Stockfish for its version included."""
    began = time.perf_counter()
    fens = [fen for record in records for fen in positions_of(record)]
    evaluations = Analyser(depth, cache=FileCache(cache)).analyse(fens, cores=cores)
    acpl = summarise([assess_game(record, evaluations) for record in records]).acpl.mean
    return acpl, evaluations, time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--depth", type=int, default=16)
    parser.add_argument("--games", type=int, default=5)
    arguments = parser.parse_args()
    cores = allowed_cores()[:2]
    if len(cores) < 2:
        sys.exit("This needs two cores.")
    records = [make_game(number) for number in range(1, arguments.games + 1)]
    with tempfile.TemporaryDirectory() as folder:
        # Imports SciPy and reads Stockfish from the disk, which only the first run would pay for.
        score(records[:2], 1, cores, Path(folder, "warm"))
        runs = {
            "one core": score(records, arguments.depth, cores[:1], Path(folder, "one")),
            "two cores": score(records, arguments.depth, cores, Path(folder, "two")),
            "two cores, games reversed": score(
                records[::-1], arguments.depth, cores, Path(folder, "reversed")
            ),
            "from the cache": score(records, arguments.depth, cores, Path(folder, "one")),
        }
    (acpl, evaluations, one_s), (*_, two_s), (*_, reversed_s), (*_, cached_s) = runs.values()
    print(f"{Analyser().engine}, depth {arguments.depth}, {len(evaluations)} positions")
    for name, (value, _, seconds) in runs.items():
        print(f"{name:<26} ACPL {value:.6f}  {seconds:7.2f} s")
    identical = all(run[:2] == (acpl, evaluations) for run in runs.values())
    print(f"Identical scores and evaluations: {'yes' if identical else 'NO'}")
    print(
        f"Speed on two cores: {2 * one_s / (two_s + reversed_s):.2f} times one core's (target: at least 1.8)"
    )
    print(f"From the cache: {cached_s / one_s:.2%} of one core's time (target: under 1%)")
    sys.exit(not identical)


if __name__ == "__main__":
    main()
