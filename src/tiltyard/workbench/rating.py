"""An agent's absolute Elo, from games against Stockfish at levels that are chosen as they go."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property

from tiltyard.faults import InputError
from tiltyard.games import Result
from tiltyard.games.chess import CHESS
from tiltyard.intake.resolve import OnDownload
from tiltyard.intake.uci import EngineSettings, engine_agent, find_stockfish, introduce
from tiltyard.players.base import Seat
from tiltyard.records.game import GameRecord
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import RuleSet
from tiltyard.scoring.performance import Performance
from tiltyard.scoring.tally import first_colour
from tiltyard.workbench.match.playing import Match
from tiltyard.workbench.match.setup import MatchRequest, plan_alone

_LEVEL_TAG = "rate.level"
_FIRST_LEVEL = 1800
# A side's moves in a usual game. With fewer, Stockfish would have more time in all than the agent has.
_MOVES_A_CLOCK = 60
_SHORTEST_THOUGHT_S, _LONGEST_THOUGHT_S = 0.02, 2
# The run ends early once the whole interval is this far beyond an end of the scale.
_CLEARLY_BEYOND = 100


@dataclass(frozen=True)
class Rated:
    # Beyond an end of the scale, only `low` or only `high` is given.
    elo: int | None
    low: int | None
    high: int | None
    games: int
    scale: str
    # The games and the points against each level.
    levels: dict[int, tuple[int, float]]
    warning: str


@dataclass
class _Progress:
    performance: Performance = field(default_factory=Performance)
    # Both by pair.
    levels: dict[int, int] = field(default_factory=dict)
    first_results: dict[int, float | None] = field(default_factory=dict)
    scores: dict[int, tuple[int, float]] = field(default_factory=dict)
    estimate: tuple[float, float, float] | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True, kw_only=True)
class Rating(Match):
    engine: str
    lowest: int
    highest: int
    progress: _Progress = field(default_factory=_Progress)

    @property
    def is_a_measurement(self) -> bool:
        return True

    def spec(self, number: int) -> GameSpec:
        progress, pair = self.progress, (number - 1) // 2
        with progress.lock:
            if pair not in progress.levels:
                wanted = int(round(progress.performance.next_opponent(_FIRST_LEVEL), -1))
                progress.levels[pair] = min(max(wanted, self.lowest), self.highest)
        level = progress.levels[pair]
        spec = Match.spec(replace(self, second=_stockfish(self.rules, level)), number)
        return replace(spec, tags=self.tags | {_LEVEL_TAG: str(level)})

    @cached_property
    def tags(self) -> dict[str, str]:
        return super().tags | {"match.test": f"rate against {self.engine}"}

    @property
    def first_repeat(self) -> None:
        """A weakened Stockfish picks its moves by chance."""

    @property
    def side_names(self) -> tuple[str, str]:
        return self.first.agent.name, self.engine

    def add(self, record: GameRecord) -> None:
        progress, pair, level = self.progress, (record.number - 1) // 2, int(record.tags[_LEVEL_TAG])
        points = None if record.result is Result.NONE else record.result.points(first_colour(record.number))
        with progress.lock:
            progress.levels[pair] = level
            if points is not None:
                games, total = progress.scores.get(level, (0, 0.0))
                progress.scores[level] = games + 1, total + points
            if pair not in progress.first_results:
                progress.first_results[pair] = points
            elif (other := progress.first_results.pop(pair)) is not None and points is not None:
                progress.performance.add(level, (points + other) / 2)
                progress.estimate = progress.performance.estimate()

    @property
    def is_settled(self) -> bool:
        low, _, high = self.progress.estimate or (self.lowest, 0, self.highest)
        return high < self.lowest - _CLEARLY_BEYOND or low > self.highest + _CLEARLY_BEYOND

    def result(self, warning: str = "") -> Rated:
        low: float | None
        elo: float | None
        high: float | None
        low, elo, high = self.progress.estimate or (None, None, None)
        if elo is not None and high is not None and elo < self.lowest:
            low, elo, high = None, None, max(high, self.lowest)
        elif elo is not None and low is not None and elo > self.highest:
            low, elo, high = min(low, self.highest), None, None
        scale = (
            f"The scale is the UCI_Elo of {self.engine}, from {self.lowest} to {self.highest}, which its "
            "authors tied to the CCRL blitz list of engines at clocks of a minute or more. These games were "
            f"at {self.rules.clock or 'no clock'}. It is not a FIDE or online rating."
        )
        scores = dict(sorted(self.progress.scores.items()))
        elo, low, high = (None if each is None else round(each) for each in (elo, low, high))
        return Rated(elo, low, high, sum(games for games, _ in scores.values()), scale, scores, warning)


def plan_rating(request: MatchRequest, on_download: OnDownload | None = None) -> Rating:
    match = plan_alone(request, on_download)
    if match.game != CHESS.key:
        raise InputError("Only chess has a scale to rate on. For another game, play a gauntlet.")
    engine, options = introduce((str(find_stockfish()),))
    if (levels := options.get("UCI_Elo")) is None or levels.min is None or levels.max is None:
        raise InputError(f"{engine} has no UCI_Elo. Set TILTYARD_STOCKFISH to Stockfish 11 or later.")
    match = replace(match, second=_stockfish(match.rules, levels.min))
    return Rating(**vars(match), engine=engine, lowest=levels.min, highest=levels.max)


def _stockfish(rules: RuleSet, level: int) -> Seat:
    """It has no clock, but about as long for each move as one would give. So it never loses on time."""
    thought_s = (
        rules.clock.base_s / _MOVES_A_CLOCK + rules.clock.increment_s if rules.clock else _LONGEST_THOUGHT_S
    )
    movetime = round(1000 * min(max(thought_s, _SHORTEST_THOUGHT_S), _LONGEST_THOUGHT_S))
    options = {"UCI_LimitStrength": "true", "UCI_Elo": str(level)}
    settings = EngineSettings(command=["stockfish"], movetime=movetime, options=options, is_ours=True)
    return Seat(engine_agent(f"Stockfish {level}", settings), rules.changed(clock=None, move_limit_s=60))
