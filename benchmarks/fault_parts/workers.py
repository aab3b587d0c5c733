"""A site with two workers, each in a network namespace of its own, and what can befall them."""

import re
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import psutil

from benchmarks.fault_parts.processes import holds_within, own, paused
from benchmarks.fault_parts.site import (
    SILENCE_S,
    SiteFaults,
    damage_bundles,
    fault,
    fill_disk,
    mount_small_disk,
)
from tests.league.cluster import WorkerProcess
from tests.support import eventually
from tiltyard.sandbox.runtimes.assembly import runtimes_folder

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


class WorkerFaults(SiteFaults):
    HOSTS = ("east", "west")

    def __init__(self, stack, folder, options):
        super().__init__(stack, folder, options)
        assert Clock.LIBRARY, "install libfaketime"
        # PostgreSQL runs as another user, who must read it.
        clock_folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="tiltyard-clock-")))
        clock_folder.chmod(0o755)
        self._clock, self.letters = Clock(clock_folder), set()
        self._mail = stack.enter_context(MailServer(folder, self._network))
        stack.callback(self._mail.terminate)
        self._open_site(["--no-worker"], {}, self._clock.command)
        self._workers = [self._start_worker(host) for host in self.HOSTS]

    def logs(self):
        return {worker.name: worker.log for worker in self._workers}

    def verdicts(self):
        holds_within(120, lambda: self.letters <= self._mail.subjects())
        found = super().verdicts() | {"Every letter arrives": sorted(self.letters - self._mail.subjects())}
        print(f"{sum(log.count('came too late') for log in self.logs().values())} late results were refused.")
        for process in (self._mail, *(worker.process for worker in self._workers)):
            process.terminate()
        return found | {"Workers exit cleanly": [it.name for it in self._workers if it.process.wait(60)]}

    def _start_worker(self, host):
        hub = self._network.hub_address(host)
        addresses = {
            "TILTYARD_DATABASE_URL": self._database.url(self._database_name, hub),
            "TILTYARD_SMTP_HOST": hub,
            "TILTYARD_SMTP_PORT": str(SMTP_PORT),
            "TILTYARD_SMTP_SECURITY": "none",
        }
        inside = [*self._network.inside(host), *self._clock.command]
        worker = WorkerProcess(host, self._folder, addresses, inside=inside, program=("-c", WORKER))
        mount_small_disk(self._stack, worker.cache)
        return self._stack.enter_context(worker)

    @fault
    def kill_worker(self):
        worker = self._worker()
        worker.process.kill()
        worker.process.wait()
        self._wait()
        worker.start()
        eventually(worker.is_ready, 180)

    @fault
    def pause_worker(self):
        with paused([psutil.Process(self._worker().process.pid)]):
            self._wait()

    @fault
    def pause_worker_and_referees(self):
        worker = psutil.Process(self._worker().process.pid)
        with paused([worker, *own(worker, "referee.process")]):
            time.sleep(SILENCE_S + 3)

    @fault
    def partition(self):
        name = self._worker().name
        self._network.plug(name, False)
        time.sleep(SILENCE_S + self._chooser.uniform(1, 4))
        self._network.plug(name, True)

    @fault
    def fill_bundle_disk(self):
        worker = self._worker()
        fill_disk(worker.cache, lambda: worker.log)

    @fault
    def corrupt_cached_bundles(self):
        damage_bundles(self._worker().cache)

    @fault
    def step_clock(self):
        """Forward, and later back. Neither is a reason to give a game up."""
        self._settle()
        step_s, deaths = self._chooser.choice([60, 3600]), self._deaths()
        for ahead_s in (step_s, 0):
            self._clock.set_ahead(ahead_s)
            eventually(lambda ahead_s=ahead_s: abs(self._database_ahead_s() - ahead_s) < 5)
            time.sleep(SILENCE_S + 2)
        self.broken["A step of the clock kills no worker"] += [f"{step_s} s"] * (self._deaths() - deaths)

    @fault
    def delete_runtimes(self):
        """The workers reach no package index, so this builds them again, as their own first need would."""
        shutil.rmtree(runtimes_folder(), ignore_errors=True)
        time.sleep(SILENCE_S + 2)
        self.schedule.build_runtime()

    @fault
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

    @fault
    def ask_for_stops(self):
        """One for each try that a competition's game has, of the worker that is playing it."""
        from tiltyard.league.play.models import Attempt
        from tiltyard.league.play.watching import watch

        self._settle()
        with self.schedule.held():
            event = self.schedule.start_competition()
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
