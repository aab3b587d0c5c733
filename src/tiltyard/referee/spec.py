"""What a game is played from."""

import random
from dataclasses import dataclass, field

from tiltyard.games import Colour
from tiltyard.players.base import Seat
from tiltyard.rulesets import RuleSet

DEAL_BITS = 128


def deal_from(*words: object) -> int:
    """For play at home, where a seed must repeat a match."""
    return random.Random(" ".join(map(str, ("deal", *words)))).getrandbits(DEAL_BITS)


@dataclass(frozen=True)
class GameSpec:
    # Its key, or any name that `get_game` knows.
    game: str
    white: Seat
    black: Seat
    # Decides draws and the ply cap. Clocks, limits and failed moves follow each seat's own rules.
    rules: RuleSet
    start_fen: str | None = None
    # Seeds substituted moves and house agents.
    seed: int = 0
    # A rated game keeps only the output that each seat's `rated_output` allows.
    rated: bool = False
    number: int = 1
    tags: dict[str, str] = field(default_factory=dict)
    # The secret seed of a game of chance or hidden information. Without one, a new one is drawn.
    deal: int | None = None

    @property
    def seats(self) -> dict[Colour, Seat]:
        return {Colour.WHITE: self.white, Colour.BLACK: self.black}
