"""A worker that is lost, cut off or unfit."""

from datetime import timedelta

import pytest
from django.utils import timezone

from tests.league.factories import finish, make_game, make_version, record_for
from tiltyard.faults import PlatformFault
from tiltyard.league import database
from tiltyard.league.jobs import recovery
from tiltyard.league.jobs.context import ThisWorker
from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.play.events import Draft
from tiltyard.league.play.ratings import recompute
from tiltyard.league.play.results import record_result
from tiltyard.league.play.scribe import write_events
from tiltyard.work import fitness

pytestmark = pytest.mark.django_db


def lose_worker_during(game):
    gone = Worker.objects.create(name="gone", heartbeat_at=timezone.now() - timedelta(minutes=5))
    Job.objects.update(worker=gone, started_at=timezone.now())
    game.attempts.create(number=1, worker=gone)
    write_events(game, [Draft("loading")])
    recovery.retire(Worker.objects.filter(pk=gone.pk), timezone.now(), crashed=True)
    game.refresh_from_db()


def test_a_lost_workers_game_is_replayed_elsewhere_and_its_late_result_is_refused():
    Worker.objects.create(name="other")
    lose_worker_during(game := make_game())
    assert (game.status, game.attempt) == ("queued", 2)
    assert not record_result(game.pk, 1, record_for(game, "0-1"))
    assert record_result(game.pk, 2, record_for(game, "1-0"))
    game.refresh_from_db()
    assert (game.result, game.white.entry.wins, game.white.entry.losses) == ("1-0", 1, 0)


def test_with_no_other_worker_a_lobby_game_is_cancelled_at_once():
    lose_worker_during(game := make_game())
    assert (game.status, game.white.rating_after) == ("cancelled", None)


def test_a_job_claimed_by_a_worker_already_taken_for_dead_comes_back(clock):
    make_game()
    long_ago = timezone.now() - timedelta(hours=1)
    gone = Worker.objects.create(heartbeat_at=long_ago, stopped_at=long_ago)
    Job.objects.update(worker=gone, delivered_at=long_ago)
    live_through(40, clock, recovery.Heart(Worker.objects.create()))
    assert set(Job.objects.values_list("worker", "delivered_at")) == {(None, None)}


@pytest.fixture
def clock(monkeypatch):
    seconds = [0.0]
    for module in (recovery, fitness):
        monkeypatch.setattr(module, "time", type("Clock", (), {"monotonic": lambda: seconds[0]}))
    return seconds


def live_through(seconds, clock, *hearts):
    for _ in range(seconds // 2):
        clock[0] += 2
        for heart in hearts:
            heart.retire_silent()
            heart.beat()


def step_the_time_of_day(monkeypatch, seconds):
    before = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: before() + timedelta(seconds=seconds))
    monkeypatch.setattr(database, "now", timezone.now)


@pytest.mark.parametrize("step_s", [60, 86_400, -3600])
def test_a_step_of_the_clock_kills_no_live_worker_and_saves_no_dead_one(clock, monkeypatch, step_s):
    east, west, dead = (Worker.objects.create(name=name) for name in ("east", "west", "dead"))
    game, hearts = make_game(), [recovery.Heart(east), recovery.Heart(west)]
    Job.objects.update(worker=east, delivered_at=timezone.now(), started_at=timezone.now())
    live_through(20, clock, *hearts)
    step_the_time_of_day(monkeypatch, step_s)
    live_through(6, clock, *hearts)
    assert not Worker.objects.filter(crashed=True).exists()
    live_through(10, clock, *hearts)
    game.refresh_from_db()
    assert list(Worker.objects.filter(crashed=True)) == [dead]
    assert (game.attempt, game.status, east.jobs.count()) == (1, "queued", 1)


def test_a_waiting_job_does_not_wait_for_a_clock_that_was_set_back(clock, monkeypatch):
    heart = recovery.Heart(Worker.objects.create())
    make_game()
    step_the_time_of_day(monkeypatch, -3600)
    heart.beat()
    assert Job.objects.get().due_at <= timezone.now()


def test_ratings_equal_a_recomputation_after_the_clock_was_set_back(monkeypatch):
    ada, bob, eve = (make_version() for _ in range(3))
    finish(make_game(ada, bob))
    step_the_time_of_day(monkeypatch, -3600)
    finish(make_game(bob, eve)), finish(make_game(eve, ada))
    assert recompute(ada.entry.competition, "chess") == 0


def test_after_an_outage_a_worker_waits_before_it_takes_others_for_dead(clock):
    heart, judged = recovery.Heart(Worker.objects.create()), []
    for clock[0] in (3, 9, 15, 18, 100, 106, 112, 118):
        heart.beat()
        judged.append(heart.may_judge())
    assert judged == [False, False, False, True, False, False, False, True]


def test_a_worker_takes_itself_out_after_three_faults_and_rests_longer_each_time(clock):
    worker, checks = ThisWorker(), []

    def check():
        checks.append(clock[0])
        if len(checks) < 3:
            raise PlatformFault("No room.")

    health = fitness.Fitness(worker, check, print, checked=True)
    for fault in ("a", "b", None, "c", "d"):
        worker.note_game(fault)
    assert health.problem == ""
    worker.note_game("e")
    assert health.problem == "3 games in a row had a platform fault. The last: e"
    for clock[0] in range(20):
        health.tend()
    assert (checks, health.problem) == ([2, 6, 14], "")
