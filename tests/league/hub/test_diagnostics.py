from django.apps import apps
from django.conf import settings

from tests.hub_standin import PLATFORM_TOKEN
from tests.league.factories import make_version
from tests.league.hub.people import BOOK, Owner
from tiltyard.intake.store import files_in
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
    models = [model for model in apps.get_models() if model is not Diagnosis]
    return [list(model.objects.values()) for model in models], files_in(settings.DATA_DIR)


def test_a_sound_champion_passes_all_but_the_cooldown_and_never_sees_the_token(hub, monkeypatch):
    monkeypatch.setenv("TILTYARD_HUB_TOKEN", PLATFORM_TOKEN)
    ada = Owner(hub).set_up(BOOK)
    assert diagnose(ada) == {"Cooldown": "fail"}
    page = ada.page("diagnostics")
    assert "Repo-change cooldown is active" in page
    assert "AGL_GAME_TYPE" in page
    assert BOOK["book.txt"] in page
    assert PLATFORM_TOKEN not in page


def test_a_bad_new_commit_is_found_and_nothing_changes(hub):
    ada = Owner(hub).set_up(BOOK)
    ada.model.push({"bot.py": "def load(ctx): pass\ndef get_move(state, fen, player): return 'e2e5'"})
    before = everything()
    assert diagnose(ada) == {"Commit": "fail", "Cooldown": "fail", "Live model check": "fail"}
    assert everything() == before
    assert "exact UCI" in ada.page("diagnostics")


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
    assert [step for step, outcome in outcomes.items() if outcome == "fail"] == ["Cooldown"]


def test_with_no_champion_the_first_step_says_so(hub):
    assert diagnose(Owner(hub))["Registration"] == "fail"


def test_an_upload_skips_the_repos(hub):
    ada = Owner(hub)
    make_version(ada.user, "chess", source="raise ImportError('gone')")
    assert diagnose(ada) == {"Cooldown": "fail", "Live model check": "fail"}
