"""What a player can choose for a game."""

from typing import Literal

MINUTES = (1, 2, 3, 5, 10, 15, 30, 60)
INCREMENTS_S = (0, 1, 2, 3, 5, 10)
THINKING_TIMES_S = (3, 5, 8, 12, 15)
DEFAULT_MINUTES, DEFAULT_INCREMENT_S = 3, 1
WARN_BEFORE_MOVE = 40

ColourChoice = Literal["random", "white", "black"]


def flag_move(minutes: int, increment_s: int, thinking_s: int | None) -> int | None:
    """The move during which this pace runs out of time, if it ever does."""
    if thinking_s is None or thinking_s <= increment_s:
        return None
    # Move n begins with base - (n - 1) * loss on the clock, and needs more than the thinking time.
    return -((thinking_s - 60 * minutes) // (thinking_s - increment_s)) + 1


def pace_warning(minutes: int, increment_s: int, thinking_s: int | None) -> str | None:
    move = flag_move(minutes, increment_s, thinking_s)
    if move is None or move >= WARN_BEFORE_MOVE:
        return None
    return (
        f"At {thinking_s} seconds a move, your agent runs out of time on move {move} of a "
        f"{minutes}+{increment_s} game. Choose a shorter thinking time or a longer clock."
    )
