"""Real `tiltyard worker` processes on a real PostgreSQL."""

import asyncio
import json
import resource
import socket

import pytest

from tests.league.cluster import WorkerProcess
from tests.league.server import Site
from tests.services import database_settings, shared_postgresql
from tests.support import eventually, tiltyard

SLOW_GAMES = """
    from tiltyard.rulesets import load_rules
    source = ZIP_AGENT.replace("board =", "__import__('time').sleep(0.5); board =")
    rules = load_rules("chessathon").changed(ponder=False, ply_cap=12)
    result = [make_game(make_version(source=source), rules=rules).pk for _ in range({count})]
"""


@pytest.fixture
def shared(s3, tmp_path):
    """All that the machines of one site have in common."""
    return database_settings("postgresql") | s3.environment(prefix=tmp_path.name)


@pytest.fixture
def web(tmp_path, shared):
    with Site(tmp_path, shared, ["--no-worker"]) as site:
        yield site


def status_of(client, game):
    return client.get(f"/api/games/{game}").json()["status"]


@pytest.mark.slow
def test_a_worker_that_shares_only_the_database_and_s3_drains_on_sigterm(web, shared, tmp_path):
    first, second = web.run(SLOW_GAMES.format(count=2))
    with (
        WorkerProcess("far", tmp_path, shared | {"TILTYARD_LOG_FORMAT": "json"}) as worker,
        web.client() as client,
    ):
        eventually(lambda: status_of(client, first) == "running", 120)
        assert client.get("/healthz").json() == {"status": "ok", "workers": 1}
        worker.process.terminate()
        assert worker.process.wait(120) == 0
        assert [status_of(client, game) for game in (first, second)] == ["finished", "queued"]
        assert client.get("/healthz").json()["workers"] == 0
    assert [line["game"] for line in map(json.loads, worker.log.splitlines()) if "game" in line] == [first]

    without_s3 = {key: value for key, value in web.env.items() if "_S3_" not in key}
    refused = tiltyard("worker", "--data", tmp_path / "astray", env=without_s3)
    assert (refused.returncode, "bundles are not in this worker's storage" in refused.stderr) == (2, True)
    unsafe = tiltyard("worker", "--data", tmp_path / "unsafe", env=web.env | {"TILTYARD_SANDBOX": "none"})
    assert (unsafe.returncode, "accept_gaps" in unsafe.stderr) == (3, True)


@pytest.mark.slow
def test_a_thousand_spectators_share_a_few_connections_and_are_woken_by_notify(web, shared, tmp_path):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(4096, hard)), hard))
    (game,) = web.run(SLOW_GAMES.format(count=1))
    name = shared["TILTYARD_DATABASE_URL"].rpartition("/")[2]
    door = asyncio.Semaphore(100)

    async def join(number):
        async with door:
            reader, writer = await asyncio.open_connection("127.0.0.1", web.port, limit=2**20)
            writer.write(f"GET /games/{game}/stream/ HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
            assert b" 200 " in await reader.readline()
            await reader.readuntil(b"event: waiting")
        return reader, writer

    async def watch():
        crowd = await asyncio.gather(*map(join, range(1000)))
        sessions = shared_postgresql().ask(f"SELECT query FROM pg_stat_activity WHERE datname = '{name}'")
        with WorkerProcess("far", tmp_path, shared):
            seen = await asyncio.gather(*(reader.readuntil(b"event: ended") for reader, _ in crowd))
        for _, writer in crowd:
            writer.close()
        return sessions, seen

    sessions, seen = asyncio.run(watch())
    assert len(sessions) <= 17
    assert sessions.count(("LISTEN tiltyard_events",)) == 1
    assert {stream.count(b"event: move") for stream in seen} == {12}


def test_a_worker_says_why_it_cannot_start(tmp_path, monkeypatch):
    assert "no site in this database" in tiltyard("worker", "--data", tmp_path).stderr
    assert "choose from games" in tiltyard("worker", "--queues", "game").stderr
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv(
            "TILTYARD_DATABASE_URL", f"postgresql://a:hunter2@127.0.0.1:{deaf.getsockname()[1]}/b"
        )
        done = tiltyard("worker", "--data", tmp_path)
    assert (done.returncode, "cannot be reached" in done.stderr, "hunter2" in done.stderr) == (3, True, False)
