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
_FAILED_MOVES = (
    Termination.ILLEGAL_MOVE,
    Termination.MALFORMED_REPLY,
    Termination.CRASH,
    Termination.OUT_OF_MEMORY,
    Termination.MOVE_TIMEOUT,
)


def state_of(game: Game) -> str:
    if game.status == Game.Status.FINISHED:
        return score_text(Result(game.result))
    return "Waiting" if game.status == Game.Status.QUEUED else game.get_status_display()


def ending_of(game: Game) -> str:
    if not game.termination:
        return ""
    return _ENDINGS.get(Termination(game.termination)) or game.termination.replace("_", " ").capitalize()


def why_not_substituted(game: Game) -> str:
    """For a game that a failed move lost, although its rules would have played one in its place."""
    loser = next((seat for seat in game.seats.all() if seat.score == 0), None)
    if loser is None or game.termination not in _FAILED_MOVES:
        return ""
    if (game.rules.rule_set.failed_move, loser.rules.rule_set.failed_move) != ("substitute", "lose"):
        return ""
    return (
        f"No move was substituted for {loser.entry.name}, because its newest version had failed its check. "
        "Until a new one passes, the last good version forfeits at its first failed move."
    )


def clock_text(clock: TimeControl | None) -> str:
    """Minutes plus seconds, as players write it, unless the base is no whole number of minutes."""
    if clock is None:
        return "No clock"
    if clock.base_s % 60:
        return f"{clock.base_s:g}s+{clock.increment_s:g}"
    return f"{clock.base_s / 60:g}+{clock.increment_s:g}"
