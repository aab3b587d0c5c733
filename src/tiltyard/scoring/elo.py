"""The Elo difference that a score suggests, with a 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

_TAIL = 0.025
_Z = NormalDist().inv_cdf(1 - _TAIL)


@dataclass(frozen=True)
class EloEstimate:
    """Every number is finite, and low < elo < high."""

    # The share of the points that were taken, from 0 to 1.
    score: float
    elo: float
    low: float
    high: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    def __str__(self) -> str:
        if self.score == 1:
            return f"{round(self.low):+} or more (95% interval)"
        if self.score == 0:
            return f"{round(self.high):+} or less (95% interval)"
        digits = 0 if self.margin >= 10 else max(1, math.ceil(-math.log10(self.margin)))
        elo, low, high = (f"{value:+z.{digits}f}" for value in (self.elo, self.low, self.high))
        return f"{elo} (95% interval {low} to {high})"


def elo_from_score(score: float) -> float:
    return 400 * math.log10(score / (1 - score))


def score_from_elo(elo: float) -> float:
    return 1 / (1 + math.pow(10, -elo / 400))


def estimate_games(wins: int, draws: int, losses: int) -> EloEstimate:
    return _estimate((losses, draws, wins))


def estimate_pairs(counts: Sequence[int]) -> EloEstimate:
    """Takes the number of game pairs that gave 0, ½, 1, 1½ and 2 points.

    Counting pairs takes the opening's bias out of the variance, so the interval is truer.
    """
    return _estimate(counts)


def _estimate(counts: Sequence[int]) -> EloEstimate:
    total = sum(counts)
    outcomes = [(index / (len(counts) - 1), count) for index, count in enumerate(counts) if count]
    score = sum(value * count for value, count in outcomes) / total if total else 0.5
    if len(outcomes) > 1:
        variance = sum(count * (value - score) ** 2 for value, count in outcomes) / total
        low, high = _interval(score, variance, total)
    else:
        # One outcome shows no variance. Others may still make up this share, and have gone unseen.
        unseen = 1 - math.pow(_TAIL, 1 / total) if total else 1
        low, high = score * (1 - unseen), score + (1 - score) * unseen
    # A clean sweep is worth infinite Elo: count it as if one more result had been even.
    centre = score if 0 < score < 1 else (score * total + 0.5) / (total + 1)
    edge = min(0.001, 0.1 / (total + 1))
    return EloEstimate(score, *map(elo_from_score, (centre, low or edge, 1 - edge if high == 1 else high)))


def _interval(score: float, variance: float, total: int) -> tuple[float, float]:
    """The normal approximation, or Wilson's interval where that would pass 0 or 1."""
    reach = _Z * math.sqrt(variance / total)
    if reach < score < 1 - reach:
        return score - reach, score + reach
    weight = _Z**2 / total
    reach = math.sqrt(weight * score * (1 - score) + weight**2 / 4)
    return (score + weight / 2 - reach) / (1 + weight), (score + weight / 2 + reach) / (1 + weight)
