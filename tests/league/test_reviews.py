from datetime import timedelta

import pytest
from django.utils import timezone

from tests.league.factories import finish, make_game, make_user, make_version
from tiltyard.faults import RefusedError
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.reviews import reviewing
from tiltyard.league.reviews.models import Review


def test_a_review_is_made_on_request_and_shows_on_the_games_page(worker, client):
    game = finish(make_game())
    page = f"/games/{game.pk}/"
    client.force_login(make_user())
    assert "Review with Stockfish" in client.get(page).text
    for _ in range(2):
        assert "Stockfish is reviewing" in client.post(f"{page}review/", follow=True).text
    assert Job.objects.filter(queue=Queue.ANALYSIS).count() == 1
    assert client.get(f"{page}review/status/").status_code == 204

    run_due_jobs(queues=[Queue.ANALYSIS])
    assert client.get(f"{page}review/status/").headers["HX-Refresh"] == "true"
    client.logout()
    shown = client.get(page).text
    assert "2. g4??" in shown and 'aria-label="Evaluation"' in shown
    assert "output of" not in shown


def test_a_review_that_fails_says_so_and_can_be_asked_for_again(worker, client, monkeypatch):
    game, user = finish(make_game()), make_user()
    monkeypatch.setenv("TILTYARD_STOCKFISH", "no-such-program")
    reviewing.request_review(game, user)
    for hours in range(3):
        run_due_jobs(timezone.now() + timedelta(hours=hours), queues=[Queue.ANALYSIS])
    assert "could not be made" in client.get(f"/games/{game.pk}/").text
    reviewing.request_review(game, user)
    assert Review.objects.get().status == "waiting"


@pytest.mark.django_db
def test_only_finished_chess_is_reviewed_and_only_so_often(monkeypatch):
    user = make_user()
    for game in (make_game(), finish(make_game(make_version(game_type="breakthrough")))):
        with pytest.raises(RefusedError, match="finished game of chess"):
            reviewing.request_review(game, user)
    monkeypatch.setattr(reviewing, "REVIEWS_AN_HOUR", 1)
    reviewing.request_review(finish(make_game()), user)
    with pytest.raises(RefusedError, match="Too many reviews"):
        reviewing.request_review(finish(make_game()), user)
    assert Review.objects.count() == 1
