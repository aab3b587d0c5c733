"""What to tell an author whose agent failed its check. Its contract speaks first."""

from collections.abc import Callable

from tiltyard.games import Termination
from tiltyard.players.mishap import Mishap
from tiltyard.referee.clock import Clock


def advise(mishap: Mishap) -> str:
    """Empty if there is nothing useful to add."""
    terms = mishap.seat.agent.terms
    own: str | None = terms.part("advice").advise(mishap) if terms.has_files else None
    return own or _ADVISERS.get(mishap.kind, lambda _: "")(mishap)


def _for_slow_move(mishap: Mishap) -> str:
    rules = mishap.seat.rules
    if rules.clock is None or Clock(rules).limit_s < rules.clock.base_s:
        return f"A move may take {Clock(rules).limit_s:g} s. Stop the search well before that."
    return (
        f"It has {rules.clock.base_s:g} s for the whole game, and {rules.clock.increment_s:g} s more "
        f"after each move. Spend about a thirtieth of what is left on one."
    )


def _for_slow_start(mishap: Mishap) -> str:
    return f"It must be ready within {mishap.seat.rules.init_limit_s:g} s. Load or compile less at start-up."


def _for_memory(mishap: Mishap) -> str:
    limit = f"It may use {mishap.seat.rules.memory_mb} MB, and files in /tmp count."
    return f"{limit} Load less, or shrink tables and caches."


_ADVISERS: dict[Termination, Callable[[Mishap], str]] = {
    Termination.CRASH: lambda _: "The process ended by itself. Read its last output in the log.",
    Termination.ILLEGAL_MOVE: lambda _: "Choose among the legal moves.",
    Termination.MOVE_TIMEOUT: _for_slow_move,
    Termination.FLAG: _for_slow_move,
    Termination.INIT_TIMEOUT: _for_slow_start,
    Termination.OUT_OF_MEMORY: _for_memory,
    Termination.MALFORMED_REPLY: lambda _: (
        "Return only the move, and write to no descriptor that you did not open."
    ),
}
