"""SPSA: all parameters are nudged at once, one way for each player of a pair, and move towards the winner.

Each runs from 0 to 1 here. The step suits the number of pairs, so there is nothing to tune about the tuner.
"""

import math
import random
from collections.abc import Sequence

# How far each player stands from the centre, at the start and at the end. Games are so noisy that only
# players who differ by much tell anything.
_FIRST_REACH, _LAST_REACH = 0.3, 0.15
_STEP = 0.7
# The answer is the mean of this last share of the path, which evens out luck.
_AVERAGED = 0.3


class Spsa:
    def __init__(self, start: Sequence[float], pairs: int) -> None:
        self.path = [[_clip(each) for each in start]]
        self._pairs = pairs

    def players(self, chance: random.Random, least_reach: Sequence[float]) -> tuple[list[float], list[float]]:
        reach = _FIRST_REACH + (_LAST_REACH - _FIRST_REACH) * self._progress
        nudges = [chance.choice((-1, 1)) * max(reach, least) for least in least_reach]
        one, other = (
            [_clip(centre + sign * nudge) for centre, nudge in zip(self.path[-1], nudges, strict=True)]
            for sign in (1, -1)
        )
        return one, other

    def learn(self, one: Sequence[float], other: Sequence[float], lead: float) -> None:
        """`lead` runs from -1, when the other won both games, to 1. Pairs may come back in any order."""
        step = lead * _STEP * (1 - 0.7 * self._progress) / math.sqrt(max(self._pairs, 16))
        sides = zip(self.path[-1], one, other, strict=True)
        self.path.append(
            [_clip(centre + step * ((its > others) - (its < others))) for centre, its, others in sides]
        )

    @property
    def best(self) -> list[float]:
        recent = self.path[-math.ceil(_AVERAGED * len(self.path)) :]
        return [math.fsum(column) / len(recent) for column in zip(*recent, strict=True)]

    @property
    def _progress(self) -> float:
        return min((len(self.path) - 1) / self._pairs, 1)


def _clip(value: float) -> float:
    return min(max(value, 0), 1)
