"""An agent's failure in its check, as those who advise on it see it."""

from dataclasses import dataclass

from tiltyard.games import Termination
from tiltyard.players.base import Seat


@dataclass(frozen=True)
class Mishap:
    seat: Seat
    game: str
    kind: Termination
    # The referee's words, such as "raised TypeError".
    reason: str
    # All that the agent printed. It is the agent's own text, and the advice goes to its owner alone.
    log: str
