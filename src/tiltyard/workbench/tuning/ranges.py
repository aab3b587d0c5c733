"""The parameters that a tuning varies, as in `--vary DEPTH=1..6`."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from tiltyard.faults import InputError
from tiltyard.intake.agent import Agent
from tiltyard.intake.parameters import present_value, with_parameters

MOST_VARIED = 50
_LARGEST = 1e15


@dataclass(frozen=True)
class Range:
    name: str
    low: float
    high: float
    is_whole: bool
    # What the agent plays with now. None if that cannot be read.
    original: float | None

    @property
    def start(self) -> float:
        return 0.5 if self.original is None else (self.original - self.low) / (self.high - self.low)

    @property
    def least_reach(self) -> float:
        """Enough for the two players to differ."""
        return 0.5 / (self.high - self.low) if self.is_whole else 0

    def at(self, share: float) -> float:
        return self.low + share * (self.high - self.low)

    def value(self, share: float, rounding: float = 0.5) -> float:
        """A whole number is rounded up from `1 - rounding`. Others are kept to a thousandth of the range."""
        if self.is_whole:
            return int(min(math.floor(self.at(share) + rounding), self.high))
        if self.original is not None and math.isclose(share, self.start, abs_tol=1e-9):
            return float(self.original)
        digits = 3 - math.floor(math.log10(self.high - self.low))
        return min(max(round(self.at(share), digits), self.low), self.high)


def read_ranges(agent: Agent, written: Sequence[str]) -> list[Range]:
    if not 1 <= len(written) <= MOST_VARIED:
        raise InputError(f"Give from 1 to {MOST_VARIED} parameters to vary, each as in --vary DEPTH=1..6.")
    ranges = [_read(agent, text) for text in written]
    if len({each.name for each in ranges}) < len(ranges):
        raise InputError("A parameter is varied twice. Give each one range.")
    return ranges


def _read(agent: Agent, text: str) -> Range:
    name, _, span = (part.strip() for part in text.partition("="))
    ends = [end.strip().replace("\u2212", "-") for end in re.split(r"\.{2,3}|…", span)]
    try:
        low, high = map(float, ends)
    except ValueError:
        raise InputError(f"--vary {text[:80]!r}: write NAME=LOW..HIGH, such as DEPTH=1..6.") from None
    if not (name and -_LARGEST < low < high < _LARGEST and high - low > 1 / _LARGEST):
        raise InputError(
            f"--vary {text[:80]!r}: give a name, and a LOW that is less than HIGH, within ±1e15."
        )
    original = present_value(agent, name)
    if isinstance(original, bool) or not isinstance(original, int | float | None):
        raise InputError(
            f"{name} is {original!r:.60}, and only a number can be tuned. Try each value with `compare`."
        )
    are_whole = all(re.fullmatch(r"[-+]?[\d_]+", end) for end in ends)
    found = Range(name, low, high, are_whole and not isinstance(original, float), original)
    for share in (0, 1):
        with_parameters(agent, {name: str(found.value(share))})
    return found
