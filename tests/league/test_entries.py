import json
import os
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from tests.league.factories import (
    BREAKTHROUGH_CHAMPION,
    ZIP_AGENT,
    finish,
    make_game,
    make_user,
    make_version,
    zip_bytes,
    zip_upload,
)
from tests.support import write_files
from tiltyard.faults import RefusedError
from tiltyard.files import MB
from tiltyard.league.entries import bundles, packages, pruning, validation
from tiltyard.league.entries.entering import playable_version
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.entries.versions import record_check, upload_to_league
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.players.base import Seat
from tiltyard.sandbox.runtimes.layers import requirements_label

pytestmark = pytest.mark.django_db
PASSED, FAILED = Version.Status.PASSED, Version.Status.FAILED


@pytest.fixture
def user(client):
    user = make_user()
    client.force_login(user)
    return user


def upload(client, file, game="chess"):
    return client.post(reverse("entries:upload", args=[game]), {"file": file}, follow=True)


def checked(user, files, game="chess"):
    version = upload_to_league(user, game, zip_upload(files))
    run_due_jobs()
    version.refresh_from_db()
    return version


def stored(folder):
    return sorted(default_storage.listdir(folder)[1]) if default_storage.exists(folder) else []


def test_a_zip_agent_is_checked_in_a_job_that_shows_its_progress(worker, client, user):
    page = upload(client, zip_upload())
    assert "Waiting for a free core" in page.text
    with pytest.raises(RefusedError, match="still being checked"):
        playable_version(user, "chess")
    run_due_jobs()
    version = playable_version(user, "chess")
    assert (version.contract, version.entry.listed) == ("zip", True)
    assert any("as Black" in step for step in version.progress)
    assert "thinking about" in client.get(version.get_absolute_url()).text
    assert (stored("uploads"), stored("bundles")) == ([], [f"{version.code_digest}.zip"])


def test_a_champion_is_checked_too(worker, user):
    files = {"config_model.json": json.dumps({"entrypoint": "bot.py"}), "bot.py": BREAKTHROUGH_CHAMPION}
    version = checked(user, files, "breakthrough")
    assert (version.status, version.contract) == ("passed", "champion"), version.problems


def test_a_failed_check_shows_its_traceback_as_text_and_the_last_good_version_plays(worker, client, user):
    good = make_version(user)
    bad = checked(user, {"agent.py": "raise ValueError('<script>oops</script>')"})
    assert bad.status == "failed"
    assert "&lt;script&gt;oops" in client.get(bad.get_absolute_url()).text
    assert playable_version(user, "chess") == good
    assert Entry.objects.get().last_check_failed


def test_intake_refuses_without_running_anything(user):
    version = checked(user, {"notes.txt": "no agent here"})
    assert version.status == "failed" and "agent.py" in version.problems[0]["text"]


def test_a_platform_fault_is_retried_and_never_held_against_the_entrant(client, user):
    make_version(user)
    version = upload_to_league(user, "chess", zip_upload())
    # This process is no worker, so every try is a platform fault.
    assert run_due_jobs(timezone.now() + timedelta(hours=1), [Queue.VALIDATION]) == 4
    version.refresh_from_db()
    assert (version.status, Entry.objects.get().last_check_failed) == ("error", False)
    assert "not your fault" in client.get(version.get_absolute_url()).text
    client.post(reverse("entries:check_again", args=[version.pk]))
    assert run_due_jobs(queues=[Queue.VALIDATION]) == 1


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        (b"", "is empty"),
        (b"def get_move(): ...", "not a zip"),
        (zip_bytes({"agent.py": ZIP_AGENT})[:-30], "not a whole one"),
        (zip_bytes({"weights": os.urandom(MB + 1)}), "the limit is 1 MB"),
    ],
    ids=["empty", "no zip", "cut off", "large"],
)
def test_a_bad_file_is_answered_in_place(client, user, configure, content, advice):
    configure(limits={"upload_mb": 1})
    assert advice in upload(client, SimpleUploadedFile("agent.zip", content)).text
    assert not Version.objects.exists() and not stored("uploads")


def test_a_nearly_full_disk_refuses_clearly(client, user, configure):
    configure(limits={"free_disk_mb": 10**9})
    assert "disk is nearly full" in upload(client, zip_upload()).text


def test_storage_is_capped_per_entrant_across_games(user, configure):
    configure(limits={"storage_mb": 1})
    heavy = {"agent.py": ZIP_AGENT, "weights.bin": os.urandom(MB * 6 // 10)}
    upload_to_league(user, "chess", zip_upload(heavy))
    with pytest.raises(RefusedError, match="of the 1 MB allowed"):
        upload_to_league(user, "breakthrough", zip_upload(heavy))
    assert upload_to_league(make_user(), "chess", zip_upload(heavy))


def test_the_cap_counts_what_a_zip_unpacks_to(user, configure):
    configure(limits={"storage_mb": 1})
    version = checked(user, {"agent.py": ZIP_AGENT, "table.txt": os.urandom(MB * 6 // 10).hex()})
    assert version.status == "failed" and "1 MB allowed" in version.problems[0]["text"]
    assert not bundles.local_store().digests()


def test_installed_requirements_are_capped_per_entrant(user, configure):
    configure(limits={"requirements_mb": 10})
    validation.count_requirements(make_version(user, "breakthrough"), 6 * MB)
    validation.count_requirements(make_version(user), 4 * MB)
    with pytest.raises(RefusedError, match="take 11 MB once installed"):
        validation.count_requirements(make_version(user), 5 * MB)


def test_packages_go_when_no_version_that_can_play_names_them(user, tmp_path, monkeypatch):
    monkeypatch.setattr(packages, "runtimes_folder", lambda: tmp_path)
    names = {name: f"{requirements_label([name])}-0123" for name in ("old", "new", "not the site's")}
    for name in names.values():
        write_files(tmp_path / name, {"module.py": ""})
    for name in ("old", "new"):
        version = make_version(user)
        finish(make_game(version))
        version.manifest |= {"requirements": [name]}
        version.save(update_fields=["manifest"])
        load_agent(version)
    packages.remove_unwanted()
    assert {path.name for path in tmp_path.iterdir()} == {names["new"], names["not the site's"]}


@pytest.mark.slow
def test_real_requirements_are_installed_counted_fixed_and_removed(worker, user):
    version = checked(
        user, {"agent.py": f"\n    import iniconfig{ZIP_AGENT}", "requirements.txt": "iniconfig>=1.0.1"}
    )
    assert version.status == "passed" and version.requirements_bytes > 0, version.problems
    (newest,) = version.manifest["packages"]
    folders = []
    # The second stands for a version that was checked before the newest release.
    for pin in (newest, "iniconfig==1.1.1"):
        version.manifest["packages"] = [pin]
        runtime = worker.prepare(Seat(load_agent(version), version.entry.rule_set()), "chess")
        folders.append(runtime.layers["requirements"])
        assert (folders[-1] / f"{pin.replace('==', '-')}.dist-info").is_dir()
    checked(user, {"agent.py": ZIP_AGENT})
    assert [folder.exists() for folder in folders] == [False, False]


def test_uploads_are_limited_by_the_hour_and_by_the_queue(user, configure):
    for _ in range(3):
        upload_to_league(user, "chess", zip_upload())
    with pytest.raises(RefusedError, match="still being checked"):
        upload_to_league(user, "chess", zip_upload())
    configure(limits={"uploads_per_hour": 3})
    with pytest.raises(RefusedError, match="Too many uploads"):
        upload_to_league(user, "breakthrough", zip_upload())


def test_the_newest_version_that_passed_plays_whichever_check_ends_last(user):
    older, newer = (upload_to_league(user, "chess", zip_upload()) for _ in range(2))
    record_check(newer, PASSED)
    record_check(older, PASSED)
    record_check(newer, FAILED)
    assert (playable_version(user, "chess"), newer.entry.last_check_failed) == (newer, False)


def test_only_superseded_bundles_that_never_played_are_pruned(user):
    played = make_version(user)
    finish(make_game(played, played, rated=False))
    idle, shared = make_version(user), make_version(user, source="same = 1")
    twin = make_version(make_user(), source="same = 1")
    current, failed = make_version(user), make_version(user, status=FAILED)
    run_due_jobs(queues=[Queue.CHORES])
    assert set(Version.objects.filter(pruned_at__isnull=False)) == {idle, shared}
    kept = sorted(version.code_digest for version in (played, twin, current, failed))
    assert bundles.local_store().digests() == kept
    assert stored("bundles") == [f"{digest}.zip" for digest in kept]


def test_old_commits_that_played_are_kept_only_within_the_storage_cap(user, configure):
    configure(limits={"storage_mb": 1})
    commits = []
    for finished in (False, True, True):
        commits.append(version := make_version(user))
        game = make_game(version, version, rated=False)
        if finished:
            finish(game)
    Version.objects.update(source=Version.Source.HUB, size_bytes=MB * 2 // 3)
    make_version(user)
    assert list(Version.objects.filter(pruned_at__isnull=False)) == [commits[1]]


def test_an_owner_may_remove_old_files_but_not_those_in_use(user):
    old = make_version(user)
    game = make_game(old)
    current = make_version(user)
    with pytest.raises(RefusedError, match="the one that plays"):
        pruning.remove_files(current, timezone.now())
    with pytest.raises(RefusedError, match="still needs"):
        pruning.remove_files(old, timezone.now())
    finish(game)
    pruning.remove_files(old, timezone.now())
    run_due_jobs(queues=[Queue.CHORES])
    assert not bundles.is_stored(old.code_digest)


def test_source_is_shown_as_text_and_only_from_the_bundle(client, user):
    version = make_version(user, source="x = '</pre><script>'")
    page = client.get(reverse("entries:file", args=[version.pk, "agent.py"]))
    assert "&lt;/pre&gt;&lt;script&gt;" in page.text
    assert client.get(f"{version.get_absolute_url()}files/../../secret-key").status_code == 404
