"""An agent's absolute Elo, from games against levels of an opponent that are chosen as they go."""

import threading
from dataclasses import dataclass, field, replace
from functools import cached_property

from tiltyard.games import Result, get_game
from tiltyard.intake.resolve import OnDownload
from tiltyard.records.game import GameRecord
from tiltyard.referee.spec import GameSpec
from tiltyard.scoring.performance import Performance
from tiltyard.scoring.tally import first_colour
from tiltyard.workbench.match.playing import Match
from tiltyard.workbench.match.setup import MatchRequest, plan_alone
from tiltyard.workbench.scales import Scale, scale_for

_LEVEL_TAG = "rate.level"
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
    # The games and the points against each level, by its rating.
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
    scale: Scale
    progress: _Progress = field(default_factory=_Progress)

    @property
    def is_a_measurement(self) -> bool:
        return True

    def spec(self, number: int) -> GameSpec:
        progress, pair = self.progress, (number - 1) // 2
        with progress.lock:
            if pair not in progress.levels:
                wanted = progress.performance.next_opponent(self.scale.first_guess)
                progress.levels[pair] = self.scale.nearest(wanted)
        level = progress.levels[pair]
        spec = Match.spec(replace(self, second=self.scale.seat(level)), number)
        return replace(spec, tags=self.tags | {_LEVEL_TAG: str(level)})

    @cached_property
    def tags(self) -> dict[str, str]:
        return super().tags | {"match.test": f"rate against {self.scale.name}"}

    @property
    def first_repeat(self) -> None:
        """A weakened Stockfish and ShiRi both play partly by chance."""

    @property
    def side_names(self) -> tuple[str, str]:
        return self.first.agent.name, self.scale.name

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
        lowest, highest = self.scale.ends
        low, _, high = self.progress.estimate or (lowest, 0, highest)
        return high < lowest - _CLEARLY_BEYOND or low > highest + _CLEARLY_BEYOND

    def result(self, warning: str = "") -> Rated:
        low: float | None
        elo: float | None
        high: float | None
        low, elo, high = self.progress.estimate or (None, None, None)
        lowest, highest = self.scale.ends
        if elo is not None and high is not None and elo < lowest:
            low, elo, high = None, None, max(high, lowest)
        elif elo is not None and low is not None and elo > highest:
            low, elo, high = min(low, highest), None, None
        scale = (
            f"{self.scale.description} These games were at {self.rules.clock or 'no clock'}. "
            "It is not a FIDE or online rating."
        )
        scores = dict(sorted(self.progress.scores.items()))
        elo, low, high = (None if each is None else round(each) for each in (elo, low, high))
        return Rated(elo, low, high, sum(games for games, _ in scores.values()), scale, scores, warning)


def plan_rating(request: MatchRequest, on_download: OnDownload | None = None) -> Rating:
    match = plan_alone(request, on_download)
    scale = scale_for(get_game(match.game), match.rules)
    return Rating(**vars(replace(match, second=scale.seat(scale.ends[0]))), scale=scale)
