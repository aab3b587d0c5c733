"""What a game is played from."""

from dataclasses import dataclass, field

from tiltyard.games import Colour
from tiltyard.players.base import Seat
from tiltyard.rulesets import RuleSet


@dataclass(frozen=True)
class GameSpec:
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

    @property
    def seats(self) -> dict[Colour, Seat]:
        return {Colour.WHITE: self.white, Colour.BLACK: self.black}
