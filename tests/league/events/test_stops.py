import pytest

from tests.league.events.running import SWISS, Run
from tiltyard.league.jobs import stopping
from tiltyard.league.jobs.models import Worker
from tiltyard.league.play.models import Game
from tiltyard.league.play.playing import abandon_attempt
from tiltyard.league.play.results import record_fault


def shut_down(game, now):
    stopping.set()
    try:
        record_fault(game.pk, game.attempt, "The worker was shut down.", now, interrupted=True)
    finally:
        stopping.clear()


def retire(game, now, crashed=False):
    worker = Worker.objects.create(
        name=f"worker {game.pk}", heartbeat_at=now, stopped_at=now, crashed=crashed
    )
    game.attempts.create(number=game.attempt, worker=worker)
    abandon_attempt(game.pk, game.attempt)


@pytest.mark.parametrize(
    ("stop", "progress", "faults"),
    [
        (shut_down, "playing", 0),
        (retire, "playing", 0),
        (lambda *given: retire(*given, True), "postponed", 3),
    ],
)
def test_only_a_stop_that_nobody_asked_for_uses_up_a_try(organiser, stop, progress, faults):
    run = Run(organiser, SWISS)
    run.enter(2)
    playing = run.begin()
    for _ in range(3):
        Game.objects.unfinished().update(status=Game.Status.RUNNING)
        stop(playing[0].game, run.now)
        playing = run.advance(seconds=60)
    fixture = run.event.fixtures.get()
    assert (fixture.progress, fixture.faults) == (progress, faults)
