"""A sequential probability ratio test on pairs of games, as Fishtest and fastchess run it.

Each hypothesis is stood for by the distribution of pair scores that fits the results best among
those with its Elo, and the test sums the log of their ratio.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from tiltyard.faults import InputError
from tiltyard.scoring.elo import score_from_elo

_PAIR_SCORES = (0, 0.25, 0.5, 0.75, 1)
# An outcome that was never seen counts this much, so that every hypothesis stays possible.
_UNSEEN = 1e-3
_ELO_LIMIT = 200


class Verdict(Enum):
    """Which hypothesis the test accepted."""

    ELO0 = 0
    ELO1 = 1


@dataclass(frozen=True)
class Sprt:
    elo0: float
    elo1: float
    # The chance of accepting elo1 when elo0 is true, and the reverse.
    alpha: float = 0.05
    beta: float = 0.05
    # Normalized Elo measures a gain in standard deviations, so draws do not change a test's length.
    normalized: bool = False

    def __post_init__(self) -> None:
        if not -_ELO_LIMIT <= self.elo0 < self.elo1 <= _ELO_LIMIT:
            raise InputError(f"elo0 must be less than elo1, and both within {_ELO_LIMIT} of zero.")
        if not (0 < self.alpha < 0.5 and 0 < self.beta < 0.5):
            raise InputError("alpha and beta are error rates: give each between 0 and 0.5, such as 0.05.")

    @property
    def lower(self) -> float:
        return math.log(self.beta / (1 - self.alpha))

    @property
    def upper(self) -> float:
        return math.log((1 - self.beta) / self.alpha)

    def llr(self, pairs: Sequence[int]) -> float:
        """Takes the number of pairs that gave 0, ½, 1, 1½ and 2 points."""
        if not any(pairs):
            return 0
        counts = [count or _UNSEEN for count in pairs]
        total = sum(counts)
        seen = [count / total for count in counts]
        fit = _fit_normalized if self.normalized else _fit_logistic
        shares = zip(counts, fit(seen, self.elo0), fit(seen, self.elo1), strict=True)
        return sum(count * math.log(share1 / share0) for count, share0, share1 in shares)

    def verdict(self, llr: float) -> Verdict | None:
        if llr >= self.upper:
            return Verdict.ELO1
        return Verdict.ELO0 if llr <= self.lower else None


def _fit_logistic(seen: list[float], elo: float) -> list[float]:
    mean = score_from_elo(elo)
    return _likeliest(seen, [score - mean for score in _PAIR_SCORES])


def _fit_normalized(seen: list[float], elo: float) -> list[float]:
    """The condition, mean = ½ + t·deviation, is not linear: it is linearised at each fit in turn."""
    t = elo * math.sqrt(2) * math.log(10) / 800
    shares = [0.2] * 5
    for _ in range(10):
        mean = _dot(shares, _PAIR_SCORES)
        squares = [(score - mean) ** 2 for score in _PAIR_SCORES]
        deviation = math.sqrt(_dot(shares, squares))
        gaps = [
            score - 0.5 - t * (deviation + square / deviation) / 2
            for score, square in zip(_PAIR_SCORES, squares, strict=True)
        ]
        if not min(gaps) < 0 < max(gaps):
            break
        before, shares = shares, _likeliest(seen, gaps)
        if math.dist(before, shares) < 1e-7:
            break
    return shares


def _likeliest(seen: list[float], gaps: list[float]) -> list[float]:
    """The likeliest distribution under which `gaps` averages zero.

    It is seen / (1 + m·gap) for a Lagrange multiplier m, which Newton's method finds inside a
    shrinking bracket. SciPy would do it too, but takes longer to import than a short match to play.
    """
    low, high, multiplier = -1 / max(gaps), -1 / min(gaps), 0.0
    for _ in range(200):
        terms = [gap / (1 + multiplier * gap) for gap in gaps]
        excess = _dot(seen, terms)
        if abs(excess) < 1e-12 or high - low < 1e-14:
            break
        low, high = (multiplier, high) if excess > 0 else (low, multiplier)
        step = multiplier + excess / _dot(seen, [term * term for term in terms])
        multiplier = step if low + 1e-14 < step < high - 1e-14 else (low + high) / 2
    return [share / (1 + multiplier * gap) for share, gap in zip(seen, gaps, strict=True)]


def _dot(weights: Sequence[float], values: Sequence[float]) -> float:
    return sum(weight * value for weight, value in zip(weights, values, strict=True))
