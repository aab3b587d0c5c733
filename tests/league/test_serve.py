"""The real command: its first start, its limits, and what is left when it is stopped or killed."""

import random
import socket
import time
from pathlib import Path

import psutil
import pytest

from tests.league.factories import PASSWORD, zip_bytes
from tests.league.server import Site, post, read_events
from tests.support import eventually, tiltyard
from tiltyard.files import MB

MAKE_GAMES = """
    from tiltyard.league.play.creating import Side, create_game
    while Version.objects.count() < 2:
        make_version(game_type="breakthrough")
    white, black = Version.objects.order_by("pk")
    options = dict(kind="lobby", rules=white.entry.rule_set(), rated=True, **{options})
    result = [create_game(Side(white, None, {pace}), Side(black), **options).pk for _ in range({count})]
"""
AUDIT = """
    from tiltyard.league.play.ratings import recompute
    result = {
        "games": {game.pk: [game.status, game.result, game.attempt] for game in Game.objects.all()},
        "rated": [entry.rated_games for entry in Entry.objects.all()],
        "wrong_rows": recompute(Competition.objects.league(), "breakthrough"),
    }
"""


def make_games(site, count=1, pace=None, **options):
    return site.run(MAKE_GAMES.format(count=count, pace=pace, options=options))


def next_event(site, game, kind):
    with site.client() as client:
        return next(data for _, found, data in read_events(client, game) if found == kind)


def own_cgroups(processes):
    """The folders of the groups that these processes are in and this one is not."""

    def groups(pid):
        return {
            tuple(line.split(":", 2)[1:]) for line in Path(f"/proc/{pid}/cgroup").read_text().splitlines()
        }

    found = set().union(*(groups(process.pid) for process in processes)) - groups("self")
    return [path for kind, name in found if (path := Path("/sys/fs/cgroup", kind, name.lstrip("/"))).exists()]


def assert_gone(processes):
    def is_gone(process):
        try:
            return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    eventually(lambda: all(map(is_gone, processes)), 20)


@pytest.mark.slow
def test_sigkill_in_mid_game_loses_nothing_counts_nothing_twice_and_leaves_no_sandbox(site):
    (finished,) = make_games(site)
    result = next_event(site, finished, "ended")["result"]
    (interrupted,) = make_games(site, pace=5)
    next_event(site, interrupted, "move")
    processes = site.descendants()
    sandboxes = [process for process in processes if process.name() == "bwrap"]
    cgroups = own_cgroups(sandboxes)
    assert sandboxes and cgroups

    site.kill()
    assert_gone(processes)
    site.start()

    ending = next_event(site, interrupted, "ended")
    assert (ending["status"], ending["termination"]) == ("cancelled", "cancelled") and ending["plies"] >= 1
    assert "not either agent's fault" in ending["reason"]
    assert not [path for path in cgroups if path.exists()]
    audit = site.run(AUDIT)
    assert audit["games"][str(finished)][:2] == ["finished", result]
    assert (audit["rated"], audit["wrong_rows"]) == ([1, 1], 0)


@pytest.mark.slow
def test_a_worker_ends_with_its_server_and_a_game_with_attempts_left_is_replayed(site):
    (game,) = make_games(site, pace=5, max_attempts=2)
    next_event(site, game, "move")
    processes = site.descendants()
    site.process.kill()
    assert_gone(processes)
    site.process.wait()
    # Only the first attempt had to last until the kill.
    site.run("Game.objects.get().seats.update(thinking_s=None)")
    site.start()
    assert next_event(site, game, "ended")["status"] == "finished"
    audit = site.run(AUDIT)
    assert (audit["games"][str(game)][2], audit["rated"], audit["wrong_rows"]) == (2, [1, 1], 0)


@pytest.mark.slow
def test_sigkill_at_any_moment_leaves_every_game_with_one_result(site):
    moments = random.Random(3)
    games = make_games(site, 120, max_attempts=10)
    seen = {}
    for round_number in range(4):
        game = games[25 * round_number]
        seen[str(game)] = next_event(site, game, "ended")["result"]
        time.sleep(moments.uniform(0, 0.5))
        processes = site.descendants()
        site.kill()
        assert_gone(processes)
        site.start()
    for game in games:
        next_event(site, game, "ended")
    audit = site.run(AUDIT)
    assert {status for status, *_ in audit["games"].values()} == {"finished"}
    assert any(attempt > 1 for _, _, attempt in audit["games"].values())
    assert seen == {game: audit["games"][game][1] for game in seen}
    assert (audit["rated"], audit["wrong_rows"]) == ([120, 120], 0)


def status_before_any_body(site, path, length, cookies=""):
    with socket.create_connection(("127.0.0.1", site.port), timeout=60) as connection:
        lines = [
            f"POST {path} HTTP/1.1",
            "Host: localhost",
            f"Content-Length: {length}",
            f"Cookie: {cookies}",
        ]
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return int(connection.recv(100).split()[1])


def test_from_the_first_start_to_sigterm(tmp_path):
    settings = {"TILTYARD_HOUSE_GAMES": "true", "TILTYARD_LIMITS_UPLOAD_MB": "3"}
    with Site(tmp_path, settings) as site, site.client(follow_redirects=True) as client:
        assert (
            next_event(site, eventually(lambda: client.get("/games/1/").is_success and 1), "move")["ply"] == 1
        )

        link = site.organiser_link
        fields = {"username": "ada", "agent_name": "Ada", "country": "GB", "email": "a@example.org"}
        post(client, "/accounts/signup/", fields | {"password1": PASSWORD}, page=link)
        assert client.get("/people/").status_code == 200 and client.get(link).status_code == 404

        upload, session = "/agents/chess/upload/", f"sessionid={client.cookies['sessionid']}"
        assert status_before_any_body(site, upload, 5 * MB, session) == 413
        assert status_before_any_body(site, upload, 2 * MB, "sessionid=nobodys-session") == 401
        assert status_before_any_body(site, "/lobby/", 2 * MB, session) == 413
        heavy = zip_bytes({"notes.bin": random.Random(0).randbytes(2 * MB)})
        assert "version 1" in post(client, upload, files={"file": ("agent.zip", heavy)}).text

        second = tiltyard("serve", "--port", "0", env=site.env)
        assert second.returncode == 2 and "already running" in second.stderr

        playing = eventually(lambda: newest_game(site), 120)
        processes, events = site.descendants(), read_events(client, playing)
        next(data for _, kind, data in events if kind == "move")
        began = time.monotonic()
        assert site.stop() == 0
        assert time.monotonic() - began < 10
        assert_gone(processes)
        assert site.run("result = Game.objects.filter(status='running').count()") == 0
        assert "Traceback" not in site.log


def newest_game(site):
    return site.run("result = Game.objects.unfinished().values_list('pk', flat=True).last()")


@pytest.mark.one_database
def test_behind_a_proxy_only_its_host_and_origin_are_served(migrated_site, tmp_path):
    public = "https://league.example.org"
    proxied = {"Host": "league.example.org", "X-Forwarded-Proto": "https"}
    with (
        migrated_site(tmp_path, arguments=["--public-url", public, "--no-worker"]) as site,
        site.client() as client,
    ):
        assert site.organiser_link.startswith(f"{public}/join/")
        assert f"reverse_proxy 127.0.0.1:{site.port}" in (site.data / "Caddyfile").read_text()
        assert client.get("/lobby/").headers["Location"] == f"{public}/lobby/"
        assert client.get("/lobby/", headers=proxied | {"Host": "other.example.org"}).status_code == 400
        page = client.get("/accounts/login/", headers=proxied)
        assert (
            "max-age" in page.headers["Strict-Transport-Security"] and "Secure" in page.headers["Set-Cookie"]
        )
        token = page.cookies["csrftoken"]
        headers = proxied | {"Cookie": f"csrftoken={token}", "X-CSRFToken": token}
        origins = (public, "https://other.example.org")
        answers = [
            client.post("/accounts/login/", headers=headers | {"Origin": origin}) for origin in origins
        ]
        assert [answer.status_code for answer in answers] == [200, 403]


def test_a_port_in_use_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = tiltyard("serve", "--port", taken.getsockname()[1], "--data", tmp_path)
    assert done.returncode == 2 and "Choose another with --port" in done.stderr
