"""The provisional score, with real Stockfish on a scripted game. No model is served."""

import pytest
from django.utils import timezone

from tests.league.language_models.contest import BASELINE, Contest, play_by_script
from tiltyard.analysis import Analyser
from tiltyard.analysis.assessment import GameAssessment
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.running import run_due_ticks
from tiltyard.league.language_models import handlers, jobs, organising, pipeline, scoring, stage
from tiltyard.league.language_models.models import PositionValue, Submission
from tiltyard.records.game import GameRecord

NO_BASELINE = ((f'baseline = "{BASELINE}"', ""), ('qualify = "below-baseline"', ""))
MOVES = ("f2f3", "e7e5", "b1a3")


@pytest.fixture
def contest(worker):
    contest = Contest(None, ("depth = 3", "depth = 13"), *NO_BASELINE)
    contest.ada = contest.team("ada")
    contest.go_to(days=1)
    return contest


def played(contest):
    submission = contest.submit(contest.ada, "a/b")
    play_by_script(submission, contest.now, MOVES)
    Job.objects.all().delete()
    pipeline.start_analysis(submission)
    return submission


def one_pass(contest, *submissions):
    for queue in (Queue.CHORES, Queue.ANALYSIS, Queue.CHORES):
        contest.work([queue])
    for each in submissions:
        each.refresh_from_db()


def acpl_at(depth, submission):
    game = submission.games.get()
    fens = game.positions.split("\n")
    values = Analyser(depth).analyse(fens)
    return GameAssessment(GameRecord.model_validate_json(game.record), [values[fen] for fen in fens]).acpl


def depths():
    return set(PositionValue.objects.values_list("depth", flat=True))


def test_a_provisional_score_comes_first_is_labelled_and_never_ranks(contest, client):
    submission = played(contest)
    page, api = submission.get_absolute_url(), f"/api/models/{submission.pk}"
    round_page = contest.stage(0).get_absolute_url()
    quick, official = acpl_at(12, submission), acpl_at(13, submission)
    client.force_login(contest.ada)
    contest.work([Queue.CHORES])
    assert "for the provisional score" in client.get(page).text
    assert client.get(api).json()["provisional"] is None

    one_pass(contest, submission)
    assert depths() == {12}
    answer = client.get(api).json()
    assert (answer["status"], answer["score"], answer["provisional"]["depth"]) == ("analysing", {}, 12)
    assert answer["provisional"]["score"]["acpl"]["mean"] == quick
    assert f"Provisional ACPL: {quick:.1f}" in client.get(page).text
    assert "for the official score" in client.get(page).text
    assert f"provisional</span> {quick:.1f}" in client.get(round_page).text
    assert stage.table(contest.stage(0))[1] == []
    contest.go_to(days=28)
    assert not contest.stage(0).finished_at
    client.logout()
    assert client.get(page).status_code == 404
    assert "provisional</span>" not in client.get(round_page).text

    one_pass(contest, submission)
    client.force_login(contest.ada)
    answer = client.get(api).json()
    assert (answer["status"], answer["depth"], answer["provisional"]) == ("scored", 13, None)
    assert answer["score"]["acpl"]["mean"] == official
    assert [row[3] for row in stage.table(contest.stage(0))[1]] == [official]
    assert "Provisional ACPL" not in client.get(page).text


def test_it_goes_ahead_of_an_earlier_official_analysis(contest):
    earlier = played(contest)
    one_pass(contest)
    later = contest.submit(contest.team("bob"), "a/c")
    play_by_script(later, contest.now)
    Job.objects.filter(name="language_models.inspect").delete()
    pipeline.start_analysis(later)
    contest.work([Queue.CHORES])
    waiting = Job.objects.filter(queue=Queue.ANALYSIS).order_by("priority", "pk")
    assert [job.arguments[0] for job in waiting] == [later.pk, earlier.pk]


def test_a_part_that_is_run_again_does_none_of_the_official_pass(contest):
    submission = played(contest)
    contest.work([Queue.CHORES])
    arguments = Job.objects.get(queue=Queue.ANALYSIS).arguments
    one_pass(contest)
    handlers.analyse(*arguments)
    assert depths() == {12}
    one_pass(contest, submission)
    assert submission.status == "scored"


def test_a_round_amended_to_depth_12_has_no_provisional_score(contest):
    submission = played(contest)
    one_pass(contest)
    contest.amend("depth = 13", "depth = 12")
    run_due_ticks(timezone.now())
    submission.refresh_from_db()
    assert submission.provisional is None
    one_pass(contest, submission)
    assert (submission.status, submission.depth, depths()) == ("scored", 12, {12})


def test_one_that_is_set_aside_shows_no_provisional_score(contest):
    submission = played(contest)
    one_pass(contest, submission)
    assert submission.provisional
    organising.set_aside(submission, contest.organiser, "Withdrawn.", contest.now)
    one_pass(contest, submission)
    assert (submission.status, submission.provisional) == ("set_aside", None)


def test_an_analysis_that_0_1_0_began_is_finished_at_the_official_depth(contest):
    submission = played(contest)
    Job.objects.all().delete()
    Submission.objects.update(provisional_depth=0)
    submission.refresh_from_db()
    jobs.analyse.enqueue(submission.pk, 0, scoring.begin_analysis(submission, contest.now))
    one_pass(contest, submission)
    assert (submission.status, depths()) == ("scored", {13})
