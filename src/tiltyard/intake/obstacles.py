"""All that would have an agent refused, found at once. What git ignores is left out instead."""

import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable

from tiltyard.faults import RefusedError
from tiltyard.files import KB, MB, format_size, printable
from tiltyard.intake.agent import Problem
from tiltyard.intake.agent_file import FILE_NAME
from tiltyard.intake.binaries import why_not_source
from tiltyard.intake.contracts import contract_named
from tiltyard.intake.layout import Layout
from tiltyard.intake.listing import Listing
from tiltyard.intake.usage import Usage
from tiltyard.rulesets import RuleSet

_SHOWN = 20
# More obstacles than this in one folder are cleared by excluding the folder.
_NAMED_IN_A_FOLDER = 5


def clear_obstacles(listing: Listing, layout: Layout, rules: RuleSet, has_data: bool) -> list[Problem]:
    """Gives a warning that names what was left out, if anything was. Raises RefusedError for the rest."""
    _find_binaries(listing)
    left_out = {name: cause for name, cause in listing.obstacles.items() if listing.may_go(name)}
    listing.remove(left_out)
    blocking = dict(listing.obstacles)
    listing.remove(blocking)
    causes = list(blocking.values())
    for limit in (_Limit(listing, rules.bundle_mb * MB), _Limit(listing, rules.bundle_files, by_count=True)):
        if limit.is_passed:
            usage = Usage.of(listing, layout)
            left_out |= limit.shed_ignored(usage)
            if limit.is_passed:
                causes.append(limit.cause())
                blocking |= limit.shed_others(usage)
    unused = Usage.of(listing, layout).unused if blocking else []
    try:
        contract_named(layout.contract).part("layout").read(listing, layout, rules, has_data)
    except RefusedError as refusal:
        # A file that it lists may be missing only because it is an obstacle.
        if not any(name in str(refusal) for name in blocking):
            causes.append(listing.cause_of(refusal))
    if causes:
        raise _refusal(listing, causes, _patterns(blocking, listing.files.keys() - unused))
    if not left_out:
        return []
    listed = "".join(f"\n  {line}" for line in _some([_without_fix(cause) for cause in left_out.values()]))
    fix = f"If the agent needs any of it, say what to ship with `include` in {FILE_NAME}."
    return [Problem(text=f"Left out, since git ignores it and it would be refused:{listed}", fix=fix)]


def _find_binaries(listing: Listing) -> None:
    for name, member in listing.files.items():
        if name.endswith(".pyc") and name.removesuffix("c") in listing.files:
            continue
        try:
            start = member.head(4 * KB)
            cause = why_not_source(name, start, io.BytesIO(start))
        except RefusedError as refusal:
            cause = listing.cause_of(refusal)
        if cause:
            listing.obstacles[name] = cause


class _Limit:
    """On the files' size, or on their number."""

    def __init__(self, listing: Listing, most: int, by_count: bool = False) -> None:
        self._listing, self._most, self._by_count = listing, most, by_count

    @property
    def is_passed(self) -> bool:
        return self._weight(self._listing.files) > self._most

    def cause(self) -> str:
        listing = self._listing
        largest = ", ".join(
            f"{part} ({self._shown(weight)})" for part, weight in self._parts(listing.files).most_common(3)
        )
        if self._by_count:
            return f"it has more than {self._most:,} files. Most are in {largest}."
        return f"{listing.cause_of(listing.too_large(self._most // MB))} The most is taken by {largest}."

    def shed_ignored(self, usage: Usage) -> dict[str, str]:
        """Largest first. What the source names by its whole path is then taken back, if it fits."""
        listing, before = self._listing, dict(self._listing.files)
        shed = self._shed([name for name in before if listing.may_go(name)])
        room = self._most - self._weight(listing.files)
        for name in sorted(before.keys() - listing.files.keys(), key=lambda name: (before[name].size, name)):
            weight = 1 if self._by_count else before[name].size
            if weight <= room and usage.spells_out(name):
                listing.files[name], room = before[name], room - weight
                part = listing.part_of(name)
                shed[part] = shed[part].replace(" is over", ", but for what the source names, is over", 1)
        return {part: cause for part, cause in shed.items() if part not in listing.files}

    def shed_others(self, usage: Usage) -> dict[str, str]:
        """What would have to go for the rest to fit, if the agent does not seem to use it."""
        return self._shed([name for name in usage.unused if name in self._listing.files])

    def _shed(self, names: Collection[str]) -> dict[str, str]:
        listing, shed = self._listing, {}
        excess = self._weight(listing.files) - self._most
        for part, weight in self._parts(names).most_common():
            if excess > 0:
                shed[part], excess = f"{part} ({self._shown(weight)}) is over the limit.", excess - weight
        listing.remove([name for name in names if listing.part_of(name) in shed])
        return shed

    def _parts(self, names: Iterable[str]) -> Counter[str]:
        parts: Counter[str] = Counter()
        for name in sorted(names):
            parts[self._listing.part_of(name)] += self._weight([name])
        return parts

    def _weight(self, names: Iterable[str]) -> int:
        return sum(1 if self._by_count else self._listing.files[name].size for name in names)

    def _shown(self, weight: int) -> str:
        return f"{weight:,} files" if self._by_count else format_size(weight)


def _patterns(blocking: Collection[str], needed: Collection[str]) -> list[str]:
    """Each is anchored, so that it matches nothing else."""
    tops = Counter(name.partition("/")[0] for name in blocking)
    in_use = {name.partition("/")[0] for name in needed}
    whole = {top for top, count in tops.items() if count > _NAMED_IN_A_FOLDER and top not in in_use}
    names = {f"{top}/" if (top := name.partition("/")[0]) in whole else name for name in blocking}
    # agent.toml reads a backslash as a separator, so a wildcard in a name cannot be escaped.
    return ["/" + re.sub(r"[*?[]", "?", name) for name in sorted(names)]


def _refusal(listing: Listing, causes: list[str], patterns: list[str]) -> RefusedError:
    lines = [causes[0]] if len(causes) == 1 else [f"{len(causes):,} things are in the way."]
    lines += [f"  {cause}" for cause in _some(causes)] if len(causes) > 1 else []
    if listing.agent_file_problem and listing.agent_file_problem not in causes:
        lines.append(f"{listing.agent_file_problem} The file is therefore ignored.")
    if patterns:
        kept = listing.agent_file.exclude if listing.agent_file else []
        exclude = json.dumps([*kept, *patterns], ensure_ascii=False)
        lines += [f"To leave that out, put this at the top of {FILE_NAME}:", f"  exclude = {exclude}"]
    return RefusedError(printable(f"{listing.label}: " + "\n".join(lines)))


def _without_fix(cause: str) -> str:
    return re.sub(r"\. (?:Ship|Put|Remove|Move|Rename|Shorten) .*", ".", cause)


def _some(lines: list[str]) -> list[str]:
    return lines[:_SHOWN] + [f"And {len(lines) - _SHOWN:,} more."] * (len(lines) > _SHOWN)
