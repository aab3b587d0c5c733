"""What a player asks for."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

from tiltyard.faults import RefusedError
from tiltyard.games import GAMES
from tiltyard.league.catalogue import games as catalogue
from tiltyard.league.lobby import choices


@dataclass(frozen=True)
class Terms:
    game_type: str = "chess"
    minutes: int = choices.DEFAULT_MINUTES
    increment_s: int = choices.DEFAULT_INCREMENT_S
    thinking_s: int | None = None
    colour: str = "random"
    rated: bool = True

    def __post_init__(self) -> None:
        if self.game_type not in GAMES:
            _require("The game", self.game_type, catalogue.known())
        _require("The minutes", self.minutes, choices.MINUTES)
        _require("The increment", self.increment_s, choices.INCREMENTS_S)
        _require("The colour", self.colour, get_args(choices.ColourChoice))
        require_thinking_time(self.thinking_s)

    @property
    def offer(self) -> dict[str, int | None]:
        return {"minutes": self.minutes, "increment_s": self.increment_s, "thinking_s": self.thinking_s}


def require_thinking_time(thinking_s: int | None) -> None:
    _require("The thinking time", thinking_s, (*choices.THINKING_TIMES_S, None))


def _require(what: str, value: object, allowed: Collection[object]) -> None:
    if value not in allowed:
        listed = ", ".join("none" if choice is None else str(choice) for choice in allowed)
        raise RefusedError(f"{what} must be one of: {listed}.")
