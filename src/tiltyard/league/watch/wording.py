"""Games, clocks and results as the pages put them."""

from tiltyard.games import Result, Termination
from tiltyard.league.play.models import Game
from tiltyard.reports.replay import score_text
from tiltyard.rulesets import TimeControl

_ENDINGS = {
    Termination.THREEFOLD_REPETITION: "Repetition",
    Termination.FIVEFOLD_REPETITION: "Repetition",
    Termination.SEVENTYFIVE_MOVES: "Seventy-five moves",
    Termination.PLY_CAP: "Move limit",
    Termination.REACHED_GOAL: "Broke through",
    Termination.NO_MOVES: "No move left",
    Termination.FLAG: "Out of time",
    Termination.MOVE_TIMEOUT: "Move too slow",
    Termination.INIT_TIMEOUT: "Start too slow",
}


def state_of(game: Game) -> str:
    if game.status == Game.Status.FINISHED:
        return score_text(Result(game.result))
    return "Waiting" if game.status == Game.Status.QUEUED else game.get_status_display()


def ending_of(game: Game) -> str:
    if not game.termination:
        return ""
    return _ENDINGS.get(Termination(game.termination)) or game.termination.replace("_", " ").capitalize()


def clock_text(clock: TimeControl | None) -> str:
    """Minutes plus seconds, as players write it, unless the base is no whole number of minutes."""
    if clock is None:
        return "No clock"
    if clock.base_s % 60:
        return f"{clock.base_s:g}s+{clock.increment_s:g}"
    return f"{clock.base_s / 60:g}+{clock.increment_s:g}"
