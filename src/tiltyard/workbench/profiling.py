"""Where each agent's time, clock and memory went, added up over its games."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from tiltyard.records.game import GameRecord
from tiltyard.rulesets import RuleSet

_OWN = re.compile(r"(\S+) \((.+:\d+)\)")
_FUNCTIONS_KEPT = 30


@dataclass(frozen=True)
class Function:
    name: str
    # As in "search.py:12".
    place: str
    # Shares of the sampled time: in it and the libraries that it calls; and with its own callees as well.
    own: float
    total: float


@dataclass(frozen=True)
class Profile:
    name: str
    # The costliest first. Empty unless the agent is in Python.
    functions: tuple[Function, ...]
    games: int
    moves: int
    thinking_s: float
    sampled_s: float
    slowest_move_s: float
    # The least that was left of the clock, before an increment. None without a clock.
    least_clock_s: float | None
    start_up_s: float | None
    peak_memory_mb: float | None


@dataclass
class Samples:
    """One agent's."""

    name: str
    rules: RuleSet
    stacks: Counter[str] = field(default_factory=Counter)
    # For each of its moves in a game, the first, the second and so on: how often, and the sums.
    counts: Counter[int] = field(default_factory=Counter)
    spent_ms: Counter[int] = field(default_factory=Counter)
    left_ms: Counter[int] = field(default_factory=Counter)
    slowest_ms: float = 0
    least_clock_s: float | None = None
    start_up_ms: float | None = None
    peak_memory_mb: float | None = None
    games: int = 0

    def summary(self) -> Profile:
        own: Counter[str] = Counter()
        total: Counter[str] = Counter()
        for stack, ms in self.stacks.items():
            functions = [label for label in stack.split("\n") if is_own(label)]
            total.update(dict.fromkeys(functions, ms))
            own.update(dict.fromkeys(functions[-1:], ms))
        whole = self.stacks.total()
        costliest = sorted(total, key=lambda label: (-own[label], -total[label]))[:_FUNCTIONS_KEPT]
        return Profile(
            self.name,
            tuple(
                Function(found[1], found[2], own[label] / whole, total[label] / whole)
                for label in costliest
                if (found := _OWN.fullmatch(label))
            ),
            self.games,
            self.counts.total(),
            self.spent_ms.total() / 1000,
            whole / 1000,
            self.slowest_ms / 1000,
            self.least_clock_s,
            self.start_up_ms and self.start_up_ms / 1000,
            self.peak_memory_mb,
        )


def is_own(label: str) -> bool:
    """Whether a function of a stack is the agent's, and not a library's."""
    return bool(_OWN.fullmatch(label))


class Profiles:
    """It keeps no game. The house is left out."""

    def __init__(self, records: Iterable[GameRecord] = ()) -> None:
        self.by_name: dict[str, Samples] = {}
        for record in records:
            self.add(record)

    def add(self, record: GameRecord) -> None:
        movers = record.movers()
        for colour, seat in record.seats.items():
            if seat.contract == "house":
                continue
            name = record.name_of(colour)
            samples = self.by_name.setdefault(name, Samples(name, seat.rules))
            samples.games += 1
            samples.stacks.update(seat.profile or {})
            samples.start_up_ms = max(filter(None, (samples.start_up_ms, seat.init_ms)), default=None)
            peaks = (samples.peak_memory_mb, seat.peak_memory_mb)
            samples.peak_memory_mb = max(filter(None, peaks), default=None)
            moves = [move for move, by in zip(record.moves, movers, strict=True) if by is colour]
            for number, move in enumerate(moves):
                samples.counts[number] += 1
                samples.spent_ms.update({number: move.ms})
                samples.slowest_ms = max(samples.slowest_ms, move.ms)
                if seat.rules.clock and move.clock_ms is not None:
                    samples.left_ms[number] += move.clock_ms
                    left_s, least_s = (
                        max(move.clock_ms / 1000 - seat.rules.clock.increment_s, 0),
                        samples.least_clock_s,
                    )
                    samples.least_clock_s = left_s if least_s is None else min(left_s, least_s)

    def summaries(self) -> tuple[Profile, ...]:
        return tuple(samples.summary() for samples in self.by_name.values())
