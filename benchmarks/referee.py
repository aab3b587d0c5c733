"""Scripted games between instant agents, one at a time, beside a harness with no sandbox, and fastchess.

    python benchmarks/referee.py [--fastchess PATH] [--beside CHECKOUT] [--rounds 3] [--only PART ...]

Every match is played by agents that import python-chess, and by agents that import nothing.
Each time is the best of its rounds, and includes the start of the command and of its processes.
A target is judged by the median of each round's own ratio, and a miss makes the exit status 1.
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
from functools import partial
from pathlib import Path

import chess
import psutil

from tiltyard.players import zip_agent
from tiltyard.records import jsonl
from tiltyard.sandbox.runtimes.assembly import Needs, Runtimes

PLIES = 200
KINDS = {"import python-chess": ["chess"], "import nothing": []}
BASELINE, COLD, SNAPSHOT = "baseline, no sandbox", "tiltyard match", "tiltyard match --snapshot"
RESTARTED, KEPT = "fastchess, engines restarted", "fastchess, engines kept"
LOADING = "only loading the agents"
IDLE_COMMAND = "import typer\ndef idle(games: int = 1): pass\ntyper.run(idle)"
STARTS_PER_ROUND = 5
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


def only_load(python, agent, games):
    """What no runner of fresh processes can beat: no sandbox and no moves, and a core for each agent."""
    for _ in range(games):
        loading = [
            subprocess.Popen([python, "-S", "-c", "import agent, os; os._exit(0)"], cwd=agent, env=unconfined)
            for _ in "wb"
        ]
        for process, core in zip(loading, sorted(os.sched_getaffinity(0)), strict=False):
            os.sched_setaffinity(process.pid, [core])
        assert [process.wait() for process in loading] == [0, 0]


def match_command(agent, games, *flags, python=sys.executable, plies=PLIES):
    options = ["--games", str(games), "--concurrency", "1", "--set", f"ply_cap={plies}", *map(str, flags)]
    return [python, "-m", "tiltyard", "match", agent, agent, "--rules", "chessathon", *options]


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


def speeds(theirs, ours):
    return [their_time / our_time for their_time, our_time in zip(theirs, ours, strict=True)]


def report(title, times_by_kind, reference):
    print(f"\n{title}, and speed beside {reference!r}: the median round, the worst and the best")
    print(" " * 30 + "".join(f"{'agents ' + kind:<34}" for kind in times_by_kind))
    for name in next(iter(times_by_kind.values())):
        cells = []
        for times in times_by_kind.values():
            ratios = speeds(times[reference], times[name])
            spread = f"({min(ratios):.2f} to {max(ratios):.2f})"
            cells.append(f"{min(times[name]):5.2f} s {statistics.median(ratios):5.2f} {spread}")
        print(f"{name:<30}" + "".join(f"{cell:<34}" for cell in cells), flush=True)


def race(agents, python, games, names, options):
    """The times of the named contenders, for each kind of agent."""
    times_by_kind = {}
    for kind, agent in agents.items():
        files = {COLD: agent.with_suffix(".cold.jsonl"), SNAPSHOT: agent.with_suffix(".forked.jsonl")}
        contenders = {
            BASELINE: partial(baseline, python, agent, games),
            LOADING: partial(only_load, python, agent, games),
            COLD: partial(tiltyard, agent, games, files[COLD]),
            SNAPSHOT: partial(tiltyard, agent, games, files[SNAPSHOT], "--snapshot"),
        }
        if binary := options.fastchess and options.fastchess.resolve():
            contenders[RESTARTED] = partial(fastchess, binary, python, agent, games, "on")
            contenders[KEPT] = partial(fastchess, binary, python, agent, games, "off")
        entered = {name: contenders[name] for name in names if name in contenders}
        times_by_kind[kind] = timed_rounds(entered, options.rounds)
        for name in filter(files.__contains__, entered):
            cuts = statistics.quantiles(charged_ms(files[name], games), n=100)
            charged = f"median {cuts[49]:.3f} ms, 99th percentile {cuts[98]:.3f} ms"
            print(f"charged for a move, {name}, agents {kind}: {charged}")
    return times_by_kind


def short_match(agents, python, options):
    by_kind = race(
        agents, python, options.games, (BASELINE, LOADING, COLD, SNAPSHOT, RESTARTED, KEPT), options
    )
    report(f"{options.games} games", by_kind, BASELINE)
    return {
        f"a cold match is twice as quick as the baseline, when agents {kind}": (
            statistics.median(speeds(times[BASELINE], times[COLD])) >= 2
        )
        for kind, times in by_kind.items()
    }


def long_match(agents, python, options):
    by_kind = race(agents, python, options.long_games, (SNAPSHOT, KEPT), options)
    report(f"{options.long_games} games", by_kind, KEPT if options.fastchess else SNAPSHOT)
    return {
        f"snapshots are as quick as fastchess with its engines kept, when agents {kind}": (
            statistics.median(speeds(times[KEPT], times[SNAPSHOT])) >= 1
        )
        for kind, times in by_kind.items()
        if KEPT in times
    }


def start_once(python, agent):
    """Seconds from the launch until the referee begins the game, and until a one-ply match has ended."""
    record_file = agent.with_suffix(".start.jsonl")
    record_file.unlink(missing_ok=True)
    command = match_command(agent, 1, "--jsonl", record_file, python=python, plies=1)
    launched = time.time()
    subprocess.run(command, cwd=agent.parent, check=True, capture_output=True)
    ended = time.time()
    (record,) = jsonl.read(record_file)
    assert (len(record.moves), record.sandbox) == (1, "bubblewrap")
    return record.started_at.timestamp() - launched, ended - launched


def command_start(agents, python, options):
    pythons = {"this checkout": sys.executable}
    if options.beside:
        pythons[str(options.beside)] = options.beside.resolve() / ".venv/bin/python"
    agent, count = agents["import nothing"], STARTS_PER_ROUND * options.rounds
    # The first round is left out, since it may build a runtime.
    rounds, idle_s = [], []
    for _ in range(count + 1):
        rounds.append([start_once(each, agent) for each in pythons.values()])
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", IDLE_COMMAND], check=True)
        idle_s.append(time.perf_counter() - began)
    del rounds[0], idle_s[0]
    print(f"\nThe start, the median of {count}: to the first game, and to the end of a one-ply match")
    for name, own in zip(pythons, zip(*rounds, strict=True), strict=True):
        to_game, to_end = map(statistics.median, zip(*own, strict=True))
        print(f"{name:<30}{to_game:6.3f} s {to_end:6.3f} s")
    print(f"{'an empty Typer command':<30}{'':8} {statistics.median(idle_s):6.3f} s")
    if not options.beside:
        return {}
    shares = [statistics.median(ours[at] / theirs[at] for ours, theirs in rounds) for at in (0, 1)]
    print(f"{'share of the other':<30}{shares[0]:8.0%} {shares[1]:8.0%}")
    return {f"the command's start takes at most 60% of that in {options.beside}": shares[0] <= 0.6}


def memory(agents, python, options):
    folder = agents["import nothing"].with_name("loud")
    peak = referee_peak_mb(write_agent(folder, scripted_game(), chatter=4 * MB))
    print(f"\nreferee's peak memory while agents print 4 MB a move: {peak:.0f} MB")
    return {}


def main():
    parts = {"short": short_match, "long": long_match, "start": command_start, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--games", type=int, default=30, help="of the short match")
    parser.add_argument("--long-games", type=int, default=400)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--fastchess", type=Path, help="a fastchess binary to measure too")
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="release 0.1.0, with its .venv")
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    moves, verdicts = scripted_game(), {}
    runtime = Runtimes(print).resolve(Needs(zip_agent.CONTRACT.python))
    # The baseline and fastchess get the same Python and python-chess as a sandbox has.
    python, unconfined["PYTHONPATH"] = runtime.python.executable, str(runtime.layers["base"])
    with tempfile.TemporaryDirectory() as name:
        agents = {
            kind: write_agent(Path(name, f"scripted-{len(imports)}"), moves, imports)
            for kind, imports in KINDS.items()
        }
        for part in options.only:
            verdicts |= parts[part](agents, python, options)
    print()
    for target, is_met in verdicts.items():
        print(f"{'met' if is_met else 'MISSED'}: {target}")
    sys.exit(not all(verdicts.values()))


if __name__ == "__main__":
    main()
