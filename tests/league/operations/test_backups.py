"""Django's own serializer, which shares no code with the backups, says whether two sites are equal."""

import json
import stat
import zipfile

import pytest

from tests.league.server import Site
from tests.services import database_settings
from tests.support import eventually, tiltyard

DESCRIBE = """
    import hashlib
    from django.apps import apps
    from django.core import serializers
    from django.core.files.storage import default_storage
    from tiltyard.league.operations import stored

    def describe():
        rows = {
            model._meta.label: serializers.serialize("python", model._base_manager.order_by("pk"))
            for model in apps.get_models(include_auto_created=True)
            # A restored site has an id of its own.
            if model._meta.label != "identity.Site"
        }
        files = {it: hashlib.sha256(default_storage.open(it).read()).hexdigest() for it in stored.names()}
        return {"rows": rows, "files": files, "key": settings.SECRET_KEY}
"""
PLAY = """
    from tiltyard.rulesets import load_rules
    versions = [make_version(make_user(agent_name=f"Æ 棋 \\"{number}\\"")) for number in range(3)]
    rules = load_rules("chessathon").changed(ponder=False, ply_cap=20)
    for number in range(150):
        make_game(versions[number % 3], versions[(number + 1) % 3], rules=rules, max_attempts=3)
"""
# Games end after the snapshot begins. The source is described last, within the same snapshot.
BACK_UP = """
    import contextlib, pathlib, threading
    from django.db import connection
    from tests.support import eventually
    from tiltyard.league.operations import backups, tables

    def finished_now():
        counts = []
        count = lambda: (counts.append(Game.objects.filter(status="finished").count()), connection.close())
        (thread := threading.Thread(target=count)).start(), thread.join()
        return counts[0]

    snapshot = tables.snapshot

    @contextlib.contextmanager
    def watched():
        global result
        with snapshot() as migrations:
            before = finished_now()
            eventually(lambda: finished_now() >= before + 2, 120)
            yield migrations
            result = describe()
            assert Game.objects.filter(status="finished").count() <= before

    eventually(finished_now, 180)
    tables.snapshot = watched
    backups.back_up(pathlib.Path({path!r}))
"""
WRONG_RATINGS = """
    from tiltyard.league.play.ratings import recompute
    result = recompute(Competition.objects.league(), "chess")
"""


def site_in(folder, env):
    folder.mkdir()
    return Site(folder, env)


@pytest.mark.slow
@pytest.mark.parametrize(("source_kind", "target_kind"), [("sqlite", "postgresql"), ("postgresql", "sqlite")])
def test_a_backup_taken_during_play_restores_to_its_source(tmp_path, s3, source_kind, target_kind):
    def settings_for(kind):
        return database_settings(kind) | (
            s3.environment(prefix=tmp_path.name) if kind == "postgresql" else {}
        )

    path = tmp_path / "backup.zip"
    with site_in(tmp_path / "source", settings_for(source_kind)) as source:
        source.run(PLAY)
        then = source.run(DESCRIBE + BACK_UP.format(path=str(path)))
    target = site_in(tmp_path / "target", settings_for(target_kind) | {"TILTYARD_WORKERS_SILENCE_S": "3"})
    done = tiltyard("restore", path, env=target.env)
    assert done.returncode == 0, done.stderr
    assert target.run(DESCRIBE + "    result = describe()") == then
    assert len(then["files"]) == 3

    # It carries on: the games that were running are taken back, and new rows get new ids.
    running = [row["pk"] for row in then["rows"]["play.Game"] if row["fields"]["status"] != "finished"][:3]
    target.run(f"Game.objects.unfinished().filter(pk__gt={running[-1]}).delete(); make_user('newcomer')")
    with target, target.client() as client:
        for game in running:
            eventually(lambda game=game: client.get(f"/api/games/{game}").json()["status"] == "finished", 180)
    assert target.run(WRONG_RATINGS) == 0


@pytest.fixture(scope="module")
def backed_up(migrated_site, tmp_path_factory):
    site = migrated_site(tmp_path_factory.mktemp("backed-up"))
    site.run("finish(make_game())")
    (site.data / "tiltyard.toml").write_text('site_name = "Old"\n')
    path = site.data.parent / "backup.zip"
    done = tiltyard("backup", path, env=site.env)
    assert "2 stored files" in done.stdout, done.stderr
    return site, path


def rewritten(path, folder, name, change):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(folder / "changed.zip", "w") as new:
        for member in dict.fromkeys([*old.namelist(), name]):
            content = old.read(member) if member in old.namelist() else b""
            new.writestr(member, change(content) if member == name else content)
    return folder / "changed.zip"


def test_a_backup_is_private_and_nothing_is_ever_overwritten(backed_up, tmp_path):
    site, path = backed_up
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert "name a new file" in tiltyard("backup", path, env=site.env).stderr
    assert "already a site" in tiltyard("restore", path, env=site.env).stderr
    assert "no site in" in tiltyard("backup", tmp_path / "b.zip", "--data", tmp_path / "typo").stderr
    assert list(tmp_path.iterdir()) == []


def test_a_damaged_or_foreign_file_is_refused_before_anything_is_written(backed_up, tmp_path):
    _, path = backed_up

    def refusal(file):
        done = tiltyard("restore", file, "--data", tmp_path / "new")
        assert (done.returncode, (tmp_path / "new").exists()) == (2, False)
        return " ".join(done.stderr.split())

    (tmp_path / "cut.zip").write_bytes(path.read_bytes()[:-200])
    assert "not a whole backup" in refusal(tmp_path / "cut.zip")
    assert "not a whole backup" in refusal(rewritten(path, tmp_path, "storage/../../out", bytes))
    newer = rewritten(
        path, tmp_path, "manifest.json", lambda text: json.dumps(json.loads(text) | {"format": 2})
    )
    assert "newer Tiltyard" in refusal(newer)


@pytest.mark.slow
def test_a_restore_that_fails_can_be_tried_again(backed_up, tmp_path):
    _, path = backed_up
    target = site_in(tmp_path / "target", {})
    no_games = rewritten(path, tmp_path, "tables/play_game.jsonl", lambda text: text.splitlines()[0])
    assert "could not be restored" in tiltyard("restore", no_games, env=target.env).stderr
    assert tiltyard("restore", path, env=target.env).returncode == 0
    assert (target.data / "tiltyard.toml.restored").read_text() == 'site_name = "Old"\n'
