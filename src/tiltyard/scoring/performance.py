"""A rating from pairs of games against opponents whose ratings are known, with a 95% interval."""

import math
from collections import Counter
from collections.abc import Callable
from statistics import NormalDist

from tiltyard.scoring.elo import score_from_elo

_Z = NormalDist().inv_cdf(0.975)
_SLOPE = math.log(10) / 400
# How far beyond the opponents a rating is looked for.
_REACH = 1500
# Until results say otherwise, they vary as much as if there were no draws. This many pairs' worth.
_CAUTION = 3
_PRIOR_WIDTH = 400


class Performance:
    def __init__(self) -> None:
        # How many pairs against each rating gave each share of the points.
        self._pairs: Counter[tuple[float, float]] = Counter()

    def add(self, opponent: float, share: float) -> None:
        self._pairs[opponent, share] += 1

    def __bool__(self) -> bool:
        return bool(self._pairs)

    def next_opponent(self, guess: float) -> float:
        """An even game tells most. A broad prior around `guess` keeps the first results from saying all."""
        return _root(
            lambda rating: self._surplus(rating) * _SLOPE - (rating - guess) / _PRIOR_WIDTH**2,
            guess - 2 * _REACH,
            guess + 2 * _REACH,
        )

    def estimate(self) -> tuple[float, float, float]:
        """The low end, the likeliest rating and the high end, by the likelihood ratio.

        Draws and lopsided openings make pairs vary less than coin tosses, and the interval narrows to suit.
        """
        opponents = [opponent for opponent, _ in self._pairs]
        lowest, highest = min(opponents) - _REACH, max(opponents) + _REACH
        best = _root(self._surplus, lowest, highest)
        seen = expected = _CAUTION * 0.5
        for (opponent, share), count in self._pairs.items():
            chance = score_from_elo(best - opponent)
            seen += count * (2 * (share - chance)) ** 2
            expected += count * 2 * chance * (1 - chance)
        # A clean sweep shows no variance. It rules out the ratings that would make it a 1 in 40 chance.
        is_sweep = {share for _, share in self._pairs} in ({0}, {1})
        floor = self._log_likelihood(best) - (math.log(40) if is_sweep else _Z**2 / 2 * seen / expected)
        low = _root(lambda rating: floor - self._log_likelihood(rating), lowest - _REACH, best)
        high = _root(lambda rating: self._log_likelihood(rating) - floor, best, highest + _REACH)
        return low, best, high

    def _surplus(self, rating: float) -> float:
        """Points above those that this rating would expect."""
        return sum(
            2 * count * (share - score_from_elo(rating - opponent))
            for (opponent, share), count in self._pairs.items()
        )

    def _log_likelihood(self, rating: float) -> float:
        return sum(
            2 * count * weight * math.log(score_from_elo(sign * (rating - opponent)))
            for (opponent, share), count in self._pairs.items()
            for sign, weight in ((1, share), (-1, 1 - share))
        )


def _root(falling: Callable[[float], float], low: float, high: float) -> float:
    while high - low > 0.1:
        middle = (low + high) / 2
        low, high = (middle, high) if falling(middle) > 0 else (low, middle)
    return (low + high) / 2
