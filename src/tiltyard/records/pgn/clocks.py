"""The clocks and times in PGN, as lichess, chess.com, cutechess and fastchess write them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tiltyard.games import Colour

_DURATION = r"(\d{1,6}(?::\d{1,2}){0,2}(?:\.\d{0,9})?)"
_CLOCK = re.compile(rf"\[%clk\s+{_DURATION}|\btl={_DURATION}s")
_ELAPSED = re.compile(rf"\[%emt\s+{_DURATION}|(?:^\s*|/\d{{1,4}},?\s+){_DURATION}s\b")
_TENTHS = re.compile(r"\[%timestamp\s+(\d{1,9})\s*\]")
# cutechess gives three decimals only to times under a tenth of a second.
_FASTCHESS = re.compile(r"/\d{1,4},?\s+(?!0\.0)\d+\.\d{3}s|/\d{1,4},\s+\d")
_PERIOD = re.compile(rf"(?:([1-9]\d{{0,5}})/)?{_DURATION}(?:\+{_DURATION})?")
_PERIOD_LIMIT = 10


@dataclass(frozen=True)
class _Period:
    # None for the rest of the game.
    moves: int | None
    base_ms: int
    increment_ms: int


def is_timed(comment: str) -> bool:
    return bool(_ELAPSED.search(comment))


def times_of(
    tags: Mapping[str, str], comments: Sequence[str], first: Colour
) -> Iterator[tuple[int, int | None]]:
    """What each move took, and the clock after it. Sites give the clock and engine matches the time."""
    by_fastchess = any(map(_FASTCHESS.search, comments))
    sides = []
    for colour, own in ((first, comments[::2]), (first.other, comments[1::2])):
        control = tags.get(f"{colour.label}TimeControl", tags.get("TimeControl", ""))
        sides.append(_one_side(_periods(control), own, by_fastchess))
    return (next(sides[ply % 2]) for ply in range(len(comments)))


def _periods(control: str) -> list[_Period]:
    """Empty where no clock runs from move to move: `-`, `inf`, `2/move`, or chess.com's daily `1/86400`."""
    control = "".join(control.split())
    parts = control.split(":")[:_PERIOD_LIMIT] if "/" in control else [control]
    found = [each for each in map(_PERIOD.fullmatch, parts) if each and each[1] != "1"]
    if len(found) < len(parts):
        return []
    return [
        _Period(int(each[1]) if each[1] else None, _milliseconds(each[2]), _milliseconds(each[3] or "0"))
        for each in found
    ]


def _one_side(
    periods: list[_Period], comments: Sequence[str], by_fastchess: bool
) -> Iterator[tuple[int, int | None]]:
    """Where only one of the time and the clock is written, it gives the other."""
    # fastchess adds an increment before the first move too.
    before = periods[0].base_ms + by_fastchess * periods[0].increment_ms if periods else None
    gains = _gains(periods)
    for number, comment in enumerate(comments):
        clock_ms, ms = _find(_CLOCK, comment), _find(_ELAPSED, comment)
        if ms is None and (tenths := _TENTHS.search(comment)):
            ms = int(tenths[1]) * 100
        if ms is None and clock_ms is None and by_fastchess:
            # Its book moves are no part of a period.
            yield 0, None
            continue
        increment_ms, bonus_ms = next(gains)
        if before is None:
            pass
        elif ms is None and clock_ms is not None:
            # Lichess starts the clocks after each side's first move. Going berserk there costs half the
            # clock and every increment.
            berserk = number == 0 and clock_ms % 1000 == 0 and abs(clock_ms - before / 2) <= 500
            untimed = berserk or (number == 0 and clock_ms == before)
            ms = 0 if untimed else max(0, before + increment_ms + bonus_ms - clock_ms)
            gains = _gains([]) if berserk else gains
        elif ms is not None and clock_ms is None and periods:
            clock_ms = max(0, before - ms) + increment_ms + bonus_ms
        elif clock_ms is None:
            before += bonus_ms
        before = before if clock_ms is None else clock_ms
        yield ms or 0, clock_ms


def _gains(periods: list[_Period]) -> Iterator[tuple[int, int]]:
    """Each move's increment, and the next period's time if the move ends one. The last period repeats."""
    period, *later = periods or [_Period(None, 0, 0)]
    made = 0
    while True:
        made += 1
        increment_ms, ends = period.increment_ms, made == period.moves
        if ends:
            period, made = later.pop(0) if later else period, 0
        yield increment_ms, period.base_ms if ends else 0


def _find(pattern: re.Pattern[str], comment: str) -> int | None:
    found = pattern.search(comment)
    return _milliseconds(found[1] or found[2]) if found else None


def _milliseconds(duration: str) -> int:
    return round(
        1000 * sum(float(part) * 60**power for power, part in enumerate(reversed(duration.split(":"))))
    )
