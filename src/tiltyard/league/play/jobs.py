from tiltyard.league.jobs import Queue, job
from tiltyard.league.play.playing import play_attempt
from tiltyard.league.play.results import record_fault


def _give_up(game_id: int, attempt: int, error: Exception) -> None:
    record_fault(game_id, attempt, f"{type(error).__name__}: {error}")


# With no retry, an unforeseen error uses up an attempt like any other platform fault.
@job(Queue.GAMES, retries=0, give_up=_give_up)
def play_game(game_id: int, attempt: int) -> None:
    play_attempt(game_id, attempt)
