"""A long match between instant movers at a very short clock, on every core.

Nobody should lose on time, and neither the referees nor the command should grow.
"""

import argparse
import contextlib
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import chess
import psutil

from tiltyard.files import MB
from tiltyard.records import jsonl

SAMPLE_EVERY_S = 1


def write_agent(folder, plies):
    """It looks each move up in one scripted game, so nearly all the time that it is charged is ours."""
    chance, board, script = random.Random(1), chess.Board(), {}
    while len(script) < plies:
        move = chance.choice(list(board.legal_moves))
        script[board.fen()] = move.uci()
        board.push(move)
        if board.outcome(claim_draw=True):
            board, script = chess.Board(), {}
    folder.mkdir()
    (folder / "agent.py").write_text(
        f"MOVES = {script}\n\ndef get_move(fen, time_left_ms):\n    return MOVES[fen]\n"
    )


def memory_mb(command):
    """The command's, and its largest referee's."""
    referees = [child for child in command.children() if "tiltyard.referee.process" in child.cmdline()]
    return command.memory_info().rss / MB, max(child.memory_info().rss for child in referees) / MB


def watch(arguments, records, log):
    """Samples memory from the first finished game on. Each sample also has the record file's size."""
    samples = []
    with subprocess.Popen([sys.executable, "-m", "tiltyard", *map(str, arguments)], stdout=log) as match:
        while match.poll() is None:
            with contextlib.suppress(psutil.Error, ValueError, FileNotFoundError):
                if size := records.stat().st_size:
                    samples.append((size, *memory_mb(psutil.Process(match.pid))))
            with contextlib.suppress(subprocess.TimeoutExpired):
                match.wait(SAMPLE_EVERY_S)
    if match.returncode:
        sys.exit(f"The match ended with status {match.returncode}.")
    return samples


def report(records, samples):
    endings, charged, lowest_ms = Counter(), [], float("inf")
    for record in jsonl.scan(records):
        endings[record.termination.value] += 1
        charged += [move.ms for move in record.moves]
        lowest_ms = min([lowest_ms, *(move.clock_ms for move in record.moves)])
    charged.sort()
    print(f"Endings: {dict(endings)}. Losses on time: {endings['flag']}. Lowest clock: {lowest_ms} ms.")
    middle, high = charged[len(charged) // 2], charged[len(charged) * 99 // 100]
    print(f"Charged a move: median {middle:.3f} ms, 99th percentile {high:.3f} ms, max {charged[-1]:.1f} ms.")
    if not samples:
        sys.exit("Memory was never sampled: no referee process was seen. Play more --games.")
    for column, name in ((2, "A referee"), (1, "The command")):
        early = next((sample for sample in samples if sample[0] > samples[-1][0] / 10), samples[0])[column]
        last, most = samples[-1][column], max(sample[column] for sample in samples)
        print(
            f"{name}: {early:.1f} MB after a tenth of the games, "
            f"{last:.1f} MB at the end ({last / early:.2f}x), {most:.1f} MB at most."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=2000)
    parser.add_argument("--plies", type=int, default=120)
    parser.add_argument("--tc", default="0.2+0.002")
    parser.add_argument("--cold", action="store_true", help="without snapshots, which takes far longer")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        agent, records, log = (Path(scratch, name) for name in ("instant", "games.jsonl", "log"))
        write_agent(agent, options.plies)
        # Without pondering a game takes one core, so there is a game on every core.
        arguments = ["match", agent, agent, "--games", options.games, "--tc", options.tc, "--jsonl", records]
        arguments += ["--set", f"ply_cap={options.plies}", "--set", "ponder=false"]
        began = time.monotonic()
        with log.open("w") as file:
            samples = watch(arguments + ([] if options.cold else ["--snapshot"]), records, file)
        print(log.read_text().partition("\n")[0])
        print(f"Took {time.monotonic() - began:.1f} s, at {options.plies} plies a game.")
        report(records, samples)


if __name__ == "__main__":
    main()
