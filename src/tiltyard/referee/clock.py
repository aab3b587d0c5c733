"""One side's clock. It only counts: players say what each move cost."""

import math

from tiltyard.rulesets import RuleSet


class Clock:
    def __init__(self, rules: RuleSet) -> None:
        self._left_ms = round(rules.clock.base_s * 1000, 6) if rules.clock else math.inf
        self._increment_ms = round(rules.clock.increment_s * 1000, 6) if rules.clock else 0
        self._move_limit_s = rules.move_limit_s or math.inf

    @property
    def left_ms(self) -> int | None:
        return None if self._left_ms == math.inf else int(self._left_ms)

    @property
    def left_s(self) -> float:
        return self._left_ms / 1000

    @property
    def increment_ms(self) -> int:
        return int(self._increment_ms)

    @property
    def limit_s(self) -> float:
        return min(self.left_s, self._move_limit_s)

    def charge(self, seconds: float) -> None:
        self._left_ms = max(0, self._left_ms - seconds * 1000)

    def run_out(self) -> None:
        self._left_ms = 0

    def add_increment(self) -> None:
        self._left_ms += self._increment_ms
