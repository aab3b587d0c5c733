"""Writes a game down as it is played, keeping only the output that each seat's rules allow."""

from datetime import UTC, datetime
from typing import Any

from tiltyard.files import KB
from tiltyard.games import Colour, Ending, Result, Termination, get_game
from tiltyard.games.picture import Shown
from tiltyard.players.base import Player
from tiltyard.records.game import Failure, GameRecord
from tiltyard.referee.spec import GameSpec

# For all of one seat's moves and failures in one game.
OUTPUT_BUDGET = 512 * KB
STOPPED = Ending(Result.NONE, Termination.STOPPED, "The game was stopped.")
# Those of a GameRecord, as plain values. Models are slow to make and to pickle, so a record is made once.
Fields = dict[str, Any]


def cancelled(cause: object) -> Ending:
    return Ending(Result.NONE, Termination.CANCELLED, f"Cancelled, through no fault of either agent. {cause}")


class Scoresheet:
    def __init__(self, spec: GameSpec) -> None:
        self.moves: list[Fields] = []
        self.failures: list[Failure] = []
        self.start: Shown | None = None
        self.scores: list[float] | None = None
        self._game = get_game(spec.game)
        self.start_fen = self._game.exact_start(spec.start_fen)
        self._spec = spec
        self._started_at = datetime.now(UTC)
        self._policies = {
            colour: seat.rules.rated_output if spec.rated else "keep" for colour, seat in spec.seats.items()
        }
        self._budgets = {colour: OUTPUT_BUDGET * (self._policies[colour] == "keep") for colour in Colour}

    def allowed(self, colour: Colour, output: str) -> str:
        kept = output[: self._budgets[colour]]
        self._budgets[colour] -= len(kept)
        return kept

    def last_words(self, colour: Colour, output: str) -> str:
        """The failure that ends a game keeps its output, however much was printed before."""
        return "" if self._policies[colour] == "discard" else output

    def record(self, ending: Ending) -> GameRecord:
        """Of a game whose players are out of reach."""
        return GameRecord.model_validate(self.fields(ending, {}))

    def fields(self, ending: Ending, players: dict[Colour, Player]) -> Fields:
        spec, game = self._spec, self._game
        return {
            "number": spec.number,
            "game": game.name,
            "white": spec.white.agent.name,
            "black": spec.black.agent.name,
            "start_fen": self.start_fen,
            "result": ending.result,
            "termination": ending.termination,
            "reason": ending.reason,
            "moves": self.moves,
            "failures": self.failures,
            "seats": {colour: self._seat(colour, players.get(colour)) for colour in Colour},
            "rules": spec.rules,
            "seed": spec.seed,
            "started_at": self._started_at,
            "tags": spec.tags,
            "plugin": game.facts if game.is_plugin else None,
            "start": self.start,
            "scores": self.scores,
            "deal": f"{spec.deal or 0:x}" if game.facts.secret else None,
        }

    def _seat(self, colour: Colour, player: Player | None) -> Fields:
        seat = self._spec.seats[colour]
        init_s = player.init_s if player else None
        return {
            "contract": seat.agent.contract,
            "rules": seat.rules,
            "bundle": seat.agent.code and seat.agent.code.digest,
            "data_bundle": seat.agent.data and seat.agent.data.digest,
            "init_ms": None if init_s is None else round(init_s * 1000, 3),
            "output": self.last_words(colour, player.all_output()) if player else "",
            "parameters": seat.agent.parameters or None,
            "profile": player.profile if player else None,
        }
