"""An evaluation's page, API answer and exports, under rulings on its teams."""

import contextlib
import random

import pytest
from django.utils import timezone

from tests.league.events.accounts import csv_rows, rows_of
from tests.league.language_models.contest import BASELINE, Contest, score_by_script
from tiltyard.faults import RefusedError
from tiltyard.league.events import exports, organising
from tiltyard.league.jobs.running import run_due_ticks
from tiltyard.league.language_models import pipeline
from tiltyard.league.language_models.organising import score_again

pytestmark = pytest.mark.django_db
PAGE = "/competitions/gcc/stages/1/"


@pytest.fixture
def contest(hub):
    """Its teams score alike, so the earlier submission leads."""
    contest = Contest(hub, (f'baseline = "{BASELINE}"\n\n', ""))
    contest.go_to(days=1)
    for name in ("ada", "bo", "cy", "di"):
        score_by_script(contest.submit(contest.team(name)), contest.now)
    return contest


def rule(contest, action, team):
    organising.STATUS_CHANGES[action](contest.event, contest.organiser, team, "Ruled.", contest.now)


def check(client, contest):
    teams = list(contest.event.registrations.order_by("pk"))
    ranked = [each for each in teams if each.status != "disqualified"]
    expected = [(rank, str(each), each.status) for rank, each in enumerate(ranked, 1)]
    expected += [(None, str(each), each.status) for each in teams if each not in ranked]
    stage, api = client.get(f"{PAGE}export.json").json()["stages"][0], client.get(f"/api{PAGE[:-1]}").json()
    assert (api["table"], api["standings"]) == (stage["table"], stage["standings"])
    assert [(row["rank"], row["name"], row["status"]) for row in stage["table"]] == expected
    lines = [(line["rank"], line["name"], line["status"]) for line in stage["standings"]]
    assert lines == [each for each in expected if each in lines]
    written = [(str(rank or ""), name, status) for rank, name, status in expected]
    assert [
        (row["rank"], row["name"], row["status"]) for row in csv_rows(client.get(f"{PAGE}export.csv"))
    ] == written
    shown = [[rank, f"{name} {status}".removesuffix(" active")] for rank, name, status in written]
    assert [row[:2] for row in rows_of(client.get(PAGE).text)] == shown


def test_a_disqualified_leader_has_no_rank_and_is_offered_no_submission(client, contest, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda: contest.now)
    leader = contest.event.registrations.earliest("pk")
    client.force_login(contest.users[0])
    assert "Submit a model" in client.get(PAGE).text
    contest.go_to(days=28)
    client.logout()
    client.force_login(contest.users[0])
    assert "Submit a model" in client.get("/competitions/gcc/stages/2/").text
    rule(contest, "disqualify", leader)
    last = client.get(f"{PAGE}export.json").json()["stages"][0]["standings"][-1]
    assert (last["entrant"], last["status"], last["rank"]) == (leader.pk, "disqualified", None)
    assert "Submit a model" not in client.get("/competitions/gcc/stages/2/").text


def test_they_agree_after_every_step(client, contest, monkeypatch):
    monkeypatch.setattr(exports, "spend_for_request", lambda *_: None)
    chance, teams = random.Random(1), list(contest.event.registrations.order_by("pk"))
    for step in range(20):
        with contextlib.suppress(RefusedError):
            rule(contest, chance.choice([*organising.STATUS_CHANGES, "reinstate"]), chance.choice(teams))
        contest.go_to(days=28 if step > 8 else 1)
        check(client, contest)
    assert contest.stage(0).qualifiers


def test_scoring_again_drops_every_score_at_once_and_queues_a_batch_at_a_time(client, contest, monkeypatch):
    monkeypatch.setattr(pipeline, "_RESCORED_AT_ONCE", 3)
    queued = contest.event.model_submissions.filter(analysis_began_at=None)
    score_again(contest.event, contest.organiser, contest.now)
    assert client.get(f"/api{PAGE[:-1]}").json()["table"] == [] and queued.count() == 3
    run_due_ticks(contest.now)
    assert queued.count() == 4
