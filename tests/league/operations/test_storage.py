"""One storage has one database, and a storage that is away is never taken for an empty one."""

import os
import shutil
import threading
import zipfile
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone

from tests.league.factories import make_game, make_user, make_version, zip_bytes, zip_upload
from tiltyard.faults import InputError, RefusedError
from tiltyard.league.entries import bundles, pruning, versions
from tiltyard.league.entries.models import Version
from tiltyard.league.folder import Storage
from tiltyard.league.identity import marker
from tiltyard.league.identity.models import Site
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.context import this_worker
from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.operations import joining, owning, stored
from tiltyard.league.operations.backups import back_up
from tiltyard.league.play import playing
from tiltyard.league.worker.process import check_machine
from tiltyard.rulesets import load_rules

pytestmark = pytest.mark.django_db(transaction=True)
NOW = timezone.now()
LATER = NOW + timedelta(days=100)


@pytest.fixture
def version(monkeypatch):
    """Of a site that has started."""
    monkeypatch.setattr(this_worker, "faults_in_a_row", [])
    owning.settle(NOW)
    return make_version()


@contextmanager
def unmounted():
    folder = Path(default_storage.location)
    away = folder.rename(folder.with_name("away"))
    folder.mkdir()
    yield
    # Fails if anything was written to the mount point.
    folder.rmdir()
    away.rename(folder)


def file_of(version):
    return Path(default_storage.path(bundles.storage_name(version.code_digest)))


def as_from_the_hub(version):
    origin = {"model_repo": "ada/model", "model_sha": "a" * 40}
    Version.objects.filter(pk=version.pk).update(source="hub", contract="champion", origin=origin)


def forget(version):
    Version.objects.filter(pk=version.pk).update(code_digest="")


def test_another_database_neither_starts_nor_joins_nor_deletes(version):
    forget(version)
    Site.objects.update(identity="another")
    for refused in (lambda: owning.settle(NOW), joining.require_site):
        with pytest.raises(InputError, match="belongs to another database"):
            refused()
    with pytest.raises(OSError, match="belongs to another database"):
        stored.remove_unreferenced(LATER)
    with pytest.raises(bundles.NotHereNow):
        pruning.release(version.code_digest)
    assert file_of(version).exists()


def test_taking_a_storage_deletes_nothing_for_two_weeks(version):
    forget(version)
    Site.objects.all().delete()
    assert stored.remove_unreferenced(LATER) == []
    owning.settle(LATER, take=True)
    joining.require_site()
    assert stored.remove_unreferenced(LATER + timedelta(days=13)) == []
    assert len(stored.remove_unreferenced(LATER + timedelta(days=15))) == 1


def test_a_site_from_before_ids_gets_one_only_beside_its_own_bundles():
    version = make_version()
    with unmounted(), pytest.raises(InputError, match="not in the storage"):
        owning.settle(NOW)
    forget(version)
    with pytest.raises(InputError, match="names none of the files"):
        owning.settle(NOW)
    assert (marker.in_storage(), marker.in_database()) == ("", "")
    version.save()
    owning.settle(NOW)
    assert marker.in_storage() == marker.in_database() != ""


def test_bundles_that_were_copied_without_the_id_get_it_back(version):
    identity = marker.in_storage()
    default_storage.delete(marker.NAME)
    owning.settle(NOW)
    assert marker.in_storage() == identity


@pytest.mark.parametrize("source", ["upload", "hub"])
def test_a_folder_that_is_not_mounted_costs_a_game_no_attempt(worker, version, source):
    game = make_game(version, rules=load_rules("chessathon").changed(ponder=False, ply_cap=2))
    bundles.local_store().remove(version.code_digest)
    if source == "hub":
        as_from_the_hub(version)
    with unmounted():
        playing.play_attempt(game.pk, 1)
        with pytest.raises(bundles.NotHereNow, match="may not be mounted"):
            check_machine(this_worker.supervisor)
    assert len(this_worker.faults_in_a_row) == 1
    version.save()
    run_due_jobs(queues=[Queue.GAMES])
    game.refresh_from_db()
    assert (game.attempt, game.termination) == (2, "ply_cap")


def test_a_storage_that_fails_costs_a_hub_version_no_attempt(worker, version, monkeypatch):
    def fail(storage, name):
        raise OSError("S3: no answer")

    game = make_game(version)
    as_from_the_hub(version)
    monkeypatch.setattr(Storage, "exists", fail)
    playing.play_attempt(game.pk, 1)
    game.refresh_from_db()
    assert (game.status, len(this_worker.faults_in_a_row)) == ("queued", 1)


def try_the_check_again(times):
    for _ in range(times):
        Job.objects.update(due_at=NOW)
        run_due_jobs(queues=[Queue.VALIDATION])


def test_a_check_outlasts_an_outage_of_the_storage(worker, version):
    upload = versions.upload_to_league(make_user(), "chess", zip_upload())
    with unmounted():
        try_the_check_again(10)
    upload.refresh_from_db()
    assert upload.status == "checking" and "will try again" in upload.progress[-1]
    try_the_check_again(1)
    upload.refresh_from_db()
    assert upload.status == "passed"


def test_a_check_does_not_wait_for_ever_nor_for_an_upload_that_is_lost(version):
    lost = versions.upload_to_league(make_user(), "chess", zip_upload())
    default_storage.delete(lost.upload)
    try_the_check_again(4)
    versions.upload_to_league(make_user(), "chess", zip_upload())
    Job.objects.update(created_at=NOW - timedelta(hours=3))
    with unmounted():
        try_the_check_again(4)
    assert list(Version.objects.exclude(pk=version.pk).values_list("status", flat=True)) == ["error"] * 2


def test_an_unforeseen_error_counts_against_the_worker(version, monkeypatch):
    make_game(version)
    monkeypatch.setattr(playing, "_play", lambda game, scribe: 1 / 0)
    run_due_jobs(queues=[Queue.GAMES])
    assert this_worker.faults_in_a_row == ["ZeroDivisionError: division by zero"]


def test_nothing_is_stored_in_a_folder_that_is_not_mounted(version):
    with unmounted():
        with pytest.raises(RefusedError, match="our fault"):
            versions.upload_to_league(make_user(), "chess", zip_upload())
        with pytest.raises(bundles.NotHereNow):
            make_version()
        with pytest.raises(InputError, match="Mount it"):
            owning.settle(NOW)


def test_a_backup_misses_only_what_cannot_be_had_again(version, tmp_path):
    let_go = make_version()
    as_from_the_hub(let_go)
    bundles.discard(let_go.code_digest)
    assert back_up(tmp_path / "whole.zip").missing == []
    with unmounted():
        lost = back_up(tmp_path / "empty.zip").missing
    assert lost == [bundles.storage_name(version.code_digest), marker.NAME]


@pytest.mark.parametrize("damage", ["cut", "cut after an inner zip", "zeroed"])
def test_a_damaged_bundle_is_not_backed_up_as_if_whole(version, tmp_path, damage):
    inner = zip_bytes({"weights": b"w"})
    with zipfile.ZipFile(file_of(version), "w") as bundle:
        bundle.writestr("model.pt", inner)
    whole = file_of(version).read_bytes()
    file_of(version).write_bytes(
        {
            "cut": whole[:50],
            "cut after an inner zip": whole[: whole.index(inner) + len(inner)],
            "zeroed": whole.replace(inner, bytes(len(inner))),
        }[damage]
    )
    manifest = back_up(tmp_path / "backup.zip")
    assert (manifest.files, manifest.missing) == (0, [bundles.storage_name(version.code_digest)])


def test_a_file_is_on_the_disk_before_it_has_its_name(monkeypatch):
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda it: synced.append((os.fstat(it), default_storage.exists("bundles/a.zip")))
    )
    default_storage.save("bundles/a.zip", ContentFile(b"12345"))
    path = Path(default_storage.path("bundles/a.zip"))
    named_by_then = {status.st_ino: was_named for status, was_named in synced}
    assert (named_by_then[path.stat().st_ino], named_by_then[path.parent.stat().st_ino]) == (False, True)
    assert (synced[0][0].st_size, list(path.parent.iterdir())) == (5, [path])


@pytest.mark.parametrize("remover", ["release", "clean-up"])
def test_the_same_files_uploaded_during_their_removal_are_kept(version, monkeypatch, tmp_path, remover):
    bundle = bundles.fetch(version.code_digest)
    on_another_machine = bundle.model_copy(update={"path": shutil.copytree(bundle.path, tmp_path / "copy")})
    forget(version)

    def upload_again():
        version.save()
        bundles.publish(on_another_machine)
        connection.close()

    def delete_late(storage, name):
        upload.start()
        upload.join(0.5)
        delete(storage, name)

    upload, delete = threading.Thread(target=upload_again), Storage.delete
    monkeypatch.setattr(Storage, "delete", delete_late)
    assert pruning.release(bundle.digest) if remover == "release" else stored.remove_unreferenced(LATER)
    upload.join()
    assert file_of(version).exists()


def test_no_version_is_added_whose_bundle_was_removed_meanwhile(monkeypatch):
    publish = bundles.publish
    monkeypatch.setattr(
        bundles,
        "publish",
        lambda it: (publish(it), default_storage.delete(bundles.storage_name(it.digest))),
    )
    with pytest.raises(bundles.NotHereNow):
        make_version()
    assert not Version.objects.exists()
