"""The faults of the site itself, whichever machines play for it."""

import logging
import os
import random
import subprocess
import time
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime

import psutil

from benchmarks.fault_parts.games import ENTRANTS, Schedule, audit
from benchmarks.fault_parts.processes import paused
from tests.league.cluster import Network
from tests.league.server import Site
from tests.services import PostgreSQL
from tests.support import eventually
from tiltyard.league.bootstrap import set_up

SILENCE_S = 4
DAMAGE = "def get_move(fen, time_left_ms): return 'damaged'"


def fault(method):
    method.weight = 1
    return method


def brief_fault(method):
    """Nothing has to restart after it, so a long run can have many."""
    method.weight = 3
    return method


class SiteFaults:
    """A running site. Each method that is a `fault` injects one, and returns once it has undone it."""

    HOSTS = ()

    def __init__(self, stack, folder, options):
        self._stack, self._folder, self._options = stack, folder, options
        self._chooser = random.Random(options.seed)
        self._network = stack.enter_context(Network(self.HOSTS))
        # What went wrong while a fault lasted, by promise.
        self.broken = defaultdict(list)

    @classmethod
    def kinds(cls):
        """Each with how often it comes."""
        return {name: it.weight for name in dir(cls) if hasattr(it := getattr(cls, name), "weight")}

    def logs(self):
        return {"web": self._web.log}

    def verdicts(self):
        """Stops the site, once it has been audited."""
        with self._network.entered("hub"):
            found = audit(self._web) | self.broken
        return found | {"The site exits cleanly": self._web.stop()}

    def strays(self):
        return [pid for host in self.HOSTS for pid in self._network.processes(host)]

    def _open_site(self, arguments, settings, through=()):
        """The database and the web process are on the hub."""
        self._database = self._stack.enter_context(
            PostgreSQL(durable=True, inside=self._network.inside("hub"), through=through, addresses="*")
        )
        self._database_name = self._database.new_database()
        settings = settings | {
            "TILTYARD_DATABASE_URL": self._database.url(self._database_name, host=None),
            # Its runtimes may be deleted, so it must not be the user's own.
            "TILTYARD_CACHE": str(self._folder / "cache"),
            "TILTYARD_STORAGE_DIR": str(self._folder / "storage"),
            "TILTYARD_WORKERS_SILENCE_S": str(SILENCE_S),
            # Less than all the bundles, so that they keep being fetched.
            "TILTYARD_WORKERS_CACHE_MB": str(ENTRANTS - 2),
            "TILTYARD_HOUSE_GAMES": "false",
        }
        os.environ.update(settings)
        set_up(self._folder / "schedule")
        from tiltyard.league.operations.owning import settle
        from tiltyard.league.serving import migrate

        migrate()
        settle(datetime.now(UTC))
        logging.getLogger("psycopg").setLevel(logging.ERROR)
        self.schedule = Schedule(random.Random(self._options.seed), self._options.games)
        self._web = Site(self._folder, settings, arguments)
        self._start_web()
        self._stack.callback(self._web.stop)

    def _start_web(self):
        with self._network.entered("hub"):
            self._web.start()

    @fault
    def kill_web(self):
        self._web.kill()
        self._start_web()

    @brief_fault
    def pause_web(self):
        with paused([psutil.Process(self._web.process.pid)]):
            time.sleep(self._chooser.uniform(0.5, 2))

    @fault
    def restart_database(self):
        self._database.stop(self._chooser.choice(["fast", "immediate"]))
        self._wait()
        self._database.start()

    def _wait(self):
        """Some outages end before anyone notices, and some do not."""
        time.sleep(self._chooser.choice([0.5, SILENCE_S + 2]))


def fill_disk(folder, log):
    """Until the machine meets it. The filler also takes whatever room the machine makes."""
    path, until = folder / "filler", time.monotonic() + 30
    met_before = log().count("No space left")
    with path.open("wb", buffering=0) as filler:
        while time.monotonic() < until:
            try:
                filler.write(bytes(256 * 1024))
            except OSError:
                if log().count("No space left") > met_before + 1:
                    break
                time.sleep(0.001)
    path.unlink()


def damage_bundles(folder):
    for path in eventually(lambda: list(folder.glob("[!.]*/agent.py")), 180):
        with suppress(FileNotFoundError):
            path.write_text(DAMAGE)


def mount_small_disk(stack, folder):
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=96m", "bundles", folder], check=True)
    stack.callback(subprocess.run, ["umount", "--lazy", folder], check=True)
