"""The opponents that give a rating its meaning: Stockfish's levels, or ShiRi's."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from statistics import median_low

from tiltyard.faults import InputError
from tiltyard.games import Game
from tiltyard.games.chess import CHESS
from tiltyard.intake.resolve import house_agent
from tiltyard.intake.uci import EngineSettings, engine_agent, introduce
from tiltyard.intake.uci_engine import find_stockfish, stockfish_is_missing
from tiltyard.players.base import Seat
from tiltyard.players.house.levels import LEVELS
from tiltyard.rulesets import RuleSet, load_rules

_STOCKFISH_FIRST_GUESS, _STOCKFISH_STEP = 1800, 10
# A side's moves in a usual game. With fewer, Stockfish would have more time in all than the agent has.
_MOVES_A_CLOCK = 60
_SHORTEST_THOUGHT_S, _LONGEST_THOUGHT_S = 0.02, 2
_MOVE_LIMIT_S = 60


@dataclass(frozen=True)
class Scale:
    name: str
    description: str
    ratings: Collection[int]
    first_guess: int
    # The opponent with a given rating. It has no clock, so it never loses on time.
    seat: Callable[[int], Seat]

    @property
    def ends(self) -> tuple[int, int]:
        return min(self.ratings), max(self.ratings)

    def nearest(self, wanted: float) -> int:
        return _nearest(self.ratings, wanted)


def scale_for(game: Game, rules: RuleSet) -> Scale:
    if game.is_plugin:
        raise InputError("Only Chess and Breakthrough have a scale. For this game, play a gauntlet.")
    if game is not CHESS:
        return _shiri_scale(game)
    return (
        _shiri_scale(game, " Stockfish was not found.") if stockfish_is_missing() else _stockfish_scale(rules)
    )


def _nearest(ratings: Collection[int], wanted: float) -> int:
    return min(ratings, key=lambda rating: abs(rating - wanted))


def _shiri_scale(game: Game, why: str = "") -> Scale:
    kinds = {level.ratings[game.name]: kind for kind, level in LEVELS.items()}
    # Her own rules, since the agent's could leave her less memory than her levels were measured with.
    rules = load_rules("agl-shiri").changed(clock=None, move_limit_s=_MOVE_LIMIT_S)
    return Scale(
        "ShiRi",
        f"The scale is that of ShiRi's levels at {game.title}, from {min(kinds)} to {max(kinds)}.{why}",
        kinds,
        median_low(kinds),
        # A run may be resumed after her levels have been measured again.
        lambda rating: Seat(house_agent(kinds[_nearest(kinds, rating)]), rules),
    )


def _stockfish_scale(rules: RuleSet) -> Scale:
    engine, options = introduce((str(find_stockfish()),))
    if (elo := options.get("UCI_Elo")) is None or elo.min is None or elo.max is None:
        raise InputError(f"{engine} has no UCI_Elo. Set TILTYARD_STOCKFISH to Stockfish 11 or later.")
    return Scale(
        engine,
        f"The scale is the UCI_Elo of {engine}, from {elo.min} to {elo.max}, which its authors tied to the "
        "CCRL blitz list of engines at clocks of a minute or more.",
        (*range(elo.min, elo.max, _STOCKFISH_STEP), elo.max),
        _STOCKFISH_FIRST_GUESS,
        partial(_stockfish, rules),
    )


def _stockfish(rules: RuleSet, level: int) -> Seat:
    """It gets about as long for each move as a clock would give."""
    thought_s = (
        rules.clock.base_s / _MOVES_A_CLOCK + rules.clock.increment_s if rules.clock else _LONGEST_THOUGHT_S
    )
    movetime = round(1000 * min(max(thought_s, _SHORTEST_THOUGHT_S), _LONGEST_THOUGHT_S))
    options = {"UCI_LimitStrength": "true", "UCI_Elo": str(level)}
    settings = EngineSettings(command=["stockfish"], movetime=movetime, options=options, is_ours=True)
    unclocked = rules.changed(clock=None, move_limit_s=_MOVE_LIMIT_S)
    return Seat(engine_agent(f"Stockfish {level}", settings), unclocked)
