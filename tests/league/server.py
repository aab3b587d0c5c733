"""A real `tiltyard serve` on loopback."""

import contextlib
import fcntl
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import httpx
import psutil

from tests.services import database_settings
from tests.support import eventually

ROOT = Path(__file__).parents[2]
_PRELUDE = """
import json
from tiltyard.league.bootstrap import set_up
set_up()
from django.conf import settings
settings.PASSWORD_HASHERS = ["tests.league.hashers.QuickHasher"]
from tests.league.factories import *
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import *
from tiltyard.league.play.models import *
result = None
"""
# Closing moves SQLite's log into the file.
_MIGRATE = """
    from django.db import connection
    from tiltyard.league.serving import migrate
    migrate()
    connection.close()
"""


class Site:
    """House games are off unless `env` sets TILTYARD_HOUSE_GAMES. A restart keeps the data and the port."""

    def __init__(self, folder, env=None, arguments=()):
        self.data = Path(folder) / "data"
        self.log_path = Path(folder) / "serve.log"
        self.arguments = list(arguments)
        self.env = (
            os.environ
            | {"TILTYARD_DATA": str(self.data), "TILTYARD_HOUSE_GAMES": "false"}
            | database_settings()
            | (env or {})
        )
        self.port = 0
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()
        # Shown by pytest when the test fails.
        print(self.log)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        return self.log_path.read_text()

    @property
    def organiser_link(self):
        return re.findall(r"\S+/join/\S+", self.log)[-1]

    def migrate(self, shared):
        """Before the first start. With SQLite it copies a database that is made once, in `shared`."""
        if self.env["TILTYARD_DATABASE_URL"]:
            self.run(_MIGRATE)
            return self
        template = shared / "migrated.sqlite3"
        with (shared / "migrated.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not template.exists():
                source = Site(shared / "migrating", {"TILTYARD_DATABASE_URL": ""})
                source.run(_MIGRATE)
                (source.data / "site.sqlite3").rename(template)
        self.data.mkdir(mode=0o700)
        shutil.copy(template, self.data / "site.sqlite3")
        return self

    def start(self):
        command = [sys.executable, "-m", "tiltyard", "serve", "--port", str(self.port), *self.arguments]
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        try:
            self.port = int(eventually(self._announced_port, 300))
            httpx.get(f"{self.url}/static/lobby/lobby.css", timeout=120, trust_env=False)
        except BaseException:
            self.kill()
            raise
        return self

    def _announced_port(self):
        assert self.process.poll() is None, self.log
        found = re.search(r"listens on \S+:(\d+),", self.log)
        return found and found[1]

    def stop(self):
        """With SIGTERM. Returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(30)
        finally:
            self.kill()

    def kill(self):
        """SIGKILL for the server and its worker at once. What they started is left to itself."""
        if self.process.poll() is None:
            for process in [psutil.Process(self.process.pid), *psutil.Process(self.process.pid).children()]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.send_signal(signal.SIGKILL)
        self.process.wait()

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def client(self, **options):
        return httpx.Client(base_url=self.url, timeout=120, trust_env=False, **options)

    def run(self, source):
        """Runs Python on the site's data, with the factories and models imported. Returns its `result`."""
        script = f"{_PRELUDE}\n{textwrap.dedent(source)}\nprint(json.dumps(result, default=str))"
        done = subprocess.run(
            [sys.executable, "-c", script], env=self.env, cwd=ROOT, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout.splitlines()[-1])


def post(client, path, data=None, page=None, **options):
    """Submits a form as a browser would, with the CSRF token of `page`."""
    client.get(page or path)
    token = {"csrfmiddlewaretoken": client.cookies["csrftoken"]}
    return client.post(path, data=token | (data or {}), **options)


def read_events(client, game_id, **options):
    """Yields (number, kind, data) from a game's stream, as they arrive."""
    with client.stream("GET", f"/games/{game_id}/stream/", **options) as response:
        assert response.status_code == 200
        fields = {}
        for line in response.iter_lines():
            name, _, value = line.partition(": ")
            fields[name] = value
            if not line and "event" in fields:
                yield int(fields.get("id", 0)), fields["event"], json.loads(fields["data"])
                fields = {}
