"""What may change in a competition file once people have joined, and once play has begun."""

from collections.abc import Collection, Iterator
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel

from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Gauntlet, Knockout, PointsStage, Stage
from tiltyard.competitions.times import format_duration, format_moment
from tiltyard.faults import InputError

_FROZEN_BY_ENTRANTS = ("game", "entry.mode")
_FROZEN_BY_PLAY = (
    *_FROZEN_BY_ENTRANTS,
    "start",
    "openings",
    "seed",
    "entry.contracts",
    "entry.languages",
    "limits.",
)
_LONG_TEXT = ("overview", "rules_text", "openings")
# A change to these alone asks nobody to accept the rules again.
_NOT_RULES = ("name", "overview", "visibility")
_SPENT = ("advance", "qualify", "rounds", "end")
_ALL_ALIKE = "it has submissions, whose scores compare only if all are made alike"

Change = tuple[str, Any, Any]


def check_amendment(
    old: Plan, new: Plan, *, stages_begun: int, has_entrants: bool, submitted_to: Collection[int] = ()
) -> None:
    """An evaluation opens by the calendar, so a stage in `submitted_to` may be in play before it begins."""
    in_play = bool(stages_begun or submitted_to)
    frozen = _FROZEN_BY_PLAY if in_play else _FROZEN_BY_ENTRANTS if has_entrants else ()
    since = "the first stage has begun" if in_play else "entrants have joined"
    problems = [
        f"{key} cannot change now that {since}. Put it back to {_show(before, old)}."
        for key, before, _ in _changes(old, new)
        if key.startswith(frozen)
    ]
    if in_play and [each.format for each in old.stages] != [each.format for each in new.stages]:
        problems.append("Stages cannot be added, removed or given another format now that play has begun.")
    elif in_play:
        for index, (before, after) in enumerate(zip(old.stages, new.stages, strict=True)):
            is_fixed = index < stages_begun or index in submitted_to
            since = _ALL_ALIKE if index in submitted_to else "play has begun"
            problems += _stage_problems(index + 1, before, after, is_fixed, since)
            problems += _too_late(index + 1, before, after) if index + 1 < stages_begun else ()
    is_final_under_way = any(
        isinstance(each, PointsStage | Knockout | Gauntlet) for each in old.stages[:stages_begun]
    )
    if is_final_under_way and old.entry.lock != new.entry.lock:
        problems.append("entry.lock cannot change now that the locked versions are playing. Put it back.")
    if problems:
        raise InputError(" ".join(problems))


def describe_changes(old: Plan, new: Plan) -> list[str]:
    return [
        f"{key} changed" if key in _LONG_TEXT else f"{key}: {_show(before, old)} → {_show(after, new)}"
        for key, before, after in _changes(old, new)
    ]


def changes_rules(old: Plan, new: Plan) -> bool:
    return any(key not in _NOT_RULES for key, _, _ in _changes(old, new))


def _stage_problems(number: int, old: Stage, new: Stage, is_fixed: bool, since: str) -> Iterator[str]:
    for key, before, after in _differences("", old, new):
        if key == "tiebreaks":
            if after[: len(before)] != before:
                yield f"stage {number}: tiebreaks can only be added, after {', '.join(before)}."
        elif key.startswith("armageddon") or (is_fixed and key not in old.amendable):
            yield f"stage {number}: {key} cannot change now that {since}. Put it back."


def _too_late(number: int, old: Stage, new: Stage) -> Iterator[str]:
    """For a stage that has seeded the next."""
    for key, _, _ in _differences("", old, new):
        if key in _SPENT and key in old.amendable:
            yield f"stage {number}: {key} cannot change now that the next stage has begun. Put it back."


def _changes(old: Plan, new: Plan) -> Iterator[Change]:
    yield from (each for each in _differences("", old, new) if each[0] not in ("rules", "entry", "stages"))
    yield from _differences("limits.", old.rules, new.rules)
    yield from _differences("entry.", old.entry, new.entry)
    formats = [[stage.format for stage in plan.stages] for plan in (old, new)]
    if formats[0] != formats[1]:
        yield "stages", formats[0], formats[1]
        return
    for number, (before, after) in enumerate(zip(old.stages, new.stages, strict=True), 1):
        yield from _differences(f"stage {number} ", before, after)


def _differences(prefix: str, old: BaseModel, new: BaseModel) -> Iterator[Change]:
    for key, before in old:
        if before != getattr(new, key):
            yield prefix + key, before, getattr(new, key)


def _show(value: Any, plan: Plan) -> str:
    if isinstance(value, datetime):
        return format_moment(value, plan.zone)
    if isinstance(value, timedelta):
        return format_duration(value)
    if isinstance(value, list | tuple):
        return ", ".join(map(str, value))[:200]
    return "none" if value is None else str(value)[:200]
