"""One side's clock. It only counts: players say what each move cost."""

import math

from tiltyard.rulesets import RuleSet


class Clock:
    # Whole milliseconds. None without a clock.
    left_ms: int | None
    left_s: float
    # The clock or the move limit, whichever ends first.
    limit_s: float

    def __init__(self, rules: RuleSet) -> None:
        self._increment_ms = round(rules.clock.increment_s * 1000, 6) if rules.clock else 0
        self.increment_ms = int(self._increment_ms)
        self._move_limit_s = rules.move_limit_s or math.inf
        self._set(round(rules.clock.base_s * 1000, 6) if rules.clock else math.inf)

    def charge(self, seconds: float) -> None:
        self._set(self._exact_ms - seconds * 1000)

    def run_out(self) -> None:
        self._set(0)

    def add_increment(self) -> None:
        self._set(self._exact_ms + self._increment_ms)

    def _set(self, exact_ms: float) -> None:
        """It is read far more often than it changes."""
        self._exact_ms = exact_ms = exact_ms if exact_ms > 0 else 0
        self.left_ms = None if exact_ms == math.inf else int(exact_ms)
        self.left_s = left_s = exact_ms / 1000
        self.limit_s = left_s if left_s < self._move_limit_s else self._move_limit_s
