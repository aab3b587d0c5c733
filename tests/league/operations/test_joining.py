"""The real commands, when a database, a storage or a rule set is not the site's."""

import shutil
import subprocess

import pytest
from django.utils import timezone

from tests.league.cluster import WorkerProcess
from tests.league.server import Site
from tests.services import database_settings
from tests.support import tiltyard
from tiltyard.faults import InputError
from tiltyard.league.entries.models import site_rules
from tiltyard.league.operations import joining, owning


def refusal(*arguments, env):
    try:
        done = tiltyard(*arguments, env=env, timeout=60)
    except subprocess.TimeoutExpired:
        pytest.fail("It started.")
    assert done.returncode == 2, done.stderr
    return done.stderr


def site_in(folder, env):
    folder.mkdir()
    return Site(folder, env, ["--no-worker"])


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_only_one_database_at_a_time_has_a_storage(tmp_path, request, kind):
    storage = {"TILTYARD_STORAGE_DIR": str(tmp_path / "storage")}
    if kind == "s3":
        storage = request.getfixturevalue("s3").environment(prefix=tmp_path.name)
    with site_in(tmp_path / "old", storage) as old:
        old.run("make_version()")
    done = tiltyard("backup", backup := tmp_path / "backup.zip", env=old.env)
    assert (done.returncode, "Database: " in done.stdout, tmp_path.name in done.stdout) == (0, True, True)

    new = site_in(tmp_path / "new", storage | database_settings("postgresql"))
    assert "This database is empty" in refusal("serve", "--port", 0, "--no-worker", env=new.env)
    assert "For a trial" in refusal("restore", backup, env=new.env)
    done = tiltyard("restore", backup, "--take-storage", env=new.env)
    assert (done.returncode, "Database: PostgreSQL" in done.stdout) == (0, True), done.stderr
    with new:
        assert new.run("result = load_agent(Version.objects.get()).contract") == "zip"

    for command in (("serve", "--port", 0), ("worker",), ("backup", tmp_path / "stale.zip")):
        assert "belongs to another database" in refusal(*command, env=old.env)
    old.arguments.append("--take-storage")
    with old:
        assert tiltyard("backup", tmp_path / "again.zip", env=old.env).returncode == 0


@pytest.mark.slow
def test_a_backup_without_the_bundles_fails(tmp_path):
    with site_in(tmp_path / "site", {}) as site:
        site.run("make_version()")
    shutil.rmtree(site.data / "storage")
    done = tiltyard("backup", tmp_path / "backup.zip", env=site.env)
    assert (done.returncode, "not whole" in done.stderr) == (3, True)


@pytest.mark.slow
def test_a_worker_needs_the_sites_rules_and_leaves_when_they_change(tmp_path):
    shared = database_settings("postgresql") | {
        "TILTYARD_STORAGE_DIR": str(tmp_path / "storage"),
        "TILTYARD_LEAGUE_RULES": "ours.toml",
    }
    site, worker = site_in(tmp_path / "site", shared), WorkerProcess("far", tmp_path, shared)
    site.data.mkdir()
    (site.data / "ours.toml").write_text("ply_cap = 100\n")
    with site:
        assert "copy any file" in refusal("worker", "--data", worker.data, env=site.env)
    shutil.copy(site.data / "ours.toml", worker.data)
    with worker:
        (site.data / "ours.toml").write_text("ply_cap = 120\n")
        with site:
            assert worker.process.wait(60) == 0
    assert "differ from the site's, in ply_cap" in worker.log
    assert "in ply_cap" in refusal("worker", "--data", worker.data, env=site.env)


def test_rules_are_compared_by_what_they_say(db, settings, configure):
    def save(content):
        (settings.DATA_DIR / "guests.toml").write_bytes(content)
        site_rules.cache_clear()

    owning.settle(timezone.now())
    configure(guest_rules="guests.toml")
    with pytest.raises(InputError, match=r"guest_rules: .*guests\.toml"):
        joining.require_site()
    save(b"ply_cap = 100\n")
    joining.publish_rules()
    save(b"\xef\xbb\xbf# Ours\r\nply_cap=100\r\n")
    joining.require_site()
    save(b"ply_cap = 101\n")
    with pytest.raises(InputError, match="guest_rules differ from the site's, in ply_cap"):
        joining.require_site()
