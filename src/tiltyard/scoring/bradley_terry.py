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
from scipy.sparse import csr_array, diags_array

from tiltyard.scoring.information import Covariance, Floats, Indexes, Information

Player = TypeVar("Player", bound=Hashable)

UNANCHORED_MEAN = 1500.0
_ELO = 400 / math.log(10)
_Z_95 = 1.96
# The prior's widths start here, and keep to this as if so many players had shown it.
_SPREAD, _DRIFT, _PRIOR_WEIGHT = 350 / _ELO, 250 / _ELO, 4
# How loosely the field's mean is tied to the anchors' when no game links them.
_MEAN_SPREAD = 1000 / _ELO
_PASSES, _NEWTON_STEPS, _LONGEST_STEP = 8, 50, 2.0
# The fewest probes for the intervals, and how many players get exact ones. The prior's widths need fewer.
_PROBES, _EXACT_UP_TO = 128, 700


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
        first: Indexes,
        second: Indexes,
        points: Floats,
        strengths: Floats,
        free: int,
        successions: Indexes,
    ) -> None:
        size = len(strengths)
        low, high = np.minimum(first, second), np.maximum(first, second)
        pairs, pair_of_game, self._games = np.unique(
            low * size + high, return_inverse=True, return_counts=True
        )
        self._points = np.bincount(pair_of_game, np.where(first == low, points, 1 - points))
        self._draws = int(np.count_nonzero(points == 0.5))
        self._leads = _differences(pairs // size, pairs % size, size)
        self._free_leads = self._leads[:, :free]
        self._strengths, self._free = strengths, free
        self._old, self._new = successions.T
        self._changes = _differences(self._new, self._old, free)
        self._founders = np.setdiff1d(np.arange(free), self._new)
        self._is_founder = np.bincount(self._founders, minlength=free).astype(float)
        self._spread, self._drift = _SPREAD, _DRIFT
        self._dispersion = 1.0

    def run(self) -> Floats:
        """Returns the variances."""
        probes = max(_PROBES, _EXACT_UP_TO**2 // self._free)
        for _ in range(_PASSES):
            information = self._maximise()
            rough = Covariance(information, probes // 4)
            better = (
                self._estimate_spread(information, rough),
                self._estimate_drift(rough),
                self._estimate_dispersion(),
            )
            if np.allclose(better, (self._spread, self._drift, self._dispersion), rtol=0.02):
                break
            self._spread, self._drift, self._dispersion = better
        everyone = np.arange(self._free)
        variances = Covariance(information, probes, apart=True).at(everyone, everyone)
        if len(self._strengths) == self._free:
            # With no anchor, ratings are relative to their own mean.
            with_mean = information.solve(np.full((self._free, 1), 1 / self._free))[:, 0]
            variances += with_mean.mean() - 2 * with_mean
        return np.asarray(np.maximum(variances, 0))

    def _expected(self) -> Floats:
        """For each pair that has met, the first one's score in a game."""
        return np.asarray((1 + np.tanh(self._leads @ self._strengths / 2)) / 2)

    def _maximise(self) -> Information:
        """Newton's method."""
        strengths, leads = self._strengths[: self._free], self._free_leads
        prior = (
            diags_array(self._is_founder / self._spread**2) + self._changes.T @ self._changes / self._drift**2
        )
        # The prior's dense part: it ties the field's mean loosely, and founders to their own mean.
        means = np.column_stack([np.ones(self._free), self._is_founder])
        ties = np.array([1 / (self._free * _MEAN_SPREAD) ** 2, -1 / len(self._founders) / self._spread**2])
        for _ in range(_NEWTON_STEPS):
            expected = self._expected()
            surprise = (self._points - self._games * expected) / self._dispersion
            weights = self._games * expected * (1 - expected) / self._dispersion
            slope = leads.T @ surprise - prior @ strengths - means @ (ties * (strengths @ means))
            links = leads.T @ (diags_array(weights) @ leads)
            information = Information(csr_array(links + prior), means, ties, strengths)
            step = information.solve(slope[:, None])[:, 0]
            longest = float(np.abs(step).max())
            strengths += step * _LONGEST_STEP / max(longest, _LONGEST_STEP)
            if longest < 1e-3:
                break
        return information

    def _estimate_spread(self, information: Information, covariance: Covariance) -> float:
        founders = self._founders
        strengths = self._strengths[founders]
        scatter = np.square(strengths - strengths.mean()).sum()
        shared = information.solve(self._is_founder[:, None])[founders].mean()
        doubt = covariance.at(founders, founders).sum() - shared
        return _width(scatter, len(founders) - 1 - doubt / self._spread**2, _SPREAD)

    def _estimate_drift(self, covariance: Covariance) -> float:
        old, new, at = self._old, self._new, covariance.at
        scatter = np.square(self._strengths[new] - self._strengths[old]).sum()
        doubt = (at(old, old) + at(new, new) - at(old, new) - at(new, old)).sum()
        return _width(scatter, len(new) - doubt / self._drift**2, _DRIFT)

    def _estimate_dispersion(self) -> float:
        """Draws make scores vary less than wins and losses would, and so make the intervals narrower."""
        expected = self._expected()
        # The extra term keeps a handful of draws from looking like certainty.
        variance = float((self._games * expected * (1 - expected)).sum()) + 2
        return max(0.25, 1 - self._draws / 4 / variance)


def _differences(plus: Indexes, minus: Indexes, size: int) -> csr_array:
    """Times the strengths, it gives those of `plus` less those of `minus`."""
    rows = np.tile(np.arange(len(plus)), 2)
    signs = np.repeat([1.0, -1.0], len(plus))
    return csr_array((signs, (rows, np.concatenate([plus, minus]))), shape=(len(plus), size))


def _width(sum_of_squares: float, count: float, usual: float) -> float:
    """MacKay's update: `count` is how many of the values the games have pinned down."""
    return math.sqrt((sum_of_squares + _PRIOR_WEIGHT * usual**2) / (max(count, 0) + _PRIOR_WEIGHT))
