"""How many more games a sequential test is likely to need. Its LLR is taken to be a Brownian motion."""

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate

from tiltyard.scoring.elo import score_from_elo
from tiltyard.scoring.sprt import Sprt

# Pairs as they usually fall between near equals. They count until real ones outweigh them.
_USUAL_PAIRS = (0.6, 1.2, 2.4, 1.2, 0.6)
_SCORES = (0, 0.25, 0.5, 0.75, 1)
# The LLR's drift over its variance, which is -1/2 if elo0 is true and 1/2 for elo1. These are equally
# likely before any game: most changes make little difference, and a few make a great one.
_DRIFTS = [0.65 * math.tan(math.pi * (step + 0.5) / 200 - math.pi / 2) for step in range(200)]


def games_left(test: Sprt, pairs: Sequence[int] = (0,) * 5, llr: float = 0) -> int:
    counts = [usual + count for usual, count in zip(_USUAL_PAIRS, pairs, strict=True)]
    variance = sum(count * (score - 0.5) ** 2 for count, score in zip(counts, _SCORES, strict=True)) / sum(
        counts
    )
    low, high = (
        0.5 + elo * math.sqrt(2 * variance) * math.log(10) / 800 if test.normalized else score_from_elo(elo)
        for elo in (test.elo0, test.elo1)
    )
    # The LLR's variance for each pair.
    spread = max((high - low) ** 2 / variance, 1e-12)
    fits = [drift * llr - drift**2 * spread * sum(pairs) / 2 for drift in _DRIFTS]
    best = max(fits)
    weights = [math.exp(fit - best) for fit in fits]
    lengths = sorted(
        zip((_time_to_bound(test, llr, drift) / spread for drift in _DRIFTS), weights, strict=True)
    )
    middle = bisect(list(accumulate(weight for _, weight in lengths)), sum(weights) / 2)
    return 2 * max(math.ceil(lengths[middle][0]), 1)


def _time_to_bound(test: Sprt, llr: float, drift: float) -> float:
    """The mean, for a motion whose variance grows by 1 in a unit of time."""
    ahead, behind = max(test.upper - llr, 0), max(llr - test.lower, 0)
    if drift < 0:
        ahead, behind, drift = behind, ahead, -drift
    arrives = math.expm1(-2 * drift * behind) / math.expm1(-2 * drift * (ahead + behind))
    return max(arrives * (ahead + behind) - behind, 0) / drift
