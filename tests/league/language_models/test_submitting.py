import threading
import time
from datetime import timedelta

import pytest
from django.db import connection, transaction

from tests.hub_standin import PLATFORM_ACCOUNT
from tests.league.language_models.contest import BASELINE, TEMPLATE, Contest
from tests.model_standin import model_files
from tiltyard.faults import RefusedError
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.entries.versions import record_check
from tiltyard.league.hub.client import ownership_code
from tiltyard.league.jobs import Queue
from tiltyard.league.language_models import stage
from tiltyard.league.language_models.models import Submission

pytestmark = pytest.mark.django_db


@pytest.fixture
def contest(hub):
    return Contest(hub, ('"qwen3"] }', '"qwen3"], max_gb = 0.001 }'))


@pytest.fixture
def ada(contest):
    return contest.team("ada")


def inspected(contest, user, repo):
    submission = contest.submit(user, repo)
    contest.work([Queue.CHORES])
    return Submission.objects.get(pk=submission.pk)


def test_the_commit_is_pinned_even_if_the_hub_fails_and_the_repo_moves_on(contest, ada, hub):
    repo = hub.add("ada/model", model_files())
    submitted = repo.sha
    hub.on("/tree/", 500)
    hub.on("/tree/", lambda: repo.push({"config.json": "{}"}))
    submission = inspected(contest, ada, "https://huggingface.co/ada/model")
    assert (submission.sha, submission.inspected) == (submitted, True)
    assert all(token is None for _, _, token in hub.requests)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (model_files(model_type="gemma3"), "Allowed: llama, mixtral, dbrx, qwen2, qwen3"),
        (model_files() | {"model.safetensors": b"0" * 2_000_000}, "the limit is 0.001 GB"),
        ({"adapter_config.json": "{}", "adapter_model.safetensors": b"0"}, "only an adapter"),
        (model_files() | {"tokenizer_config.json": "{}"}, "no chat template"),
    ],
)
def test_a_refusal_says_why(contest, ada, hub, client, files, reason):
    submission = inspected(contest, ada, hub.add("ada/model", files).id)
    assert submission.status == "refused"
    client.force_login(ada)
    assert reason in client.get(submission.version.get_absolute_url(), follow=True).text


def test_a_gated_repo_needs_approval_and_the_submitters_own_code(contest, ada, hub):
    def problem(user):
        problems = inspected(contest, user, repo.id).version.problems
        return problems[0]["text"] if problems else None

    repo = hub.add("ada/model", model_files(), gated="manual")
    assert f"give {PLATFORM_ACCOUNT} access" in problem(ada)
    repo.approved.add(PLATFORM_ACCOUNT)
    assert "has no AGL_VERIFY.txt" in problem(ada)
    repo.push({"AGL_VERIFY.txt": ownership_code(ada)})
    assert problem(ada) is None
    assert "does not hold your code" in problem(contest.team("eve"))


def test_a_team_has_twenty_a_day_and_a_template_that_does_not_compile_uses_none(contest, ada):
    with pytest.raises(RefusedError, match="line 2"):
        contest.submit(ada, "ada/model", template="{{ FEN }}\n{% if %}")
    for _ in range(20):
        contest.submit(ada, "ada/model")
    with pytest.raises(RefusedError, match="20 uploads for today"):
        contest.submit(ada, "ada/model")
    contest.go_to(days=1)
    assert contest.submit(ada, "ada/model").version.number == 21


def test_the_form_keeps_what_was_typed_and_stores_unix_line_ends(contest, ada, client, monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", lambda: contest.now)
    client.force_login(ada)
    typed = {"repo": "ada/model", "template": " {{ FEN }}\r\n{{ oops", "temperature": "0"}
    page = client.post("/competitions/gcc/team/model/", typed).text
    assert "line 2" in page
    assert "{{ oops" in page
    client.post("/competitions/gcc/team/model/", typed | {"template": " {{ FEN }}\r\nGo.\r\n"})
    contest.go_to(days=1)
    assert "Submission 1" in client.get(contest.stage(0).get_absolute_url()).text
    options = Submission.objects.get(is_baseline=False).version.manifest["options"]
    assert options["template"] == " {{ FEN }}\nGo.\n"
    assert options["sampling"] == {"max_tokens": 500, "temperature": 0, "top_p": None}


def test_the_api_takes_no_address_and_no_flag(contest, ada, client, monkeypatch):
    monkeypatch.setattr("django.utils.timezone.now", lambda: contest.now)
    client.force_login(ada)

    def post(**more):
        body = {"repo": "ada/model", "template": TEMPLATE} | more
        return client.post("/api/competitions/gcc/models", body, "application/json")

    for extra in (
        {"endpoint": "http://example.org"},
        {"repo": "http://example.org/a/b"},
        {"revision": "--x"},
    ):
        assert post(**extra).status_code in (400, 422)
    made = post(max_tokens=50).json()
    assert client.get(f"/api/models/{made['id']}").json()["status"] == "checking"


def test_naming_another_baseline_sets_the_first_aside(contest):
    contest.go_to(days=1)
    contest.go_to(days=2)
    contest.amend(BASELINE, "other/model@v2")
    contest.go_to(days=3)
    baselines = Submission.objects.order_by("pk").values_list("repo", "revision", "status")
    assert list(baselines) == [(BASELINE, "", "set_aside"), ("other/model", "v2", "checking")]


def test_after_a_cut_only_the_teams_that_went_on_count(hub):
    no_baseline = ((f'baseline = "{BASELINE}"', ""), ('qualify = "below-baseline"', ""))
    contest = Contest(hub, ('name = "Round 1"', 'name = "Round 1"\nadvance = 1'), *no_baseline)
    ada, bob = contest.team("ada"), contest.team("bob")

    def score(user, acpl):
        submission = contest.submit(user, "some/model")
        record_check(submission.version, Version.Status.PASSED)
        summary = {"acpl": {"mean": acpl}, "win_rate": 0}
        Submission.objects.filter(pk=submission.pk).update(status="scored", depth=3, summary=summary)
        return submission.version

    score(ada, 50)
    score(bob, 60)
    # Round 2 opens by the calendar, before the cut is made.
    contest.now += timedelta(days=28)
    score(bob, 10)
    contest.go_to(days=28)
    with pytest.raises(RefusedError, match="only for teams that went on"):
        score(bob, 10)
    finalist = score(ada, 40)
    assert stage.advance(contest.stage(1), contest.start + timedelta(days=59)) == [finalist]


@pytest.mark.django_db(transaction=True)
def test_submitting_while_an_earlier_check_ends_does_not_deadlock(contest, ada):
    earlier, holding = contest.submit(ada, "ada/model").version, threading.Event()

    def end_the_check():
        try:
            with transaction.atomic():
                Entry.objects.select_for_update().get(pk=earlier.entry_id)
                holding.set()
                time.sleep(0.5)
                record_check(earlier, Version.Status.PASSED)
        finally:
            connection.close()

    checker = threading.Thread(target=end_the_check)
    checker.start()
    holding.wait(10)
    try:
        assert contest.submit(ada, "ada/model").version.number == 2
    finally:
        checker.join()
    assert Version.objects.get(pk=earlier.pk).status == Version.Status.PASSED
