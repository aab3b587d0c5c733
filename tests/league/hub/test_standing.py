"""What may, and what may not, cost a champion's owner their upload or their place in a tournament."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from tests.league.events.running import LEAGUE, SWISS, Run, play_lobby_games
from tests.league.factories import make_user, make_version, zip_upload
from tests.league.hub.people import BOOK, MODEL, Owner, do_chores, on_disk
from tiltyard.faults import RefusedError
from tiltyard.league.entries import bundles
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check, upload_to_league
from tiltyard.league.events import registration
from tiltyard.league.hub import pins
from tiltyard.league.play import hooks
from tiltyard.league.play.ratings import qualifying_games

REPLACE = "Replace my upload with the repo"


@pytest.fixture
def ada(hub):
    return Owner(hub)


@pytest.fixture
def cup(db):
    return Run(make_user(organiser=True), LEAGUE + SWISS)


def status(joined):
    joined.refresh_from_db()
    return joined.status


def while_storing(monkeypatch, act):
    """Acts once, as the next download goes into storage. Returns the list of what is stored."""
    publish, digests = bundles.publish, []

    def slowly(bundle):
        digests.append(bundle.digest)
        publish(bundle)
        if len(digests) == 1:
            act()

    monkeypatch.setattr(bundles, "publish", slowly)
    return digests


@pytest.mark.parametrize("has_pushed", [False, True])
def test_a_recheck_never_replaces_an_upload(ada, cup, has_pushed):
    upload = make_version(ada.set_up().user)
    play_lobby_games(upload, 1)
    joined = cup.join(ada.user)
    if has_pushed:
        ada.model.push({"README.md": "new"})
    assert (ada.recheck(), status(joined), qualifying_games(ada.entry)) == (upload, "active", 1)
    assert ada.entry.versions.count() == 2


def test_a_recheck_does_not_overtake_an_upload_that_is_being_checked(ada):
    upload = upload_to_league(ada.set_up().user, "chess", zip_upload())
    assert ada.recheck() == upload


def test_a_recheck_after_an_upload_that_was_not_checked_adds_nothing(ada):
    approved = ada.set_up().entry.current
    record_check(upload_to_league(ada.user, "chess", zip_upload()), Version.Status.ERROR)
    assert ada.recheck() == approved


def test_a_recheck_after_a_failed_upload_opens_tournaments_again(ada, cup):
    play_lobby_games(ada.set_up().entry.current, 1)
    record_check(upload_to_league(ada.user, "chess", zip_upload()), Version.Status.FAILED)
    ada.recheck()
    assert (status(cup.join(ada.user)), qualifying_games(ada.entry)) == ("active", 1)


def test_going_back_to_the_repo_is_an_action_of_its_own(ada):
    make_version(ada.set_up().user)
    page = ada.page()
    assert REPLACE in page and "nothing changes" not in page
    assert ada.recheck(action="replace").origin["model_sha"] == ada.model.sha
    assert REPLACE not in ada.page()


def test_going_back_to_the_repo_waits_for_the_tournament(ada, cup):
    upload = make_version(ada.set_up().user)
    joined = cup.join(ada.user)
    assert "would disqualify you" in ada.page(action="replace")
    assert (ada.recheck(action="replace"), status(joined)) == (upload, "active")
    registration.leave(cup.event, ada.user, cup.now)
    assert ada.recheck(action="replace").source == Version.Source.HUB


def test_joining_while_the_repo_is_fetched_keeps_the_upload(ada, cup, monkeypatch):
    upload = make_version(ada.set_up().user)
    while_storing(monkeypatch, lambda: cup.join(ada.user))
    assert ada.recheck(action="replace") == upload
    assert status(cup.event.registrations.get()) == "active"
    assert "would disqualify you" in ada.page()


@pytest.mark.parametrize("action", ["recheck", "replace"])
def test_an_upload_that_comes_after_the_request_stays(ada, monkeypatch, action):
    ada.set_up().model.push({"README.md": "new"})
    if action == "replace":
        make_version(ada.user)
    while_storing(monkeypatch, lambda: make_version(ada.user))
    assert ada.recheck(action=action).source == Version.Source.UPLOAD


@pytest.mark.parametrize("answer", [429, 500])
def test_saving_during_an_outage_takes_no_commit(hub, ada, answer):
    approved = ada.set_up().entry.current
    ada.model.push({"README.md": "new", "AGL_VERIFY.txt": None})
    hub.requests.clear()
    hub.on("/api/", answer)
    ada.connect()
    do_chores()
    assert (list(ada.entry.versions.all()), ada.why_not_play, hub.downloads()) == ([approved], None, [])
    assert (ada.link.model_sha, ada.link.is_busy) == (ada.model.sha, False)


def test_a_repo_that_saving_would_refuse_is_refused_after_an_outage_too(hub, ada, cup):
    joined = cup.join(ada.set_up().user)
    cup.enter(1)
    hub.add("ada/open", MODEL)
    hub.on("/api/", 500)
    ada.connect("ada/open")
    game = cup.begin()[0].game
    do_chores()
    hooks.game_starting(game)
    assert "anyone can copy your code" in ada.page()
    assert (ada.link.model_repo, status(joined), pins.tournament_bar(ada.entry)) == (
        "ada/bot",
        "active",
        None,
    )


def test_other_repos_are_saved_once_the_hub_is_back(hub, ada):
    ada.set_up().make_repos(BOOK, name="other")
    hub.on("/api/", 500, times=3)
    ada.connect()
    do_chores()
    assert (ada.link.model_repo, ada.why_not_play) == ("ada/bot", None)
    do_chores(after=timedelta(minutes=1))
    assert (ada.link.model_repo, ada.link.data_repo, ada.link.problem) == ("ada/other", "ada/book", "")
    assert "not verified" in ada.why_not_play


@pytest.mark.parametrize("failures", [1, 2])
def test_the_last_save_wins(hub, ada, failures):
    ada.set_up().make_repos(name="other")
    hub.on("/api/", 500, times=failures)
    ada.connect("ada/other")
    ada.connect("ada/bot")
    do_chores()
    assert (ada.link.model_repo, ada.link.is_busy, ada.why_not_play) == ("ada/bot", False, None)


def test_saving_during_an_outage_does_not_lose_a_recheck(hub, ada):
    ada.set_up().model.push({"README.md": "new"})
    ada.page(action="recheck")
    hub.on("/api/", 500)
    ada.connect()
    do_chores()
    assert ada.entry.versions.count() == 2


@pytest.mark.parametrize("guest", [False, True])
def test_disconnecting_while_the_files_are_stored_leaves_nothing_behind(hub, monkeypatch, guest):
    ada = Owner(hub, guest=guest)
    digests = while_storing(monkeypatch, lambda: ada.page(action="disconnect"))
    ada.make_repos(BOOK).connect()
    ada.recheck(verdict=None)
    assert (ada.entry.versions.count(), [on_disk(digest) for digest in digests]) == (0, [[], []])
    assert ada.set_up().why_not_play is None


def test_a_version_that_was_left_without_files_or_verdict_is_settled(ada, cup):
    left, waiting = (upload_to_league(user, "chess", zip_upload()) for user in (ada.user, make_user()))
    Version.objects.filter(pk=left.pk).update(pruned_at=timezone.now())
    make_version(ada.user)
    assert "not passed its check" in registration.why_not_join(cup.event, ada.user, cup.now)
    import_module("tiltyard.league.hub.migrations.0003_settle_abandoned_versions").settle(apps, None)
    assert registration.why_not_join(cup.event, ada.user, cup.now) is None
    assert Version.objects.get(checked_at=None) == waiting


def test_a_tournament_asks_only_about_the_model_repo(hub, ada, cup):
    joined = cup.join(ada.set_up(BOOK).user)
    cup.enter(1)
    hub.requests.clear()
    hub.on("/api/datasets/", 429, times=10)
    game = cup.begin()[0].game
    ada.model.push({"README.md": "new"})
    hooks.game_starting(game)
    assert status(joined) == "disqualified"
    assert {path for _, path, _ in hub.requests} == {"/api/models/ada/bot"}


def test_the_gladiator_tab_says_that_the_agent_is_pinned(ada, cup):
    assert "agent is pinned" not in ada.set_up().page()
    cup.join(ada.user)
    for path, is_shown in [("/@/ada/gladiator/", True), ("/@/ADA/gladiator/", True), ("/@/ada/", False)]:
        assert ("agent is pinned" in ada.client.get(path).text) == is_shown


@pytest.mark.parametrize("change", [{"approved": set()}, {"gated": False}])
def test_a_repo_that_can_no_longer_be_used_joins_no_tournament_until_it_can(ada, cup, change):
    ada.set_up()
    before = {name: getattr(ada.model, name) for name in change}
    vars(ada.model).update(change)
    with pytest.raises(RefusedError, match="In its settings"):
        cup.join(ada.user)
    assert "Not verified" in ada.page() and ada.why_not_play is None
    vars(ada.model).update(before)
    pins.current_commits(ada.entry)
    assert "Not verified" not in ada.page() and status(cup.join(ada.user)) == "active"


def test_a_swapped_repo_does_not_wear_the_old_ones_verdict(hub):
    guest = Owner(hub, guest=True).set_up()
    guest.make_repos(name="broken", files={"config_model.json": "{"}).connect()
    do_chores()
    page = " ".join(guest.page().split())
    assert "Version 1: passed" not in page and "cannot be used" in page
    assert "from ada/bot, goes on playing" in page
