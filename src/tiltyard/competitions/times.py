"""Dates and durations as organisers write them."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, BeforeValidator, PlainSerializer

_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_TERM = re.compile(r"(\d{1,7}(?:\.\d{1,6})?)([dhms])")
_LONGEST = timedelta(days=3660)
_YEARS = range(2000, 2200)


def parse_duration(value: Any) -> timedelta:
    if isinstance(value, timedelta):
        return value
    text = "".join(str(value).lower().split())
    if not text or _TERM.sub("", text):
        raise ValueError('write a duration such as "90s", "30m", "1h" or "2d 12h"')
    seconds = sum(float(number) * _UNITS[unit] for number, unit in _TERM.findall(text))
    if seconds > _LONGEST.total_seconds():
        raise ValueError("it should be at most ten years")
    return timedelta(seconds=seconds)


def format_duration(duration: timedelta) -> str:
    """Exact, so that it reads back as the same duration."""
    terms, left = [], duration.total_seconds()
    for unit in "dhm":
        count, left = divmod(left, _UNITS[unit])
        terms += [f"{int(count)}{unit}"] if count else []
    seconds = f"{left:.6f}".rstrip("0").rstrip(".")
    return " ".join([*terms, f"{seconds}s"] if left or not terms else terms)


def resolve_moment(value: Any, origin: datetime, zone: ZoneInfo) -> datetime:
    """A date and time, a date (its midnight), or an offset from `origin` such as "+7d"."""
    if isinstance(value, str):
        text = value.strip()
        if text[:1] in ("+", "-"):
            return origin.astimezone(UTC) + parse_duration(text[1:]) * (-1 if text[0] == "-" else 1)
        try:
            value = datetime.fromisoformat(text)
        except ValueError:
            value = None
    if isinstance(value, date) and not isinstance(value, datetime):
        value = datetime.combine(value, time())
    if not isinstance(value, datetime) or value.year not in _YEARS:
        raise ValueError(
            'write a time such as 2026-09-11T12:00:00, or an offset from the start such as "+7d"'
        )
    return (value if value.tzinfo else value.replace(tzinfo=zone)).astimezone(UTC)


def format_moment(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    return f"{local.day} {local:%b %Y, %H:%M} {local.tzname()}"


def day_around(moment: datetime, zone: ZoneInfo) -> tuple[datetime, datetime]:
    """The midnights before and after, which are not 24 hours apart when the clocks change."""
    today = moment.astimezone(zone).date()
    first, second = (datetime.combine(day, time(), zone) for day in (today, today + timedelta(days=1)))
    return first.astimezone(UTC), second.astimezone(UTC)


Duration = Annotated[timedelta, BeforeValidator(parse_duration), PlainSerializer(format_duration)]
Moment = AwareDatetime
