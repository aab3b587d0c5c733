"""Ratings on the Elo scale, fitted to all games at once, with 95% intervals.

A normal prior keeps perfect scores finite: around the field's mean, or for a new version around the one
that it replaced. Both widths are estimated from the games, so that they neither squeeze a wide field nor
stretch a narrow one.
"""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit

Player = TypeVar("Player", bound=Hashable)
Floats = NDArray[np.float64]

UNANCHORED_MEAN = 1500.0
_ELO = 400 / math.log(10)
_Z_95 = 1.96
# The prior's widths start here, and keep to this as if so many players had shown it.
_SPREAD, _DRIFT, _PRIOR_WEIGHT = 350 / _ELO, 250 / _ELO, 4
# How loosely the field's mean is tied to the anchors' when no game links them.
_MEAN_SPREAD = 1000 / _ELO
_PASSES, _NEWTON_STEPS, _LONGEST_STEP = 8, 50, 2.0


@dataclass(frozen=True)
class Rating:
    value: float
    # Half the width of the 95% interval. 0 for an anchor.
    margin: float
    games: int


def fit_ratings(
    games: Sequence[tuple[Player, Player, float]],
    anchors: Mapping[Player, float],
    successions: Sequence[tuple[Player, Player]] = (),
) -> dict[Player, Rating]:
    """A game is two players and the first one's points. With no anchors, the mean is UNANCHORED_MEAN.

    A succession is a player and the one that replaced it. Both have games, and neither is an anchor.
    """
    free = list(dict.fromkeys(player for game in games for player in game[:2] if player not in anchors))
    index = {player: at for at, player in enumerate([*free, *anchors])}
    centre = float(np.mean(list(anchors.values()))) if anchors else UNANCHORED_MEAN
    first = np.array([index[game[0]] for game in games], dtype=np.intp)
    second = np.array([index[game[1]] for game in games], dtype=np.intp)
    strengths = np.array([0.0] * len(free) + [(rating - centre) / _ELO for rating in anchors.values()])
    variances = np.zeros(len(index))
    if free:
        points = np.array([game[2] for game in games], dtype=float)
        lines = np.array([(index[old], index[new]) for old, new in successions], dtype=np.intp).reshape(-1, 2)
        variances[: len(free)] = _Fit(first, second, points, strengths, len(free), lines).run()
    counts = np.bincount(np.concatenate([first, second]), minlength=len(index))
    return {
        player: Rating(
            anchors.get(player, float(centre + strengths[at] * _ELO)),
            _Z_95 * math.sqrt(variances[at]) * _ELO,
            int(counts[at]),
        )
        for player, at in index.items()
    }


class _Fit:
    """Changes the first `free` of `strengths` in place. The rest are anchors."""

    def __init__(
        self,
        first: NDArray[np.intp],
        second: NDArray[np.intp],
        points: Floats,
        strengths: Floats,
        free: int,
        successions: NDArray[np.intp],
    ) -> None:
        self._first, self._second, self._points = first, second, points
        self._strengths = strengths
        self._free = free
        self._old, self._new = successions.T
        self._founders = np.setdiff1d(np.arange(free), self._new)
        self._spread, self._drift = _SPREAD, _DRIFT
        self._dispersion = 1.0

    def run(self) -> Floats:
        """Returns the variances."""
        for _ in range(_PASSES):
            covariance = cho_solve(self._maximise(), np.eye(self._free), check_finite=False)
            if len(self._strengths) == self._free:
                # With no anchor, ratings are relative to their own mean.
                variances = covariance.diagonal() - 2 * covariance.mean(axis=1) + covariance.mean()
            else:
                variances = covariance.diagonal()
            better = (
                self._estimate_spread(covariance),
                self._estimate_drift(covariance),
                self._estimate_dispersion(),
            )
            if np.allclose(better, (self._spread, self._drift, self._dispersion), rtol=0.02):
                break
            self._spread, self._drift, self._dispersion = better
        return np.asarray(np.maximum(variances, 0))

    def _expected(self) -> Floats:
        return expit(self._strengths[self._first] - self._strengths[self._second])

    def _prior(self) -> Floats:
        """Its precision matrix."""
        founders, old, new = self._founders, self._old, self._new
        prior = np.full((self._free, self._free), 1 / (self._free * _MEAN_SPREAD) ** 2)
        prior[np.ix_(founders, founders)] += (np.eye(len(founders)) - 1 / len(founders)) / self._spread**2
        for rows, columns, sign in ((old, old, 1), (new, new, 1), (old, new, -1), (new, old, -1)):
            np.add.at(prior, (rows, columns), sign / self._drift**2)
        return prior

    def _maximise(self) -> tuple[Floats, bool]:
        """Newton's method. Returns the Cholesky factor of the information matrix."""
        size, free = len(self._strengths), self._free
        prior = self._prior()
        for _ in range(_NEWTON_STEPS):
            expected = self._expected()
            surprise = (self._points - expected) / self._dispersion
            weights = expected * (1 - expected) / self._dispersion
            slope = np.bincount(self._first, surprise, size) - np.bincount(self._second, surprise, size)
            links = np.bincount(self._first * size + self._second, weights, size * size).reshape(size, size)
            links = links + links.T
            information = (np.diag(links.sum(axis=1)) - links)[:free, :free] + prior
            factor = cho_factor(information, check_finite=False)
            step = cho_solve(factor, slope[:free] - prior @ self._strengths[:free], check_finite=False)
            longest = float(np.abs(step).max())
            self._strengths[:free] += step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
            if longest < 1e-3:
                break
        return factor

    def _estimate_spread(self, covariance: Floats) -> float:
        strengths, among = self._strengths[self._founders], covariance[np.ix_(self._founders, self._founders)]
        scatter = np.square(strengths - strengths.mean()).sum()
        doubt = among.trace() - among.sum() / len(strengths)
        return _width(scatter, len(strengths) - 1 - doubt / self._spread**2, _SPREAD)

    def _estimate_drift(self, covariance: Floats) -> float:
        old, new = self._old, self._new
        scatter = np.square(self._strengths[new] - self._strengths[old]).sum()
        doubt = (covariance[old, old] + covariance[new, new] - 2 * covariance[old, new]).sum()
        return _width(scatter, len(new) - doubt / self._drift**2, _DRIFT)

    def _estimate_dispersion(self) -> float:
        """Draws make scores vary less than wins and losses would, and so make the intervals narrower."""
        expected = self._expected()
        # The extra term keeps a handful of draws from looking like certainty.
        variance = float((expected * (1 - expected)).sum()) + 2
        return max(0.25, 1 - int(np.count_nonzero(self._points == 0.5)) / 4 / variance)


def _width(sum_of_squares: float, count: float, usual: float) -> float:
    """MacKay's update: `count` is how many of the values the games have pinned down."""
    return math.sqrt((sum_of_squares + _PRIOR_WEIGHT * usual**2) / (count + _PRIOR_WEIGHT))
