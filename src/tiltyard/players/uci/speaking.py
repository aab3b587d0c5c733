"""What every engine is told of its time."""

from tiltyard.games import Colour
from tiltyard.players.base import Request

# With no clock and no limit of its own, an engine thinks for this long.
_DEFAULT_MOVE_S = 1.0


def search_limits(request: Request, move_limit_s: float | None) -> dict[str, int]:
    """The words of `go`, in milliseconds."""
    if request.clock_ms is None:
        return {"movetime": int(1000 * min(_DEFAULT_MOVE_S, request.limit_s / 2))}
    own, other, increment = (
        request.clock_ms,
        request.opponent_clock_ms or request.clock_ms,
        request.increment_ms,
    )
    white, black = (own, other) if request.colour is Colour.WHITE else (other, own)
    limits = {"wtime": max(1, white), "btime": max(1, black), "winc": increment, "binc": increment}
    # UCI cannot state a move limit beside a clock, and engines spend up to a fifth of a clock on a move.
    if move_limit_s is not None and own / 5 + increment > 1000 * move_limit_s:
        limits["movetime"] = int(min(own / 30 + increment, 800 * move_limit_s))
    return limits
