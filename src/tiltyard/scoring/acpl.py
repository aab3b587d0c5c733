"""Average centipawn loss. Evaluations are centipawns from White's side."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

from tiltyard.games import Colour

CLAMP = 1000
RESIGNATION_LOSS = 1000
# From here on a game is as good as over, and the clamp hides most of what a move can lose.
DECIDED = 500


@dataclass(frozen=True)
class MoveLoss:
    # The number of plies played before the move.
    ply: int
    # The mover's evaluation before it.
    before: int
    loss: int
    resignation: bool = False

    @property
    def is_undecided(self) -> bool:
        return abs(self.before) < DECIDED


@dataclass(frozen=True)
class Interval:
    """A mean, and the range that holds the true value with 95% confidence."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.1f} (95%: {self.low:.1f} to {self.high:.1f})"


def clamp(centipawns: int) -> int:
    return max(-CLAMP, min(CLAMP, centipawns))


def mate_value(moves: int) -> int:
    """`moves` is negative when Black gives the mate."""
    return CLAMP - moves if moves > 0 else -CLAMP - moves


def move_loss(before: int, after: int, colour: Colour) -> int:
    return max(0, _for(colour, before) - _for(colour, after))


def game_losses(
    evaluations: Sequence[int], first_to_move: Colour, colour: Colour, *, resigned: bool
) -> list[MoveLoss]:
    """`evaluations` has the start position's, and one after each ply."""
    last = len(evaluations) - 1
    losses = [
        MoveLoss(
            ply, _for(colour, evaluations[ply]), move_loss(evaluations[ply], evaluations[ply + 1], colour)
        )
        for ply in range(0 if first_to_move is colour else 1, last, 2)
    ]
    if resigned:
        losses.append(MoveLoss(last, _for(colour, evaluations[last]), RESIGNATION_LOSS, resignation=True))
    return losses


def mean_loss(losses: Sequence[MoveLoss]) -> float | None:
    return fmean(move.loss for move in losses) if losses else None


def mean_interval(game_means: Sequence[float]) -> Interval:
    """Student's interval over games, since the moves of one game are not independent."""
    mean = fmean(game_means)
    margin = _margin([game_means])
    return Interval(mean, max(0, mean - margin), min(2 * CLAMP, mean + margin))


def difference_interval(first: Sequence[float], second: Sequence[float]) -> Interval:
    """Welch's interval for the first mean less the second."""
    mean = fmean(first) - fmean(second)
    margin = _margin([first, second])
    return Interval(mean, max(-2 * CLAMP, mean - margin), min(2 * CLAMP, mean + margin))


def _margin(samples: Sequence[Sequence[float]]) -> float:
    # SciPy takes longer to import than most commands take to run.
    from scipy.special import stdtrit

    if any(len(sample) < 2 for sample in samples):
        return math.inf
    variances = [stdev(sample) ** 2 / len(sample) for sample in samples]
    if not any(variances):
        # Games that all scored alike show no spread. By the rule of three, up to 3 in n might differ.
        return CLAMP * 3 / min(map(len, samples))
    shares = [variance / sum(variances) for variance in variances]
    freedom = 1 / sum(share**2 / (len(sample) - 1) for share, sample in zip(shares, samples, strict=True))
    return float(stdtrit(freedom, 0.975)) * math.sqrt(sum(variances))


def _for(colour: Colour, centipawns: int) -> int:
    return clamp(centipawns if colour is Colour.WHITE else -centipawns)
