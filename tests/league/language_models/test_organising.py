"""Amending, flagging, and the organisers' acts through the API. No model is served."""

import pytest
from django.core.exceptions import PermissionDenied

from tests.league.factories import make_user
from tests.league.language_models.contest import Contest, score_by_script
from tiltyard.faults import InputError, RefusedError
from tiltyard.league.events import judging, roles
from tiltyard.league.events import organising as events
from tiltyard.league.language_models.models import Submission

pytestmark = pytest.mark.django_db
ROUND_2 = 'end = "+58d 23h 55m"\ngames = 4'


@pytest.fixture
def contest():
    return Contest(None)


@pytest.mark.parametrize("change", ["games = 8", "games = 4\nopponents = [{ depth = 9 }]"])
def test_a_round_is_fixed_from_its_first_submission_while_the_one_before_is_scored(contest, change):
    ada, changed = contest.team("ada"), ROUND_2.replace("games = 4", change)
    contest.submit(ada, "a/b")
    contest.go_to(days=29)
    assert contest.event.stages.count() == 1
    events.check_file(contest.text.replace(ROUND_2, changed), contest.now, contest.event)

    assert contest.submit(ada, "a/b").stage_index == 1
    with pytest.raises(InputError, match=r"stage 2: \w+ cannot change now that it has submissions"):
        contest.amend(ROUND_2, changed)
    contest.text = contest.event.source
    contest.amend("depth = 3", "depth = 4")
    contest.amend("rounds = 7", "rounds = 5")


def test_the_limits_are_fixed_by_a_submission_to_a_competition_that_was_paused_before_it_began(contest):
    events.pause(contest.event, contest.organiser, contest.now)
    contest.go_to(days=1)
    contest.submit(contest.team("ada"), "a/b")
    with pytest.raises(InputError, match="ply_cap cannot change"):
        contest.amend("ply_cap = 12", "ply_cap = 20")


def test_the_api_tries_again_sets_aside_and_scores_again(contest, client):
    def post(path, **body):
        return client.post(f"/api{path}", body, "application/json")

    ada = contest.team("ada")
    held, scored = contest.submit(ada, "a/b"), contest.submit(ada, "a/c")
    Submission.objects.filter(pk=held.pk).update(status="held")
    score_by_script(scored, contest.now)
    client.force_login(contest.organiser)

    assert post(f"/models/{held.pk}/try-again").json()["status"] == "checking"
    assert post(f"/models/{held.pk}/try-again").status_code == 409
    for bad in (" ", "x" * 501, "a\0"):
        assert post(f"/models/{held.pk}/set-aside", reason=bad).status_code == 422
    answer = post(f"/models/{held.pk}/set-aside", reason="Damaged.").json()
    assert (answer["status"], answer["note"]) == ("set_aside", "Damaged.")
    assert post("/competitions/gcc/score-again").status_code == 204
    listed = client.get("/api/competitions/gcc/models?status=analysing").json()
    assert [each["id"] for each in listed] == [scored.pk]
    assert contest.log()[-3:] == ["tried again", "set aside", "scored again"]


def test_an_evaluation_game_is_flagged_read_and_judged(contest, client):
    ada, bob, judge = contest.team("ada"), contest.team("bob"), make_user()
    roles.set_role(contest.event, contest.organiser, "judge", judge.username, True, contest.now)
    submission = contest.submit(ada, "a/b")
    score_by_script(submission, contest.now)
    game = f"{submission.get_absolute_url()}games/1/"
    assert "Flag this game" not in client.get(game).text
    with pytest.raises(PermissionDenied):
        judging.flag_evaluation_game(contest.event, make_user(), submission.version, 1, "Hm.", contest.now)

    client.force_login(bob)
    assert f"{game}flag/" in client.get(game).text
    assert client.post(f"{game}flag/", {"reason": "Too good."})["Location"] == game
    with pytest.raises(RefusedError, match="already flagged"):
        judging.flag_evaluation_game(contest.event, bob, submission.version, 1, "Again.", contest.now)
    assert "Secret recipe" not in client.get(submission.get_absolute_url()).text

    client.force_login(judge)
    [flag] = client.get("/api/competitions/gcc/flags").json()
    assert (flag["game"], flag["model"], flag["evaluation_game"]) == (None, submission.pk, 1)
    page = f"/competitions/gcc/flags/{flag['id']}/"
    assert f'href="{game}"' in client.get(page).text
    assert "Secret recipe" in client.get(submission.get_absolute_url()).text
    client.post(page, {"verdict": "disqualified", "finding": "The template picks the move."})
    assert contest.log()[-3:] == ["flagged", "read", "disqualified"]
    assert "Secret recipe" not in client.get(submission.get_absolute_url()).text
