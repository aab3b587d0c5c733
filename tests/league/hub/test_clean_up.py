"""Signing in and out, on disk as well as in the database."""

from datetime import timedelta

import pytest
from allauth.socialaccount.models import SocialAccount
from django.urls import reverse
from django.utils import timezone

from tests.league.events.running import LEAGUE, SWISS, Run
from tests.league.factories import finish, make_game, make_user
from tests.league.hub.people import BOOK, Owner, do_chores, on_disk
from tiltyard.faults import PlatformFault
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import bundles
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check
from tiltyard.league.gladiator import handlers
from tiltyard.league.hub.models import Link
from tiltyard.league.play.warming import warm

KEPT = [".zip", "folder"]


@pytest.fixture
def later(monkeypatch):
    """Moves the clock on, and lets the clean-up run."""

    def later(**span):
        now = timezone.now() + timedelta(**span)
        monkeypatch.setattr(timezone, "now", lambda: now)
        handlers.clean_up(now)
        do_chores()

    return later


def test_signing_out_removes_the_data_and_keeps_the_rest(hub):
    ada = Owner(hub).set_up(BOOK)
    version = ada.entry.current
    finish(make_game(version))
    assert on_disk(version.data_digest) == KEPT
    ada.sign_out()
    assert (on_disk(version.data_digest), on_disk(version.code_digest)) == ([], KEPT)
    assert not User.objects.online(timezone.now()).filter(pk=ada.pk).exists()
    assert (ada.entry.current, ada.entry.rating, ada.link.data_repo) == (version, 1180, "ada/book")


def test_data_comes_back_at_its_pinned_commit_at_the_next_load_and_not_at_sign_in(hub):
    ada = Owner(hub).set_up(BOOK)
    version = ada.entry.current
    ada.sign_out()
    ada.data.push({"book.txt": "a newer book"})
    ada.sign_in()
    do_chores()
    assert on_disk(version.data_digest) == []
    assert (load_agent(version).data.path / "book.txt").read_text() == BOOK["book.txt"]
    assert on_disk(version.data_digest) == KEPT


def test_data_that_a_game_fetched_in_its_owners_absence_goes_once_unused(hub, later):
    ada = Owner(hub).set_up(BOOK)
    ada.sign_out()
    digest = load_agent(ada.entry.current).data.digest
    later(minutes=119)
    assert on_disk(digest) == KEPT
    later(minutes=2)
    assert (on_disk(digest), ada.link.release_at) == ([], None)


def test_a_game_keeps_the_data_until_it_ends(hub, later):
    ada = Owner(hub).set_up(BOOK)
    version = ada.entry.current
    game = make_game(version)
    ada.sign_out()
    load_agent(version)
    later(minutes=1)
    assert on_disk(version.data_digest) == KEPT
    finish(game)
    later(minutes=1)
    assert (on_disk(version.data_digest), ada.link.release_at) == ([], None)


def test_a_tournament_registration_keeps_the_data(hub):
    ada = Owner(hub).set_up(BOOK)
    Run(make_user(organiser=True), LEAGUE + SWISS).join(ada.user)
    ada.sign_out()
    assert on_disk(ada.entry.current.data_digest) == KEPT
    assert ada.link.release_at


def test_signing_in_again_calls_off_a_removal(hub, later):
    ada = Owner(hub).set_up(BOOK)
    game = make_game(ada.entry.current)
    ada.sign_out()
    ada.sign_in()
    finish(game)
    later(hours=3)
    assert on_disk(ada.entry.current.data_digest) == KEPT


def test_a_warm_sandbox_does_not_outlive_its_data(hub, _site_supervisor):
    ada = Owner(hub).set_up(BOOK)
    warm(ada.entry)
    assert len(_site_supervisor.pool) == 1
    ada.sign_out()
    assert len(_site_supervisor.pool) == 0


def test_signing_in_fetches_a_missing_model_and_never_waits_for_it(hub):
    ada = Owner(hub).set_up()
    digest = ada.entry.current.code_digest
    ada.sign_out()
    bundles.discard(digest)
    hub.requests.clear()
    hub.on("bot.py", 500, times=2)
    ada.sign_in()
    assert not hub.requests
    do_chores()
    assert on_disk(digest) == []
    do_chores(after=timedelta(minutes=1))
    assert (on_disk(digest), ada.why_not_play) == (KEPT, None)


def test_data_that_its_owner_took_away_cancels_one_game_and_then_benches_the_champion(hub):
    ada = Owner(hub).set_up(BOOK)
    ada.sign_out()
    ada.data.private = True
    with pytest.raises(PlatformFault):
        load_agent(ada.entry.current)
    assert "not verified" in ada.why_not_play
    ada.data.private = False
    ada.sign_in()
    assert (ada.recheck().number, ada.why_not_play) == (1, None)


def test_a_guests_snapshot_goes_at_sign_out_and_returns_at_sign_in(hub):
    guest = Owner(hub, guest=True).set_up(BOOK)
    version = guest.entry.current
    guest.sign_out()
    assert on_disk(version.code_digest) == on_disk(version.data_digest) == []
    assert guest.link.model_repo == "ada/bot"
    guest.sign_in()
    do_chores()
    assert on_disk(version.code_digest) == KEPT
    assert {token for _, path, token in hub.requests if "/oauth/" not in path} == {None}


def test_a_guests_snapshots_go_after_two_hours_without_use(hub, later):
    guest = Owner(hub, guest=True).set_up()
    first = guest.entry.current
    finish(make_game(first, rated=False))
    guest.model.push({"notes.txt": "new"})
    second = guest.recheck()
    later(minutes=100)
    load_agent(second)
    later(minutes=100)
    assert on_disk(first.code_digest) == on_disk(second.code_digest) == KEPT
    later(minutes=21)
    assert on_disk(first.code_digest) == on_disk(second.code_digest) == []
    assert (guest.entry.current, guest.link.release_at) == (second, None)


def test_a_guest_who_leaves_during_the_download_leaves_no_files(hub, later):
    guest = Owner(hub, guest=True)
    guest.make_repos().connect()
    guest.client.post(reverse("account_logout"))
    handlers.release_copies(guest.link.pk)
    do_chores()
    version = guest.entry.versions.get()
    record_check(version, Version.Status.PASSED)
    later(minutes=1)
    assert (on_disk(version.code_digest), guest.link.release_at) == ([], None)


def test_files_that_two_guests_share_stay_until_both_have_left(hub):
    ada, bob = (Owner(hub, name, guest=True).set_up() for name in ("ada", "bob"))
    digest = ada.entry.current.code_digest
    assert bob.entry.current.code_digest == digest
    ada.sign_out()
    assert on_disk(digest) == KEPT
    bob.sign_out()
    assert on_disk(digest) == []


@pytest.mark.parametrize("cause", ["idle", "request"])
def test_a_guest_goes_wholly_after_three_idle_days_or_on_request(hub, later, cause):
    member = make_user()
    guest = Owner(hub, guest=True).set_up(BOOK)
    version = guest.entry.current
    if cause == "idle":
        later(hours=71)
        assert guest.user.is_guest
        load_agent(version)
        later(minutes=61)
    else:
        guest.client.post(reverse("accounts:delete"), {"confirmation": guest.user.username})
        do_chores()
    assert list(User.objects.all()) == [member]
    assert not Link.objects.exists()
    assert not SocialAccount.objects.exists()
    version.refresh_from_db()
    assert "ada" not in f"{version.origin} {version.entry.name}"
    assert on_disk(version.code_digest) == on_disk(version.data_digest) == []
