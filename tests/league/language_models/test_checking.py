"""Whose a submitted repo is, and whose fault a failed reading is."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.hub_standin import PLATFORM_ACCOUNT
from tests.league.language_models.contest import Contest
from tests.model_standin import model_files
from tiltyard.league.hub.client import ownership_code
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs

pytestmark = pytest.mark.django_db


def after_chores(submission, minutes=0):
    run_due_jobs(timezone.now() + timedelta(minutes=minutes), [Queue.CHORES])
    submission.refresh_from_db()
    return submission


@pytest.mark.parametrize("by_sha", [False, True])
def test_only_the_main_branch_shows_whose_a_gated_repo_is(hub, by_sha):
    contest = Contest(hub)
    ada, eve = contest.team("ada"), contest.team("eve")
    proof = {"AGL_VERIFY.txt": ownership_code(ada)}
    repo = hub.add("ada/model", model_files() | proof, gated="manual", approved={PLATFORM_ACCOUNT})
    sha = repo.push({"AGL_VERIFY.txt": ownership_code(eve)}, ref="refs/pr/1")
    reference = f"ada/model@{sha if by_sha else 'refs/pr/1'}"

    refused = after_chores(contest.submit(eve, reference))
    assert (refused.status, refused.inspected) == ("refused", False)
    assert "does not hold your code" in refused.version.problems[0]["text"]
    taken = after_chores(contest.submit(ada, reference))
    assert (taken.inspected, taken.sha) == (True, sha)


def test_a_config_that_the_hub_lists_but_does_not_serve_is_asked_for_again(hub):
    contest = Contest(hub)
    hub.add("ada/model", model_files())
    hub.on(f"ada/model/resolve/{hub.repos['model', 'ada/model'].sha}/config.json", "lose")
    submission = after_chores(contest.submit(contest.team("ada"), "ada/model"))
    assert (submission.status, submission.inspected) == ("checking", False)
    assert after_chores(submission, minutes=1).inspected
