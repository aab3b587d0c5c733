"""Plays rated games on PostgreSQL and two one-core workers, breaks things at random, and audits the result.

Each worker has a network namespace and a small bundle disk of its own, so this needs root. It also needs
libfaketime. Games are added for as long as faults remain. The long form is `--games 300 --faults 65`.
Exits with 1 if the audit fails.
"""

import argparse
import json
import logging
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.league.cluster import Network, WorkerProcess, can_make_networks
from tests.league.server import Site, read_events
from tests.services import PostgreSQL
from tests.support import eventually
from tiltyard.league.bootstrap import set_up
from tiltyard.sandbox.cgroups import cgroup_tree
from tiltyard.sandbox.runtimes.assembly import runtimes_folder

SILENCE_S = 4
ENTRANTS = 6
WAITING_GAMES = 6
# It never fails, so any failure in a record is one that the platform caused. A pause outlasts its clock.
RULES = {"clock": "5+0.1", "ponder": False, "ply_cap": 14, "ply_cap_result": "material"}
AGENT = """
import random, time, chess

def get_move(fen, time_left_ms):
    time.sleep({pause_s})
    board, chooser = chess.Board(fen), random.Random(fen + "{name}")
    # Only a runtime that is still there has these, however long ago the process started.
    __import__("chess." + ["pgn", "svg", "variant", "polyglot"][board.fullmove_number % 4])
    return max(board.legal_moves, key=lambda move: board.is_capture(move) + chooser.random()).uci()
"""
OPEN_POSITION = "r1bqk2r/ppp2ppp/2n2n2/2bpp3/2BPP3/2N2N2/PPP2PPP/R1BQK2R w KQkq - 0 6"
LETTERS = 16
SMTP_PORT = 2525
# libfaketime 0.9.10 breaks Python's own sleep, and leaves files behind a process that is killed.
# Referees and agents keep the machine's clock.
WORKER = """
import glob, os, runpy, threading, time
del os.environ["LD_PRELOAD"]
for shared in glob.glob(f"/dev/shm/*faketime_*_{os.getpid()}"):
    os.unlink(shared)
time.sleep = lambda seconds: threading.Event().wait(seconds)
runpy.run_module("tiltyard", run_name="__main__")
"""


class Clock:
    """The time of day of the database and the workers. The machine's is never touched."""

    LIBRARY = next(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"), None)

    def __init__(self, folder):
        self._file = folder / "clock"
        self.set_ahead(0)
        variables = {
            "LD_PRELOAD": str(self.LIBRARY),
            "FAKETIME_TIMESTAMP_FILE": str(self._file),
            "FAKETIME_CACHE_DURATION": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "NO_FAKE_STAT": "1",
        }
        self.command = ["env", *(f"{name}={value}" for name, value in variables.items())]

    def set_ahead(self, seconds):
        draft = self._file.with_suffix(".new")
        draft.write_text(f"+{seconds}")
        draft.replace(self._file)


class MailServer(subprocess.Popen):
    """Reached only from the run's own network."""

    def __init__(self, folder, network):
        self._box = folder / "mail"
        server = ["-m", "aiosmtpd", "-n", "-l", f"0.0.0.0:{SMTP_PORT}", "-c", "aiosmtpd.handlers.Mailbox"]
        super().__init__(
            [*network.inside("hub"), sys.executable, *server, self._box], stderr=subprocess.DEVNULL
        )

    def subjects(self):
        return {re.search("Subject: (.*)", path.read_text())[1] for path in self._box.glob("new/*")}


class Faults:
    """Each method injects one fault, and returns once it has undone it."""

    def __init__(self, chooser, database, network, web, workers, clock, mail, schedule):
        self._clock, self._mail, self._schedule = clock, mail, schedule
        # What went wrong while a fault lasted, by promise.
        self.broken = defaultdict(list)
        self.letters = set()
        self._chooser, self._database, self._network = chooser, database, network
        self._web, self._workers = web, workers

    def kill_worker(self):
        worker = self._worker()
        worker.process.kill()
        worker.process.wait()
        self._wait()
        worker.start()
        eventually(worker.is_ready, 180)

    def pause_worker(self):
        with paused([psutil.Process(self._worker().process.pid)]):
            self._wait()

    def pause_worker_and_referees(self):
        worker = psutil.Process(self._worker().process.pid)
        with paused([worker, *own(worker, "referee.process")]):
            time.sleep(SILENCE_S + 3)

    def kill_web(self):
        self._web.kill()
        self._web.start()

    def pause_web(self):
        with paused([psutil.Process(self._web.process.pid)]):
            time.sleep(self._chooser.uniform(0.5, 2))

    def restart_database(self):
        self._database.stop(self._chooser.choice(["fast", "immediate"]))
        self._wait()
        self._database.start()

    def partition(self):
        name = self._worker().name
        self._network.plug(name, False)
        time.sleep(SILENCE_S + self._chooser.uniform(1, 4))
        self._network.plug(name, True)

    def fill_bundle_disk(self):
        """Until the worker meets it. The filler also takes whatever room the worker makes."""
        worker = self._worker()
        path, until = worker.cache / "filler", time.monotonic() + 30
        met_before = worker.log.count("No space left")
        with path.open("wb", buffering=0) as filler:
            while time.monotonic() < until:
                try:
                    filler.write(bytes(256 * 1024))
                except OSError:
                    if worker.log.count("No space left") > met_before + 3:
                        break
                    time.sleep(0.001)
        path.unlink()

    def corrupt_cached_bundles(self):
        cache = self._worker().cache
        for path in eventually(lambda: list(cache.glob("[!.]*/agent.py")), 180):
            with suppress(FileNotFoundError):
                path.write_text("def get_move(fen, time_left_ms): return 'damaged'")

    def step_clock(self):
        """Forward, and later back. Neither is a reason to give a game up."""
        self._settle()
        step_s, deaths = self._chooser.choice([60, 3600]), self._deaths()
        for ahead_s in (step_s, 0):
            self._clock.set_ahead(ahead_s)
            eventually(lambda ahead_s=ahead_s: abs(self._database_ahead_s() - ahead_s) < 5)
            time.sleep(SILENCE_S + 2)
        self.broken["A step of the clock kills no worker"] += [f"{step_s} s"] * (self._deaths() - deaths)

    def delete_runtimes(self):
        """The workers reach no package index, so this builds them again, as their own first need would."""
        shutil.rmtree(runtimes_folder(), ignore_errors=True)
        time.sleep(SILENCE_S + 2)
        self._schedule.build_runtime()

    def stall_mail(self):
        """It takes connections and says nothing, to more letters than the workers have slots."""
        from tiltyard.league.accounts.jobs import send_letter
        from tiltyard.league.accounts.models import Letter
        from tiltyard.league.jobs.models import Job
        from tiltyard.league.play.jobs import forget_output

        self._settle()
        with paused([psutil.Process(self._mail.pid)]):
            for _ in range(LETTERS):
                self.letters.add(subject := f"Letter {len(self.letters)}")
                send_letter.enqueue(Letter.objects.create(recipient="a@example.org", subject=subject).pk)
            time.sleep(2)
            # A chore with nothing to do. A letter gives up after 20 s, which would free a slot for it.
            forget_output.enqueue(0)
            is_done = holds_within(12, lambda: not Job.objects.filter(name=forget_output.name).exists())
        self.broken["A silent mail server holds up no other chore"] += [] if is_done else [subject]

    def ask_for_stops(self):
        """One for each try that a competition's game has, of the worker that is playing it."""
        from tiltyard.league.play.models import Attempt
        from tiltyard.league.play.watching import watch

        self._settle()
        with self._schedule.held():
            event = self._schedule.start_competition()
            playing = Attempt.objects.filter(game__competition=event.competition, game__status="running")
            over = event.fixtures.filter(progress__in=("done", "postponed"))

            def under_way():
                watch(attempt.game for attempt in playing.all())
                return playing.filter(game__plies__gt=0).first()

            for _ in range(event.plan.attempts):
                attempt = eventually(lambda: under_way() or over.exists(), 180)
                if attempt is not True:
                    worker = next(each for each in self._workers if each.name == attempt.worker.name)
                    worker.stop()
                    worker.start()
            for worker in self._workers:
                eventually(worker.is_ready, 180)
            fixture = eventually(over.first, 180)
        is_free = (fixture.faults, fixture.progress) == (0, "done")
        self.broken["A requested stop uses up no try"] += [] if is_free else [f"{fixture.faults} were used"]

    def _settle(self):
        """Until the last fault can no longer be taken for this one's doing."""
        from django.db import connection

        from tiltyard.league.jobs.models import Worker

        connection.close()
        since = datetime.now(UTC)
        fit = Worker.objects.filter(stopped_at=None, heartbeat_at__gt=since, withdrawn="")
        eventually(
            lambda: fit.count() == Worker.objects.filter(stopped_at=None).count() == len(self._workers), 180
        )

    def _deaths(self):
        return sum(worker.log.count("did not stop cleanly") for worker in self._workers)

    def _database_ahead_s(self):
        from tiltyard.league import database

        return (database.now() - datetime.now(UTC)).total_seconds()

    def _worker(self):
        return self._chooser.choice(self._workers)

    def _wait(self):
        """Some outages end before anyone notices, and some do not."""
        time.sleep(self._chooser.choice([0.5, SILENCE_S + 2]))


KINDS = [name for name in vars(Faults) if not name.startswith("_")]


def holds_within(seconds, condition):
    with suppress(AssertionError):
        return eventually(condition, seconds)
    return False


@contextmanager
def paused(processes):
    def send(number):
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


def own(process, module):
    found = []
    for child in process.children():
        with suppress(psutil.Error):
            found += [child] * (f"tiltyard.{module}" in child.cmdline())
    return found


class Census:
    """Notes every process that the run ever has beneath it, since an orphan leaves the family."""

    def __init__(self):
        self._seen, self._guardians = set(), set()

    def take(self):
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                self._seen |= {child, *child.children(recursive=True)}
                self._guardians |= {guardian.pid for guardian in own(child, "sandbox.guardian")}

    def leftovers(self):
        left = []
        for process in self._seen:
            with suppress(psutil.NoSuchProcess):
                left += [process.cmdline()] * (process.is_running() and process.status() != "zombie")
        homes = set(cgroup_tree.own_groups()[1].values())
        return left + [
            path for home in homes for pid in self._guardians for path in home.glob(f"tiltyard-{pid}-*")
        ]


class Schedule:
    """Keeps games waiting, through every outage of the database."""

    def __init__(self, chooser, least_games):
        from tests.league.factories import make_user
        from tiltyard.intake.agent import Agent
        from tiltyard.league.entries.bundles import local_store
        from tiltyard.league.entries.entering import league_entry
        from tiltyard.league.entries.versions import add_version, record_check
        from tiltyard.rulesets import load_rules

        self.wants_more, self._is_held = True, False
        self._chooser, self._least_games = chooser, least_games
        self._rules, self._versions = load_rules("chessathon").changed(**RULES), []
        for number in range(ENTRANTS):
            files = {
                "agent.py": AGENT.format(name=number, pause_s=0.03).encode(),
                "weights": chooser.randbytes(1024 * 1024),
            }
            agent = Agent(
                name=str(number), contract="zip", code=local_store().add(files), modules=("agent.py",)
            )
            version = add_version(
                league_entry(make_user(), "chess"), agent, source="upload", origin={}, check=False
            )
            record_check(version, "passed")
            self._versions.append(version)
        self._agent = agent
        self.build_runtime()

    def build_runtime(self):
        """The workers reach nothing but the database and the mail server."""
        from tiltyard.arena.supervisor import Supervisor
        from tiltyard.players.base import Seat

        with Supervisor() as supervisor:
            supervisor.prepare(Seat(self._agent, self._rules), "chess")

    @contextmanager
    def held(self):
        self._is_held = True
        yield
        self._is_held = False

    def start_competition(self):
        """One game, slow enough to be interrupted."""
        from tests.league.events.running import Run
        from tests.league.factories import make_user

        limits = "".join(f"{key} = {json.dumps(value)}\n" for key, value in RULES.items())
        text = f'rules = "chessathon"\n[limits]\n{limits}[[stages]]\nformat = "swiss"\nrounds = 1\n'
        run = Run(make_user(organiser=True), text, slug=f"cup-{time.monotonic_ns()}")
        for name in "ab":
            run.add_version(run.join(), {"agent.py": AGENT.format(name=name, pause_s=0.3).encode()})
        run.amend(run.start.isoformat(), (datetime.now(UTC) + timedelta(seconds=2)).isoformat())
        return run.event

    def run(self, census):
        from django.db import Error, connection

        is_done = False
        while not is_done:
            census.take()
            try:
                is_done = self._top_up()
            except Error:
                connection.close()
            time.sleep(0.2)
        connection.close()

    def _top_up(self):
        from tests.league.factories import make_game
        from tiltyard.league.play.models import Game

        if self._is_held:
            return False
        unfinished = Game.objects.unfinished().count()
        if not self.wants_more and Game.objects.count() >= self._least_games:
            return not unfinished
        for _ in range(WAITING_GAMES - unfinished):
            pair = self._chooser.sample(self._versions, 2)
            make_game(*pair, rules=self._rules, start_fen=OPEN_POSITION, max_attempts=20)
        return False


def audit(web):
    """Each promise, with what breaks it."""
    from django.db import connection

    from tiltyard.league.entries.models import Competition, Entry
    from tiltyard.league.play.models import Attempt, Game, GameEvent
    from tiltyard.league.play.ratings import recompute

    # This thread's connection is from before the restarts.
    connection.close()
    games = list(Game.objects.filter(kind="lobby").order_by("pk").prefetch_related("attempts"))
    endings = Counter(GameEvent.objects.filter(kind="ended").values_list("game_id", flat=True))

    def results_of(game):
        records = (attempt.record for attempt in game.attempts.all() if attempt.record)
        return [record["result"] for record in records if record["result"] != "*"]

    figures = Entry.objects.values_list("wins", "draws", "losses")
    with web.client() as client:
        streamed = [data["result"] for _, kind, data in read_events(client, games[-1].pk) if kind == "ended"]
    faults = Counter(
        re.sub(r"/\S+|\b[0-9a-f]{12}\b|[\d.]+ s", "…", fault)
        for fault in Attempt.objects.exclude(fault="").values_list("fault", flat=True)
    )
    print(
        f"\n{len(games)} games: {dict(Counter(game.result for game in games))}. Attempts that were replayed:"
    )
    print(*(f"{count:5}  {fault}" for fault, count in faults.most_common()), sep="\n")
    return {
        "Every game has exactly one result": [
            game.pk for game in games if results_of(game) != [game.result] or endings[game.pk] > 1
        ],
        "No entrant lost by a platform fault": [
            (game.pk, game.reason)
            for game in games
            if game.termination not in ("ply_cap", "checkmate")
            or game.attempts.get(number=game.attempt).record.get("failures")
        ],
        "Every game is counted once": sum(map(sum, figures)) - 2 * len(games),
        "Ratings equal a recomputation": recompute(Competition.objects.league(), "chess"),
        "The web process streams again": streamed != [games[-1].result],
    }


def run(options, folder, census):
    chooser, names = random.Random(options.seed), ["east", "west"]
    with ExitStack() as stack:
        network = stack.enter_context(Network(names))
        # PostgreSQL runs as another user, who must read it.
        clock_folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tiltyard-clock-")))
        clock_folder.chmod(0o755)
        clock = Clock(clock_folder)
        database = stack.enter_context(
            PostgreSQL(durable=True, inside=network.inside("hub"), through=clock.command, addresses="*")
        )
        mail = stack.enter_context(MailServer(folder, network))
        stack.callback(mail.terminate)
        name = database.new_database()
        settings = {
            "TILTYARD_DATABASE_URL": database.url(name, host=None),
            # Its runtimes are deleted, so it must not be the user's own.
            "TILTYARD_CACHE": str(folder / "cache"),
            "TILTYARD_STORAGE_DIR": str(folder / "storage"),
            "TILTYARD_WORKERS_SILENCE_S": str(SILENCE_S),
            # Less than all the bundles, so that they keep being fetched.
            "TILTYARD_WORKERS_CACHE_MB": str(ENTRANTS - 2),
            "TILTYARD_HOUSE_GAMES": "false",
        }
        os.environ.update(settings)
        web = Site(folder, settings, ["--no-worker"]).start()
        stack.callback(web.stop)
        set_up(folder / "schedule")
        logging.getLogger("psycopg").setLevel(logging.ERROR)
        schedule = Schedule(random.Random(options.seed), options.games)
        workers = []
        for host in names:
            addresses = {
                "TILTYARD_DATABASE_URL": database.url(name, network.hub_address(host)),
                "TILTYARD_SMTP_HOST": network.hub_address(host),
                "TILTYARD_SMTP_PORT": str(SMTP_PORT),
                "TILTYARD_SMTP_SECURITY": "none",
            }
            inside = [*network.inside(host), *clock.command]
            workers.append(WorkerProcess(host, folder, addresses, inside=inside, program=("-c", WORKER)))
            subprocess.run(
                ["mount", "-t", "tmpfs", "-o", "size=96m", "bundles", workers[-1].cache], check=True
            )
            stack.callback(subprocess.run, ["umount", "--lazy", workers[-1].cache], check=True)
            stack.enter_context(workers[-1])
        scheduler = threading.Thread(target=schedule.run, args=[census], daemon=True)
        scheduler.start()

        faults, plan = Faults(chooser, database, network, web, workers, clock, mail, schedule), []
        while len(plan) < options.faults:
            plan += chooser.sample(options.only, len(options.only))
        for number, kind in enumerate(plan[: options.faults], 1):
            time.sleep(chooser.uniform(0.5, 2))
            print(f"fault {number}: {kind.replace('_', ' ')}", flush=True)
            census.take()
            getattr(faults, kind)()
        schedule.wants_more = False
        scheduler.join(180 + 5 * options.games)
        verdicts = {"Every game ends": scheduler.is_alive(), **audit(web), **faults.broken}
        if faults.letters:
            holds_within(120, lambda: faults.letters <= mail.subjects())
            verdicts["Every letter arrives"] = sorted(faults.letters - mail.subjects())
        late = sum(worker.log.count("came too late") for worker in workers)
        print(f"{late} late results were refused.")
        for worker in workers:
            worker.process.terminate()
        verdicts["Workers exit cleanly"] = [worker.name for worker in workers if worker.process.wait(60)]
        if options.logs or any(verdicts.values()):
            print(*(f"\n--- {worker.name}\n{worker.log}" for worker in workers))
        web.stop()
        mail.terminate()
        holds_within(30, lambda: not census.leftovers())
        strays = [pid for host in names for pid in network.processes(host)]
        return verdicts | {"No process or control group is left": census.leftovers() + strays}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=30, help="at least this many")
    parser.add_argument("--faults", type=int, default=len(KINDS))
    parser.add_argument(
        "--only", nargs="+", choices=KINDS, default=KINDS, metavar="KIND", help=", ".join(KINDS)
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--logs", action="store_true", help="show the workers' logs even if all is well")
    options = parser.parse_args()
    if not (can_make_networks() and Clock.LIBRARY):
        parser.error("run it as root, with iproute2 and libfaketime installed")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    began = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="tiltyard-faults-") as folder:
        verdicts = run(options, Path(folder), Census())
    print(f"\n{options.faults} faults in {time.monotonic() - began:.0f} s, with seed {options.seed}")
    print(
        *(f"{promise}: {f'NO: {broken}' if broken else 'yes'}" for promise, broken in verdicts.items()),
        sep="\n",
    )
    return any(verdicts.values())


if __name__ == "__main__":
    sys.exit(main())
