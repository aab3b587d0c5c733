"""The worker's cache and the clean-up of storage, on a folder and on a real S3 server."""

import os
import time
import uuid
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from tests.league.factories import make_game, make_user, make_version, zip_bytes, zip_upload
from tiltyard.faults import PlatformFault
from tiltyard.files import MB
from tiltyard.league import services
from tiltyard.league.config import S3
from tiltyard.league.entries import bundles
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.versions import upload_to_league
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.context import job_scope
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.operations import owning, stored
from tiltyard.league.play.playing import play_attempt
from tiltyard.rulesets import load_rules

pytestmark = pytest.mark.django_db
QUICK = load_rules("chessathon").changed(ponder=False, ply_cap=4)


def use_s3(settings, s3, **changes):
    section = S3(**s3.settings | {"prefix": uuid.uuid4().hex} | changes)
    settings.STORAGES = settings.STORAGES | {"default": services.s3(section)}


@pytest.fixture(params=["folder", pytest.param("s3", marks=pytest.mark.slow)])
def storage(request, settings):
    if request.param == "s3":
        use_s3(settings, request.getfixturevalue("s3"))


def published(size=10):
    """In storage, and not in this machine's cache."""
    bundle = bundles.local_store().add({"agent.py": os.urandom(size)})
    bundles.publish(bundle)
    bundles.local_store().remove(bundle.digest)
    return bundle.digest


def damage(digest):
    path = bundles.local_store().root / digest / "agent.py"
    path.chmod(0o644)
    path.write_bytes(b"?" * path.stat().st_size)


def test_a_damaged_copy_is_fetched_again(storage):
    digest = published()
    content = (bundles.fetch(digest).path / "agent.py").read_bytes()
    damage(digest)
    assert (bundles.fetch(digest).path / "agent.py").read_bytes() == content


@pytest.mark.parametrize("content", [None, b"not a zip", zip_bytes({"agent.py": "other"})], ids=range(3))
def test_a_bundle_that_is_missing_or_damaged_in_storage_never_plays(storage, content):
    digest = published()
    default_storage.delete(bundles.storage_name(digest))
    if content:
        default_storage.save(bundles.storage_name(digest), ContentFile(content))
    with pytest.raises(PlatformFault, match="damaged" if content else "missing") as caught:
        bundles.fetch(digest)
    assert not isinstance(caught.value, bundles.NotHereNow)
    assert not bundles.local_store().has(digest)


def test_a_damaged_copy_is_never_published():
    bundle = bundles.local_store().add({"agent.py": b"sound"})
    damage(bundle.digest)
    with pytest.raises(PlatformFault, match="damaged"):
        bundles.publish(bundle)
    assert not bundles.is_stored(bundle.digest)


def test_the_cache_evicts_the_least_recently_used_but_nothing_in_use(worker, configure):
    configure(workers={"cache_mb": 3})
    held, old, recent, new = (published(MB) for _ in range(4))
    with job_scope():
        bundles.fetch(held)
        for digest in (recent, old, recent, new):
            time.sleep(0.02)
            with job_scope():
                bundles.fetch(digest)
        assert set(bundles.local_store().digests()) == {held, recent, new}
    bundles.fetch(old)
    assert set(bundles.local_store().digests()) == {recent, new, old}


def test_what_another_worker_removed_leaves_this_cache(storage):
    kept, removed = published(), published()
    unpublished = bundles.local_store().add({"agent.py": os.urandom(9)})
    for bundle in (bundles.fetch(kept), bundles.fetch(removed), unpublished):
        os.utime(bundle.path, (time.time() - 100,) * 2)
    default_storage.delete(bundles.storage_name(removed))
    bundles.tidy_cache()
    assert set(bundles.local_store().digests()) == {kept, unpublished.digest}


def test_damage_during_a_game_is_our_fault_and_the_replay_is_sound(worker, monkeypatch):
    game = make_game(rules=QUICK, max_attempts=2)
    play = worker.play

    def spoil_once(spec, **options):
        monkeypatch.setattr(worker, "play", play)
        damage(spec.white.agent.code.digest)
        return play(spec, **options)

    monkeypatch.setattr(worker, "play", spoil_once)
    run_due_jobs(queues=[Queue.GAMES])
    game.refresh_from_db()
    assert "damaged while it was in use" in game.attempts.get(number=1).fault
    assert (game.attempt, game.termination) == (2, "ply_cap")


def test_clean_up_removes_only_old_files_that_nothing_names(storage):
    owning.settle(timezone.now() - stored.PROBATION)
    version = make_version()
    waiting = upload_to_league(make_user(), "chess", zip_upload())
    orphan = bundles.storage_name(published())
    for name in ("uploads/stray.zip", "evidence/1.zip"):
        default_storage.save(name, ContentFile(b"x"))
    assert stored.remove_unreferenced(timezone.now()) == []
    assert stored.remove_unreferenced(timezone.now() + timedelta(days=2)) == [orphan, "uploads/stray.zip"]
    assert set(stored.names()) == {
        bundles.storage_name(version.code_digest),
        waiting.upload,
        "evidence/1.zip",
    }


@pytest.mark.slow
def test_an_upload_is_checked_played_and_listed_through_s3(worker, settings, s3, client):
    use_s3(settings, s3, prefix="whole")
    version = upload_to_league(user := make_user(), "chess", zip_upload())
    run_due_jobs()
    version.refresh_from_db()
    assert version.status == "passed"
    assert [key for key in s3.names() if key.startswith("whole/")] == [
        f"whole/bundles/{version.code_digest}.zip"
    ]
    bundles.local_store().remove(version.code_digest)
    game = make_game(version, make_version(), rules=QUICK)
    run_due_jobs()
    game.refresh_from_db()
    assert game.termination == "ply_cap"
    client.force_login(user)
    assert "agent.py" in client.get(f"/agents/versions/{version.pk}/").text


@pytest.mark.slow
def test_s3_that_refuses_us_costs_a_game_no_attempt(worker, settings, s3):
    use_s3(settings, s3, prefix="refusing")
    game = make_game(rules=QUICK)
    bundles.local_store().remove(game.white.version.code_digest)
    use_s3(settings, s3, prefix="refusing", secret_key="wrong")
    with job_scope(), pytest.raises(bundles.NotHereNow, match="S3"):
        load_agent(game.white.version)
    play_attempt(game.pk, 1)
    use_s3(settings, s3, prefix="refusing")
    run_due_jobs(queues=[Queue.GAMES])
    game.refresh_from_db()
    assert (game.attempt, game.termination) == (2, "ply_cap")
