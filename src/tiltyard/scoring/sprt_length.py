"""How many more games a sequential test is likely to need. Its LLR is taken to be a Brownian motion."""

import math
from bisect import bisect
from collections.abc import Sequence
from itertools import accumulate
from statistics import fmean

from tiltyard.scoring.elo import score_from_elo
from tiltyard.scoring.sprt import Sprt

# Pairs as they usually fall between near equals. They count until real ones outweigh them.
_USUAL_PAIRS = (0.6, 1.2, 2.4, 1.2, 0.6)
_SCORES = (0, 0.25, 0.5, 0.75, 1)
# True gains that are equally likely before any game, from midway between the bounds and in units of the
# gap between them. Most changes make little difference, and a few make a great one.
_GAINS = [0.6 * math.tan(math.pi * (step + 0.5) / 200 - math.pi / 2) for step in range(200)]
_MOST_ELO = 800


def games_left(test: Sprt, pairs: Sequence[int] = (0,) * 5, llr: float = 0) -> int:
    """The median, over the gains that the pairs so far make likely."""
    counts = [usual + count for usual, count in zip(_USUAL_PAIRS, pairs, strict=True)]
    mean = fmean(_SCORES, counts)
    variance = fmean([(score - mean) ** 2 for score in _SCORES], counts)
    dispersion = variance / (mean * (1 - mean))
    elo0, elo1 = (elo * (math.sqrt(8 * variance) if test.normalized else 1) for elo in (test.elo0, test.elo1))
    gap, middle = max(score_from_elo(elo1) - score_from_elo(elo0), 1e-6), score_from_elo((elo0 + elo1) / 2)
    won = sum(count * score for count, score in zip(pairs, _SCORES, strict=True))
    outlooks = []
    for gain in _GAINS:
        score = score_from_elo(min(max((elo0 + elo1) / 2 + gain * (elo1 - elo0), -_MOST_ELO), _MOST_ELO))
        fit = (won * math.log(score) + (sum(pairs) - won) * math.log(1 - score)) / dispersion
        # The LLR's variance for each pair.
        spread = gap**2 / (dispersion * score * (1 - score) + (score - middle) ** 2)
        outlooks.append((_time_to_bound(test, llr, (score - middle) / gap) / spread, fit))
    outlooks.sort()
    best = max(fit for _, fit in outlooks)
    chances = list(accumulate(math.exp(fit - best) for _, fit in outlooks))
    # Near a bound, the mean is mostly that of the few tests that turn back. This share is fitted.
    nearness = max(min(test.upper - llr, llr - test.lower), 0) / min(test.upper, -test.lower)
    share = 0.9 * math.sqrt(min(nearness, 1))
    return 2 * max(math.ceil(share * outlooks[bisect(chances, chances[-1] / 2)][0]), 1)


def _time_to_bound(test: Sprt, llr: float, drift: float) -> float:
    """The mean, for a motion whose variance grows by 1 in a unit of time."""
    ahead, behind = max(test.upper - llr, 0), max(llr - test.lower, 0)
    if drift < 0:
        ahead, behind, drift = behind, ahead, -drift
    drift = max(drift, 1e-6)
    arrives = math.expm1(-2 * drift * behind) / math.expm1(-2 * drift * (ahead + behind))
    return max(arrives * (ahead + behind) - behind, 0) / drift
