from datetime import datetime

from django.utils import timezone

from tiltyard.league.entries.models import Entry
from tiltyard.league.jobs import Queue, job, tick
from tiltyard.league.play import forgetting, house, sweeping, warming
from tiltyard.league.play.playing import abandon_attempt, play_attempt
from tiltyard.league.play.results import record_fault


def _give_up(game_id: int, attempt: int, error: Exception) -> None:
    record_fault(game_id, attempt, f"{type(error).__name__}: {error}")


# With no retry, an unforeseen error uses up an attempt like any other platform fault.
@job(Queue.GAMES, retries=0, give_up=_give_up, on_lost=abandon_attempt)
def play_game(game_id: int, attempt: int) -> None:
    play_attempt(game_id, attempt)


@job(Queue.BACKGROUND, retries=0)
def warm_entry(entry_id: int) -> None:
    if entry := Entry.objects.filter(pk=entry_id).first():
        warming.warm(entry)


@job(Queue.CHORES)
def forget_output(entrant_id: int) -> None:
    forgetting.forget_output(entrant_id)


@job(Queue.CHORES, retries=0)
def sweep_games() -> None:
    sweeping.sweep(timezone.now())


@tick(every_s=60)
def ask_for_sweep(now: datetime) -> None:
    sweep_games.enqueue()


@tick(every_s=2)
def keep_house_playing(now: datetime) -> None:
    house.start_house_game(now)
