from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from tests.league.factories import make_game
from tiltyard.league.jobs import Queue, recovery, registry
from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.jobs.registry import declare, tick
from tiltyard.league.jobs.running import run_due_jobs, run_due_ticks, run_job
from tiltyard.league.play.events import Draft
from tiltyard.league.play.scribe import write_events

pytestmark = pytest.mark.django_db

# Those of 0.1.0.
STORED_NAMES = {
    "accounts": "send_letter",
    "entries": "validate release_bundle delete_upload",
    "events": "direct check_pins mail_about_postponement gather_packages discard_packages",
    "hub": "examine_link save_repos look_for_commits fetch_model release_copies "
    "diagnose_entry delete_idle_guest",
    "language_models": "inspect play deal_positions analyse score tell_organisers "
    "tell_of_ruling tell_of_forfeit",
    "operations": "clean_storage",
    "play": "play_game warm_entry forget_output sweep_games",
    "reviews": "review_game",
    "shiri": "prepare_shiri",
}


@pytest.fixture(autouse=True)
def _own_registries():
    before = [(names, dict(names)) for names in (registry.JOBS, registry.HANDLERS, registry.TICKS)]
    registry.TICKS.clear()
    yield
    for names, content in before:
        names.clear()
        names.update(content)


@pytest.fixture
def calls():
    return []


@pytest.fixture
def note(calls):
    note = declare("test.note", Queue.CHORES)
    note.handler()(calls.append)
    return note


def test_every_job_that_a_release_may_have_stored_has_a_body():
    assert {f"{app}.{name}" for app, names in STORED_NAMES.items() for name in names.split()} <= set(
        registry.HANDLERS
    )
    assert set(registry.JOBS) == set(registry.HANDLERS)


def test_a_job_exists_exactly_if_its_transaction_commits(note, calls):
    with transaction.atomic():
        note.enqueue(1)
        transaction.set_rollback(True)
    note.enqueue(2), note.enqueue(2)
    run_due_jobs()
    assert (calls, Job.objects.count()) == ([2], 0)


def test_a_delayed_twin_does_not_hold_back_one_that_is_due(note, calls):
    note.enqueue(1, delay_s=60), note.enqueue(1)
    assert (run_due_jobs(), run_due_jobs(timezone.now() + timedelta(seconds=61))) == (1, 1)


def test_a_failing_job_backs_off_and_then_gives_up(calls):
    failing = declare("test.failing", Queue.CHORES, retries=2)
    failing.handler(give_up=lambda number, error: calls.append((number, type(error))))(
        lambda number: number / 0
    )
    failing.enqueue(7)
    assert (run_due_jobs(), calls) == (1, [])
    assert run_due_jobs(timezone.now() + timedelta(hours=1)) == 2
    assert (calls, Job.objects.count()) == ([(7, ZeroDivisionError)], 0)


def test_a_silent_workers_job_runs_again_but_not_from_its_old_delivery(note, calls):
    note.enqueue(1)
    now = timezone.now()
    Job.objects.update(worker=Worker.objects.create(name="gone"), started_at=now)
    assert run_due_jobs(now + timedelta(days=1)) == 0
    recovery.retire(Worker.objects.all(), now, crashed=True)
    run_job(Job.objects.get().pk, 1)
    assert calls == []
    assert (run_due_jobs(now + timedelta(days=1)), calls) == (1, [1])


def test_a_job_that_keeps_killing_its_worker_is_dropped(note, calls):
    note.enqueue(1)
    Job.objects.update(failures=20)
    run_due_jobs()
    assert (calls, Job.objects.count()) == ([], 0)


@pytest.mark.parametrize(("max_attempts", "status"), [(1, "cancelled"), (3, "queued")])
def test_a_game_whose_job_runs_twice_is_cancelled_or_replayed(max_attempts, status):
    game = make_game(max_attempts=max_attempts, replay_delay_s=60)
    game.attempts.create(number=1)
    write_events(game, [Draft("loading")])
    run_due_jobs(queues=[Queue.GAMES])
    game.refresh_from_db()
    assert game.status == status
    assert not write_events(type(game)(pk=game.pk, attempt=1), [Draft("loading")])


def test_a_tick_runs_once_a_period_and_a_failing_one_stops_no_other(calls):
    @tick(every_s=10)
    def broken(now):
        raise RuntimeError

    @tick(every_s=10)
    def working(now):
        calls.append(now)

    start = timezone.now()
    for seconds in (0, 0, 9, 10, -3600):
        run_due_ticks(start + timedelta(seconds=seconds))
    assert [(now - start).total_seconds() for now in calls] == [0, 10, -3600]
