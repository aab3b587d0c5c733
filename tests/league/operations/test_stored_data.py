"""What each release stored must open for ever. scripts/make_stored_data.py adds a release."""

import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.league.server import ROOT, Site
from tests.support import eventually, tiltyard
from tiltyard.competitions.loading import load_plan
from tiltyard.intake.resolve import resolve_agents
from tiltyard.league.operations.archive import MANIFEST
from tiltyard.records import jsonl
from tiltyard.sandbox.toolchains.described import toolchains

RELEASES = sorted(ROOT.glob("tests/stored/*/"))
# From 0.2.0 on, a release also has files from the command line, and a competition on its site.
WITH_MORE = [release for release in RELEASES if not release.name.startswith("0.1.")]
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
LOOK_AT_THE_CUP = """
    import csv
    from tiltyard.league.catalogue.games import offered
    from tiltyard.league.events.models import Event

    cup, last = Event.objects.get(), Game.objects.filter(game_type="tricks", status="finished").latest("pk")
    pages = ["", "manage/roster/", "manage/references/", "stages/1/", "stages/2/", "kits/c.zip"]
    pages = [*(f"/competitions/cup/{page}" for page in pages), f"/games/{last.pk}/", "/games/about/tricks/"]
    grades = client.get("/api/competitions/cup/grades.csv").content.decode("utf-8-sig").splitlines()
    result["cup"] = {
        "pages": [client.get(path).status_code for path in pages],
        "to a stranger": Client(headers={"host": "localhost"}).get(pages[0]).status_code,
        "game": offered()["tricks"].start().legal_moves()[0].split()[0],
        "record": [len(record_of(last).moves), bool(record_of(last).deal)],
        "grades": [[row["id"], row["pass"]] for row in csv.DictReader(grades)],
        "agents": {
            each.entrant.name: sorted(path.name for path in load_agent(each.version).code.path.iterdir())
            for each in cup.registrations.exclude(house="random")
        },
    }
"""
THE_CUP = {
    "pages": [200] * 8,
    "to a stranger": 404,
    "game": "lay",
    "record": [10, True],
    "grades": [["007", "yes"], ["008", "yes"]],
    "agents": {
        "carol-bot": ["agent.py", "agent.toml"],
        "dave-bot": ["agent.toml", "play.c"],
        "staff": ["agent.py"],
    },
}


def for_each(releases):
    assert releases, "tests/stored lacks a release"
    return pytest.mark.parametrize("release", releases, ids=lambda path: path.name)


def require_whole(site, release):
    if release in WITH_MORE:
        assert site.run(LOOK + LOOK_AT_THE_CUP) == EXPECTED | {"cup": THE_CUP}
    else:
        assert site.run(LOOK) == EXPECTED


@pytest.fixture
def home(release, tmp_path, monkeypatch):
    with zipfile.ZipFile(release / "home.zip") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@for_each(WITH_MORE)
def test_its_files_for_the_command_line_are_read(home, monkeypatch):
    monkeypatch.setenv("TILTYARD_TOOLCHAINS", str(home / "toolchains"))
    assert toolchains()["perl"].run == "perl main.pl"
    plan = load_plan("cup.toml", datetime.now(UTC))
    assert (plan.played.title, plan.stages[0].opponents) == ("Blind Tricks", ("random", "staff"))
    (bot, engine), rules = resolve_agents(["bot", "engine"], game=plan.played, rules="club.toml")
    assert (rules.name, str(rules.clock), rules.build_limit_s) == ("Club", "60+1", 60)
    assert (engine.contract, (bot.code.path / "training").exists()) == ("program", False)
    first = jsonl.read(home / "match.jsonl")[0]
    assert (first.plugin.title, first.seats["white"].parameters) == ("Blind Tricks", {"CARD": "1"})


@pytest.mark.slow
@for_each(WITH_MORE)
def test_its_commands_resume_with_nothing_left_to_play(home):
    for records, command in json.loads((home / "commands.json").read_text()).items():
        before = (home / records).read_bytes()
        done = tiltyard(*command.split(), "--resume")
        assert done.returncode == 0, done.stdout + done.stderr
        assert (home / records).read_bytes() == before


@for_each(RELEASES)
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
@for_each(RELEASES)
def test_its_database_is_opened(release, tmp_path):
    require_whole(unpacked(release, tmp_path), release)


@pytest.mark.one_database
@for_each(RELEASES)
def test_its_waiting_jobs_are_finished_after_an_upgrade(release, tmp_path):
    site = unpacked(release, tmp_path)
    (leftover := site.data / "jobs.sqlite3").touch()

    def ask(query):
        with closing(sqlite3.connect(site.data / "site.sqlite3")) as database:
            return database.execute(query).fetchall()

    waiting = "SELECT id FROM jobs_job WHERE name = 'play.play_game'"
    in_the_cup = release in WITH_MORE
    assert len(ask(waiting)) == 3 + 2 * in_the_cup
    with site:
        eventually(lambda: not ask(waiting), 180)
        eventually(lambda: not ask("SELECT id FROM events_stage WHERE finished_at IS NULL"))
    games = ask("SELECT status, attempt, plies FROM play_game ORDER BY id")
    assert [game[:2] for game in games] == [("finished", 1)] * (3 + 6 * in_the_cup)
    assert [game[2] for game in games[:2]] == [2, 4] and all(game[2] for game in games)
    assert not leftover.exists()


@pytest.mark.one_database
@for_each(RELEASES)
def test_its_database_is_backed_up_before_it_is_migrated(release, tmp_path):
    done = tiltyard("backup", tmp_path / "new.zip", env=unpacked(release, tmp_path).env)
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(tmp_path / "new.zip") as new, zipfile.ZipFile(release / "backup.zip") as old:
        made, expected = (json.loads(archive.read(MANIFEST)) for archive in (new, old))
    for key in ("migrations", "rows", "files"):
        assert made[key] == expected[key]


@pytest.mark.slow
@for_each(RELEASES)
def test_its_backup_is_restored(release, tmp_path):
    site = Site(tmp_path)
    done = tiltyard("restore", release / "backup.zip", env=site.env)
    assert done.returncode == 0, done.stderr
    require_whole(site, release)
