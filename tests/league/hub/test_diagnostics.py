import re

import pytest
from django.apps import apps
from django.conf import settings

from tests.hub_standin import PLATFORM_TOKEN
from tests.league.events.running import play_lobby_games
from tests.league.factories import make_version
from tests.league.hub.people import BOOK, Owner, do_chores
from tiltyard.intake.store import files_in
from tiltyard.league.accounts.models import Tally
from tiltyard.league.hub.models import Diagnosis
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs


def diagnose(owner):
    """The steps that did not pass, with their outcomes."""
    owner.page("diagnostics", run="")
    run_due_jobs(queues=[Queue.VALIDATION])
    findings = Diagnosis.objects.get(entry=owner.entry, finished_at__isnull=False).findings
    return {finding["step"]: finding["outcome"] for finding in findings if finding["outcome"] != "pass"}


def everything():
    models = [model for model in apps.get_models() if model not in (Diagnosis, Tally)]
    return [list(model.objects.values()) for model in models], files_in(settings.DATA_DIR)


def test_a_sound_champion_passes_all_but_the_cooldown_and_never_sees_the_token(hub, monkeypatch):
    monkeypatch.setenv("TILTYARD_HUB_TOKEN", PLATFORM_TOKEN)
    ada = Owner(hub).set_up(BOOK)
    assert diagnose(ada) == {"Cooldown": "note"}
    page = ada.page("diagnostics")
    assert "cooldown is active" not in page and "Play 30 more" in page
    assert "AGL_GAME_TYPE" in page
    assert BOOK["book.txt"] in page
    assert PLATFORM_TOKEN not in page


def test_a_bad_new_commit_is_found_and_nothing_changes(hub):
    ada = Owner(hub).set_up(BOOK)
    ada.model.push({"bot.py": "def load(ctx): pass\ndef get_move(state, fen, player): return 'e2e5'"})
    before = everything()
    assert diagnose(ada) == {"Commit": "fail", "Cooldown": "note", "Live model check": "fail"}
    assert everything() == before
    page = ada.page("diagnostics")
    assert "exact UCI" in page and " 0 1. That is" in page
    assert "Push a fix, and then choose Re-check" in page


def test_a_new_commit_after_rated_games_starts_the_cooldown(hub):
    ada = Owner(hub).set_up()
    play_lobby_games(ada.entry.current, 1)
    ada.model.push({"README.md": "new"})
    ada.recheck()
    assert diagnose(ada) == {"Cooldown": "fail"}
    assert "Repo-change cooldown is active" in ada.page("diagnostics")


@pytest.mark.parametrize("is_verified", [False, True])
def test_the_button_that_is_named_is_there_and_fixes_it(hub, is_verified):
    ada = Owner(hub).make_repos()
    ada.connect()
    if is_verified:
        ada.recheck()
        ada.model.push({"README.md": "new"})
    assert diagnose(ada)["Commit"] == "fail"
    (button,) = set(re.findall(r"hoose (.+?) on the Gladiator tab", ada.page("diagnostics")))
    assert button == ("Re-check" if is_verified else "Verify ownership")
    assert f">{button}</button>" in ada.page()
    ada.recheck()
    assert diagnose(ada) == {"Cooldown": "note"}


def test_the_gladiator_tab_follows_what_diagnostics_found(hub):
    ada = Owner(hub).set_up()
    ada.model.approved.clear()
    assert diagnose(ada)["Gating and access"] == "fail"
    ada.page()
    do_chores()
    assert "Not verified" in ada.page()


def test_code_that_is_not_proven_yours_is_neither_fetched_nor_run(hub):
    Owner(hub).make_repos()
    eve = Owner(hub, "eve")
    eve.connect("ada/bot")
    outcomes = diagnose(eve)
    assert (outcomes["Ownership"], outcomes["Live model check"]) == ("fail", "skipped")
    assert all(path.endswith("AGL_VERIFY.txt") for path in hub.downloads())


def test_a_hub_that_is_down_is_a_platform_problem(hub):
    ada = Owner(hub).set_up()
    hub.on("/", 500, times=9)
    outcomes = diagnose(ada)
    assert outcomes["Gating and access"] == "platform"
    assert [step for step, outcome in outcomes.items() if outcome == "fail"] == []


def test_with_no_champion_the_first_step_says_so(hub):
    assert diagnose(Owner(hub))["Registration"] == "fail"


def test_an_upload_skips_the_repos(hub):
    ada = Owner(hub)
    make_version(ada.user, "chess", source="raise ImportError('gone')")
    assert diagnose(ada) == {"Cooldown": "note", "Live model check": "fail"}
