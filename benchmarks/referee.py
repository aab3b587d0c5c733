"""Scripted games between instant agents, one at a time, beside a harness with no sandbox.

    python benchmarks/referee.py [--games 30] [--rounds 3] [--fastchess PATH] [--no-import]

Each time is the best of its rounds, and each round also gives a ratio of its own.
All include the start of the command and of its processes.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import chess
import psutil

from tiltyard.players import zip_agent
from tiltyard.records import jsonl
from tiltyard.sandbox.runtimes.assembly import Needs, Runtimes

PLIES = 200
PARTS = Path(__file__).with_name("referee_parts")
MB = 1024 * 1024
unconfined = dict(os.environ)


def scripted_game():
    """Each FEN and its move, for the first seeded game that no rule ends early."""
    for seed in range(1000):
        chooser, board, moves = random.Random(seed), chess.Board(), {}
        while len(moves) < PLIES and not board.outcome(claim_draw=True):
            move = chooser.choice(sorted(move.uci() for move in board.legal_moves))
            moves[board.fen()] = move
            board.push_uci(move)
        if len(moves) == PLIES:
            return moves
    raise AssertionError("no seed gave a long game")


def write_agent(folder, moves, imports=(), chatter=0):
    shutil.copytree(PARTS, folder)
    (folder / "script.json").write_text(json.dumps({"moves": moves, "imports": imports, "chatter": chatter}))
    return folder


def baseline(python, agent, games):
    subprocess.run([python, agent / "harness.py", str(games), str(PLIES)], check=True, env=unconfined)


def match_command(agent, games, *flags):
    options = ["--games", str(games), "--concurrency", "1", "--set", f"ply_cap={PLIES}", *map(str, flags)]
    return [sys.executable, "-m", "tiltyard", "match", agent, agent, "--rules", "chessathon", *options]


def tiltyard(agent, games, record_file, *flags):
    record_file.unlink(missing_ok=True)
    subprocess.run(
        match_command(agent, games, "--jsonl", record_file, *flags), check=True, capture_output=True
    )


def charged_ms(record_file, games):
    records = list(jsonl.read(record_file))
    assert [(len(record.moves), record.sandbox) for record in records] == [(PLIES, "bubblewrap")] * games
    return [move.ms for record in records for move in record.moves]


def fastchess(binary, python, agent, games, restart):
    engine = [f"cmd={python}", f"args={agent / 'bare.py'} uci", f"restart={restart}", "tc=120+0.5"]
    command = [binary, "-engine", "name=a", "-engine", "name=b", "-each", *engine, "-concurrency", "1"]
    command += ["-rounds", str(games // 2), "-repeat", "-maxmoves", str(PLIES // 2)]
    done = subprocess.run(
        command, cwd=agent.parent, env=unconfined, check=True, capture_output=True, text=True
    )
    assert done.stdout.count("Draw by adjudication") == games, done.stdout[-500:]


def referee_peak_mb(agent):
    peak = 0
    with subprocess.Popen(match_command(agent, 2), stdout=subprocess.DEVNULL) as match:
        while match.poll() is None:
            with suppress(psutil.Error, OSError, IndexError):
                for child in psutil.Process(match.pid).children():
                    if "tiltyard.referee.process" in child.cmdline():
                        status = Path(f"/proc/{child.pid}/status").read_text()
                        peak = max(peak, int(status.split("VmHWM:")[1].split()[0]) / 1024)
            time.sleep(0.02)
    assert match.returncode == 0 and peak
    return peak


def timed_rounds(contenders, rounds):
    """Rounds are interleaved, so that a busy spell slows every contender alike."""
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, run in contenders.items():
            began = time.perf_counter()
            run()
            times[name].append(time.perf_counter() - began)
    return times


def report(times, reference):
    for name, own in times.items():
        ratios = [theirs / ours for theirs, ours in zip(times[reference], own, strict=True)]
        print(
            f"{name:<30}{min(own):6.2f} s  {min(times[reference]) / min(own):5.2f} times the baseline's speed"
            f"  (by round: median {statistics.median(ratios):.2f}, {min(ratios):.2f} to {max(ratios):.2f})"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=30)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--fastchess", type=Path, help="a fastchess binary to measure too")
    parser.add_argument("--no-import", action="store_true", help="the agents do not import python-chess")
    options = parser.parse_args()
    games, moves = options.games, scripted_game()
    runtime = Runtimes(print).resolve(Needs(zip_agent.CONTRACT.python))
    # The baseline and fastchess get the same Python and python-chess as a sandbox has.
    python, unconfined["PYTHONPATH"] = runtime.python.executable, str(runtime.layers["base"])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        agent = write_agent(folder / "scripted", moves, [] if options.no_import else ["chess"])
        cold, forked = folder / "cold.jsonl", folder / "forked.jsonl"
        contenders = {
            "baseline, no sandbox": lambda: baseline(python, agent, games),
            "tiltyard match": lambda: tiltyard(agent, games, cold),
            "tiltyard match --snapshot": lambda: tiltyard(agent, games, forked, "--snapshot"),
        }
        if binary := options.fastchess and options.fastchess.resolve():
            contenders["fastchess, engines restarted"] = lambda: fastchess(binary, python, agent, games, "on")
            contenders["fastchess, engines kept"] = lambda: fastchess(binary, python, agent, games, "off")
        report(timed_rounds(contenders, options.rounds), "baseline, no sandbox")
        for label, file in (("cold", cold), ("snapshot", forked)):
            cuts = statistics.quantiles(charged_ms(file, games), n=100)
            print(f"charged for a move, {label}: median {cuts[49]:.3f} ms, 99th percentile {cuts[98]:.3f} ms")
        peak = referee_peak_mb(write_agent(folder / "loud", moves, chatter=4 * MB))
        print(f"referee's peak memory while agents print 4 MB a move: {peak:.0f} MB")


if __name__ == "__main__":
    main()
