"""What each release stored must open for ever. scripts/make_stored_data.py adds a release."""

import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.league.server import ROOT, Site
from tests.support import eventually, tiltyard
from tiltyard.league.operations.archive import MANIFEST
from tiltyard.records import jsonl

pytestmark = pytest.mark.parametrize(
    "release", sorted(ROOT.glob("tests/stored/*/")) or [None], ids=lambda path: path and path.name
)
LOOK = """
    from django.conf import global_settings
    from django.test import Client
    from django.utils import timezone
    from tiltyard.league.operations import owning
    from tiltyard.league.play.records import record_of
    from tiltyard.league.serving import migrate

    settings.PASSWORD_HASHERS = global_settings.PASSWORD_HASHERS
    migrate()
    owning.settle(timezone.now())
    client, game = Client(headers={"host": "localhost"}), Game.objects.get(pk=2)
    result = {
        "signs in": client.login(username="alice", password=PASSWORD),
        "pages": [client.get(path).status_code for path in ("/games/1/", "/games/3/", "/@/bob/")],
        "moves": [move.uci for move in record_of(game).moves],
        "ratings": [game.white.entry.rating - game.white.rating_before, game.black.rating_change],
        "agent": "def get_move" in (load_agent(game.white.version).code.path / "agent.py").read_text(),
        "queued": finish(Game.objects.get(pk=3)).status,
    }
"""
EXPECTED = {
    "signs in": True,
    "pages": [200] * 3,
    "moves": ["f2f3", "e7e5", "g2g4", "d8h4"],
    "ratings": [-20, 20],
    "agent": True,
    "queued": "finished",
}


def test_its_record_file_is_read(release):
    records = jsonl.read(release / "games.jsonl")
    assert [(it.game, it.result, len(it.moves)) for it in records] == [
        ("breakthrough", "0-1", 2),
        ("chess", "0-1", 4),
    ]


def unpacked(release, folder):
    site = Site(folder, {"TILTYARD_DATABASE_URL": ""})
    with zipfile.ZipFile(release / "data.zip") as archive:
        archive.extractall(site.data)
    (site.data / "secret-key").write_text("test-data-and-no-secret")
    return site


@pytest.mark.one_database
def test_its_database_is_opened(release, tmp_path):
    assert unpacked(release, tmp_path).run(LOOK) == EXPECTED


@pytest.mark.one_database
def test_its_waiting_jobs_are_finished_after_an_upgrade(release, tmp_path):
    site = unpacked(release, tmp_path)
    (leftover := site.data / "jobs.sqlite3").touch()

    def ask(query):
        with closing(sqlite3.connect(site.data / "site.sqlite3")) as database:
            return database.execute(query).fetchall()

    waiting = "SELECT id FROM jobs_job WHERE name = 'play.play_game'"
    assert len(ask(waiting)) == 3
    with site:
        eventually(lambda: not ask(waiting), 180)
    games = ask("SELECT status, attempt, plies FROM play_game ORDER BY id")
    assert [game[:2] for game in games] == [("finished", 1)] * 3
    assert [game[2] for game in games[:2]] == [2, 4] and games[2][2] > 0
    assert not leftover.exists()


@pytest.mark.one_database
def test_its_database_is_backed_up_before_it_is_migrated(release, tmp_path):
    done = tiltyard("backup", tmp_path / "new.zip", env=unpacked(release, tmp_path).env)
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(tmp_path / "new.zip") as new, zipfile.ZipFile(release / "backup.zip") as old:
        made, expected = (json.loads(archive.read(MANIFEST)) for archive in (new, old))
    for key in ("migrations", "rows", "files"):
        assert made[key] == expected[key]


@pytest.mark.slow
def test_its_backup_is_restored(release, tmp_path):
    site = Site(tmp_path)
    done = tiltyard("restore", release / "backup.zip", env=site.env)
    assert done.returncode == 0, done.stderr
    assert site.run(LOOK) == EXPECTED
