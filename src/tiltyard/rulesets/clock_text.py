"""A time control as people type it, and as fastchess and cutechess take it."""

import math
import re

_NUMBER = r"(?:\d{1,12}(?:\.\d{0,20})?|\.\d{1,20})"
_UNITS_S = {
    "ms": 0.001, "s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60,
    "h": 3600, "hr": 3600, "hour": 3600,
}  # fmt: skip
_WITH_UNIT = re.compile(rf"({_NUMBER})(ms|(?:sec(?:ond)?|min(?:ute)?|hr|hour)s?|[smh])")
_WITH_COLONS = re.compile(rf"(?:\d{{1,6}}:){{0,2}}{_NUMBER}")
_ENDLESS = ("inf", "infinite", "unlimited", "-")


def is_endless(value: object) -> bool:
    """TOML reads a bare `inf` as a number."""
    return value == math.inf or (isinstance(value, str) and value.strip().lower() in _ENDLESS)


def parse_clock(text: str) -> tuple[float, float]:
    """The base and the increment, in seconds. Raises ValueError."""
    text = "".join(text.lower().split()).removeprefix("inf/")
    if text.endswith("/move"):
        raise ValueError("for a fixed time for each move, set move_limit_s, and the clock to none")
    if re.match(r"\d+/\d", text):
        raise ValueError(
            "periods, such as 40 moves in 60 s, are not supported; write BASE+INCREMENT, as 60+0.6"
        )
    base, plus, increment = text.partition("+")
    increment_s = _seconds(increment) if plus else 0
    # With no base, the first move has its increment to spend, as in fastchess.
    return _seconds(base) or increment_s, increment_s


def _seconds(text: str) -> float:
    if _WITH_COLONS.fullmatch(text):
        return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":"))))
    if not text or _WITH_UNIT.sub("", text):
        raise ValueError("write BASE+INCREMENT, such as 120+0.5, 2:00+0.5 or 2m+500ms; or none")
    terms = _WITH_UNIT.findall(text)
    return round(sum(float(count) * (_UNITS_S.get(unit) or _UNITS_S[unit[:-1]]) for count, unit in terms), 9)
