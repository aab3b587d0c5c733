from datetime import datetime

from django.utils import timezone

from tiltyard.league.entries.models import Entry
from tiltyard.league.jobs.registry import tick
from tiltyard.league.play import forgetting, house, jobs, sweeping, warming
from tiltyard.league.play.playing import abandon_attempt, play_attempt
from tiltyard.league.play.results import record_fault


def _give_up(game_id: int, attempt: int, error: Exception) -> None:
    record_fault(game_id, attempt, f"{type(error).__name__}: {error}")


@jobs.play_game.handler(give_up=_give_up, on_lost=abandon_attempt)
def play_game(game_id: int, attempt: int) -> None:
    play_attempt(game_id, attempt)


@jobs.warm_entry.handler()
def warm_entry(entry_id: int) -> None:
    if entry := Entry.objects.filter(pk=entry_id).first():
        warming.warm(entry)


@jobs.forget_output.handler()
def forget_output(entrant_id: int) -> None:
    forgetting.forget_output(entrant_id)


@jobs.sweep_games.handler()
def sweep_games() -> None:
    sweeping.sweep(timezone.now())


@tick(every_s=60)
def ask_for_sweep(now: datetime) -> None:
    jobs.sweep_games.enqueue()


@tick(every_s=2)
def keep_house_playing(now: datetime) -> None:
    house.start_house_game(now)
