"""One PostgreSQL as coordinator: games recorded a second, a free core's wait, and how busy cores are.

Scripted games take no time, so they measure only the platform. The round is played in real sandboxes.
Exits with 1 if a target is missed.
"""

import argparse
import itertools
import json
import logging
import multiprocessing
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.league.cluster import WorkerProcess
from tests.services import PostgreSQL
from tests.support import eventually
from tiltyard.games import Colour, DrawRules, get_game
from tiltyard.league.bootstrap import set_up
from tiltyard.records.events import Loading, Moved, Started
from tiltyard.records.game import GameRecord, MoveRecord

RECORDED_TARGET, START_TARGET_MS, BUSY_TARGET = 50, 300, 0.9
ENTRANTS, PLIES = 60, 120
AGENT = """
import time, chess

def get_move(fen, time_left_ms):
    until = time.perf_counter() + 0.1
    while time.perf_counter() < until:
        pass
    moves = sorted(chess.Board(fen).legal_moves, key=str)
    return moves[len(fen) * 7 % len(moves)].uci()
"""


def scripted_game():
    """The record of a game of ordinary length, and its moves as events."""
    game, chooser, events = get_game("chess"), random.Random(2), []
    position = game.start()
    while len(events) < PLIES and not position.ending(DrawRules()):
        move = MoveRecord(uci=chooser.choice(position.legal_moves()), ms=900, clock_ms=90_000)
        colour = Colour.BLACK if len(events) % 2 else Colour.WHITE
        position.push(move.uci)
        clocks = dict.fromkeys(Colour, 90_000)
        events.append(
            Moved(ply=len(events) + 1, colour=colour, move=move, fen=position.fen(), clocks_ms=clocks)
        )
    facts = {"game": "chess", "white": "", "black": "", "result": "1-0", "termination": "flag", "reason": ""}
    return GameRecord(start_fen=game.start_fen, moves=[event.move for event in events], **facts), events


def be_a_worker():
    """`tiltyard worker`, with scripted games, or with a note of when each lease began and ended."""
    from tiltyard.arena.leases import Leases
    from tiltyard.arena.supervisor import Supervisor
    from tiltyard.cli.app import main

    real_play, real_take, real_give_back, taken_at = Supervisor.play, Leases.take, Leases.give_back, {}
    record, events = scripted_game()

    def play(self, spec, *, on_event=None, **options):
        if on_event is None:
            return real_play(self, spec, **options)
        for event in (Loading(), Started(record.start_fen, events[0].clocks_ms), *events):
            on_event(event)
        return record

    def take(self, *arguments):
        held = real_take(self, *arguments)
        taken_at[held.cores] = time.time()
        return held

    def give_back(self, held):
        if began := taken_at.pop(held.cores, None):
            print("lease", json.dumps([held.cores[0], began, time.time()]), flush=True)
        real_give_back(self, held)

    if os.environ["BENCHMARK_GAMES"] == "scripted":
        Supervisor.play = play
    else:
        Leases.take, Leases.give_back = take, give_back
    main()


def schedule(versions, count, watched=False, **changes):
    """In one transaction, as a round is."""
    from django.db import transaction

    from tests.league.factories import keep_watching, make_game
    from tiltyard.rulesets import load_rules

    rules, chooser = load_rules("chessathon").changed(ponder=False, **changes), random.Random(count)
    with transaction.atomic():
        games = [make_game(*chooser.sample(versions, 2), rules=rules) for _ in range(count)]
        if watched:
            keep_watching(*games)
    return [game.pk for game in games]


def await_games(ids):
    from tiltyard.league.play.models import Game

    games = Game.objects.filter(pk__in=ids)
    eventually(lambda: time.sleep(0.5) or not games.unfinished().exists(), 1200)
    assert not games.exclude(status="finished", attempt=1).exists(), "a game had a platform fault"
    return max(games.values_list("finished_at", flat=True)).timestamp()


def record_all(ids):
    """What each game costs the coordinator at its end: the record, both ratings and the last event."""
    set_up()
    from tiltyard.league.play.models import Game
    from tiltyard.league.play.results import record_result

    logging.disable(logging.INFO)
    record = scripted_game()[0]
    Game.objects.filter(pk__in=ids).update(status="running", plies=len(record.moves))
    began = time.time()
    assert all(record_result(pk, 1, record) for pk in ids)
    return began, time.time()


def commit_all(ids):
    """The baseline: a durable transaction that changes one row."""
    set_up()
    from tiltyard.league.play.models import Game

    Game.objects.exists()
    began = time.time()
    for pk in ids:
        Game.objects.filter(pk=pk).update(seed=1)
    return began, time.time()


def per_second(function, ids, processes):
    with multiprocessing.get_context("spawn").Pool(processes) as pool:
        spans = pool.map(function, [ids[start::processes] for start in range(processes)], 1)
    return len(ids) / (max(end for _, end in spans) - min(began for began, _ in spans))


def cpu_seconds(pids):
    family = [member for pid in pids for member in (psutil.Process(pid), *psutil.Process(pid).children())]
    return sum(sum(member.cpu_times()[:4]) for member in family if member.is_running())


def measure_recording(versions, count, processes):
    from tiltyard.league.jobs.models import Job

    ids = schedule(versions, count)
    Job.objects.all().delete()
    commits, recorded = (per_second(function, ids, processes) for function in (commit_all, record_all))
    print(f"Recording: {recorded:.0f} games a second from {processes} processes; {commits:.0f} bare commits")
    return recorded


def measure_whole_path(versions, count, processes, folder, server):
    """From the queue, through the events and the result, to the job's deletion."""
    with ExitStack() as stack:
        env, names = {"BENCHMARK_GAMES": "scripted"}, [f"scripted{number}" for number in range(processes)]
        workers = [
            stack.enter_context(WorkerProcess(name, folder, env, (), program=[__file__])) for name in names
        ]
        await_games(schedule(versions, ENTRANTS))
        parts = [server], [worker.process.pid for worker in workers]
        totals = []
        for watched in (True, False):
            ids = schedule(versions, count, watched)
            before, began = list(map(cpu_seconds, parts)), time.time()
            rate = count / (await_games(ids) - began)
            costs = [
                1000 * (cpu_seconds(it) - spent) / count for it, spent in zip(parts, before, strict=True)
            ]
            totals.append(sum(costs))
            print(
                f"Whole path, {PLIES} moves a game, {'watched' if watched else 'unwatched'}: "
                f"{rate:.0f} games a second. "
                f"CPU for each: {costs[0]:.1f} ms in PostgreSQL, {costs[1]:.1f} ms in a worker"
            )
    return totals[1]


def measure_release(checkout, games, processes):
    """What a game costs in another checkout, by its own copy of this benchmark."""
    command = [checkout / ".venv/bin/python", "benchmarks/coordinator.py", "--round", "2"]
    sizes = ["--games", str(games), "--processes", str(processes)]
    said = subprocess.run([*command, *sizes], cwd=checkout, capture_output=True, text=True).stdout
    database, worker = re.findall(r"([\d.]+) ms in PostgreSQL, ([\d.]+) ms in a worker", said)[-1]
    print(f"In {checkout}, CPU for each game: {database} ms in PostgreSQL, {worker} ms in a worker")
    return float(database) + float(worker)


def measure_round(versions, count, folder):
    from tiltyard.league.jobs.models import Worker

    with WorkerProcess("real", folder, {"BENCHMARK_GAMES": "real"}, (), program=[__file__]) as worker:
        cores = Worker.objects.get(name="real").cores
        await_games(schedule(versions, cores, ply_cap=2))
        ids = schedule(versions, count * cores, ply_cap=30)
        began = time.time()
        span_s = await_games(ids) - began
        lines = [line.partition(" ") for line in worker.log.splitlines()]
    leases = sorted(
        lease for word, _, rest in lines if word == "lease" and (lease := json.loads(rest))[2] > began
    )
    pairs = itertools.pairwise(leases)
    waits_ms = [1000 * (after[1] - before[2]) for before, after in pairs if before[0] == after[0]]
    held_s = [ended - started for _, started, ended in leases]
    busy = sum(held_s) / (cores * span_s)
    print(
        f"A round of {len(ids)} games of {statistics.mean(held_s):.1f} s on {cores} cores: {busy:.1%} busy. "
        f"A free core waits {statistics.median(waits_ms):.0f} ms (median), {max(waits_ms):.0f} ms at most"
    )
    return max(waits_ms), busy


def open_site(stack, folder):
    """A new one on PostgreSQL, whose process id this returns."""
    database = stack.enter_context(PostgreSQL(durable=True))
    os.environ["TILTYARD_DATABASE_URL"] = database.url(database.new_database())
    os.environ.update(TILTYARD_STORAGE_DIR=str(folder / "storage"), TILTYARD_HOUSE_GAMES="false")
    set_up(folder / "site")
    from django.conf import settings
    from django.db import connection
    from django.utils import timezone

    from tiltyard.league.operations.owning import settle
    from tiltyard.league.serving import migrate

    settings.PASSWORD_HASHERS = ["tests.league.hashers.QuickHasher"]
    migrate()
    settle(timezone.now())
    stack.callback(connection.close_pool)
    return int((database.folder / "data/postmaster.pid").read_text().split()[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=500, help="scripted ones")
    parser.add_argument("--round", type=int, default=8, help="real games for each core")
    parser.add_argument("--processes", type=int, default=min(4, os.cpu_count()))
    parser.add_argument("--beside", type=Path, metavar="CHECKOUT", help="release 0.1.0, with its .venv")
    options = parser.parse_args()
    released_ms = options.beside and measure_release(
        options.beside.resolve(), options.games, options.processes
    )
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        server = open_site(stack, folder)
        from tests.league.factories import make_version

        versions = [make_version(source=f"{AGENT}# {number}\n") for number in range(ENTRANTS)]
        recorded = measure_recording(versions, options.games, options.processes)
        cost_ms = measure_whole_path(versions, options.games // 2, options.processes, folder, server)
        wait_ms, busy = measure_round(versions, options.round, folder)
    verdicts = {
        f"At least {RECORDED_TARGET} games recorded a second": recorded >= RECORDED_TARGET,
        f"A new game within {START_TARGET_MS} ms of a free core": wait_ms <= START_TARGET_MS,
        f"Cores at least {BUSY_TARGET:.0%} busy through a round": busy >= BUSY_TARGET,
    }
    if released_ms:
        share = cost_ms / released_ms
        verdicts[f"An unwatched game costs at most a third of that release's ({share:.0%})"] = share <= 1 / 3
    print("", *(f"{target}: {'yes' if met else 'NO'}" for target, met in verdicts.items()), sep="\n")
    return not all(verdicts.values())


if __name__ == "__main__":
    sys.exit(be_a_worker() if sys.argv[1:2] == ["worker"] else main())
