"""Reads a competition file: follows `extends`, resolves dates and names, and checks it whole."""

import re
import zoneinfo
from collections.abc import Callable, Collection, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

from tiltyard.competitions.model import AnyStage, EntryRules, Plan
from tiltyard.competitions.soundness import obstacles
from tiltyard.competitions.times import resolve_moment
from tiltyard.faults import InputError
from tiltyard.files import KB, format_size, read_text
from tiltyard.games import GAMES, Game, get_game, open_game
from tiltyard.games.books import read_book
from tiltyard.rulesets import RuleSet, load_rules, shipped_names
from tiltyard.rulesets.checking import AT_THE_TOP, parse_toml, suggest, validate

FILE_LIMIT = 256 * KB
_OPENING_LIMIT = 2000
_PRESETS = Path(__file__).parent / "presets"
_STAGES = {get_args(stage.model_fields["format"].annotation)[0]: stage for stage in get_args(AnyStage)}
_FORMATS = list(_STAGES)
_STAGE_KEY = re.compile(rf"(unknown key ')?stages\.(\d+)\.(?:{'|'.join(_FORMATS)})(?:\.|: )")


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def preset_text(name: str) -> str:
    names = preset_names()
    if name.strip().lower() not in names:
        raise InputError(
            f"There is no preset {name[:80]!r}.{suggest(name, names)} Shipped: {', '.join(names)}."
        )
    return read_text(_PRESETS / f"{name.strip().lower()}.toml", FILE_LIMIT)


def load_plan(preset_or_file: str, now: datetime) -> Plan:
    path = Path(preset_or_file)
    if preset_or_file.strip().lower() in preset_names() or not (path.suffix or path.is_file()):
        return parse_plan(preset_text(preset_or_file), preset_or_file, now)
    return parse_plan(read_text(path, FILE_LIMIT), preset_or_file, now, path.parent)


def parse_plan(
    text: str,
    source: str,
    default_start: datetime,
    folder: Path | None = None,
    *,
    known: Collection[str] = (),
    find_game: Callable[[str], Game] = get_game,
) -> Plan:
    """Only with a folder may the text name other files: on the site, it must not reach the server's."""
    if len(text.encode(errors="replace")) > FILE_LIMIT:
        raise InputError(f"{source}: larger than the limit of {format_size(FILE_LIMIT)}.")
    values = parse_toml(text.lstrip("\ufeff"), source)
    return build_plan(values, source, default_start, folder, known=known, find_game=find_game)


def build_plan(
    values: Mapping[str, Any],
    source: str,
    default_start: datetime,
    folder: Path | None = None,
    *,
    known: Collection[str] = (),
    find_game: Callable[[str], Game] = get_game,
) -> Plan:
    """The obstacles in `known` are let pass, so that a stored competition that has them can be amended."""
    resolver = _Resolver(folder, find_game)
    try:
        resolved = resolver.resolve(with_preset(dict(values)), default_start)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    problems = resolver.problems
    try:
        plan = validate(Plan, resolved, source, _homes()).playing(resolver.game)
    except InputError as error:
        message = str(error).removeprefix(f"{source}: ")
        problems.append(_STAGE_KEY.sub(lambda found: f"stage {int(found[2]) + 1}: {found[1] or ''}", message))
    if problems := problems or [each for each in obstacles(plan) if each not in known]:
        raise InputError(f"{source}: {' '.join(problems)}")
    return plan


def _homes() -> dict[str, str]:
    """Where each key belongs."""
    homes = dict.fromkeys(RuleSet.model_fields, "under [limits]")
    for key in {key for stage in _STAGES.values() for key in stage.model_fields}:
        formats = [f'"{name}"' for name, stage in _STAGES.items() if key in stage.model_fields]
        which = "" if len(formats) == len(_STAGES) else f" with format = {' or '.join(formats)}"
        homes[key] = f"under [[stages]]{which}"
    homes |= dict.fromkeys(EntryRules.model_fields, "under [entry]")
    return homes | {key: AT_THE_TOP for key in (*Plan.model_fields, "extends", "limits") if key != "format"}


def with_preset(values: dict[str, Any]) -> dict[str, Any]:
    """Tables merge key by key. A file's own stages replace the preset's."""
    if "extends" not in values:
        return values
    name = str(values.pop("extends"))
    merged = with_preset(parse_toml(preset_text(name), name))
    for key, value in values.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    return merged


class _Resolver:
    """Turns what people write into what Plan holds. A bad value is noted and left out."""

    def __init__(self, folder: Path | None, find_game: Callable[[str], Game]) -> None:
        self._folder, self._find_game = folder, find_game
        self.game = GAMES["chess"]
        self.problems: list[str] = []

    def resolve(self, values: dict[str, Any], default_start: datetime) -> dict[str, Any]:
        self._convert(values, "", "game", self._game_name)
        self._convert(values, "", "timezone", _zone_name)
        self._convert(values, "", "openings", self._openings)
        values["rules"] = self._rules(values.get("rules", "chessathon"), values.pop("limits", {}))
        zone = zoneinfo.ZoneInfo(values.get("timezone", "UTC"))
        self._convert(values, "", "start", lambda value: _absolute(value, default_start, zone))
        start = values.setdefault("start", default_start)

        def moment(value: Any) -> datetime:
            return resolve_moment(value, start, zone)

        if isinstance(values.get("entry"), dict):
            entry = values["entry"] = _without_none(values["entry"])
            for key in ("opens", "closes", "uploads_close", "lock"):
                self._convert(entry, "entry.", key, moment)
        stages = values.get("stages")
        if not (isinstance(stages, list) and stages and all(isinstance(each, dict) for each in stages)):
            raise InputError(
                'stages: add at least one table headed [[stages]], with format = "swiss" or another.'
            )
        values["stages"] = [_without_none(stage) for stage in stages]
        for number, stage in enumerate(values["stages"], 1):
            stage["format"] = _format_name(stage.get("format"), number)
            for key in ("start", "end"):
                self._convert(stage, f"stage {number}: ", key, moment)
        return values

    def _convert(self, table: dict[str, Any], prefix: str, key: str, convert: Callable[[Any], Any]) -> None:
        if key not in table:
            return
        try:
            table[key] = convert(table[key])
        except (ValueError, InputError) as error:
            self.problems.append(f"{prefix}{key} = {table.pop(key)!s:.60}: {str(error).rstrip('.')}.")

    def _rules(self, name: Any, limits: Any) -> RuleSet:
        rules = name if isinstance(name, RuleSet) else load_rules("chessathon")
        try:
            if not isinstance(name, RuleSet):
                rules = load_rules(self._rules_source(str(name)))
            if not isinstance(limits, dict):
                raise InputError('limits: write a table headed [limits], with keys such as clock = "60+1".')
            return validate(RuleSet, rules.model_dump() | limits, "limits", _homes())
        except InputError as error:
            self.problems.append(str(error))
            return rules

    def _rules_source(self, name: str) -> str | Path:
        names = shipped_names()
        if name.strip().lower() in names:
            return name
        if self._folder is not None and name.endswith(".toml"):
            return self._folder / name
        raise InputError(
            f"rules = {name[:60]!r}: no such rule set.{suggest(name, names)} "
            f"Choose from {', '.join(names)}, and change its values under [limits]."
        )

    def _game_name(self, written: Any) -> str:
        name, folder = str(written), self._folder
        self.game = self._find_game(name) if folder is None else open_game(name, folder)
        return self.game.name

    def _openings(self, value: Any) -> str | list[str]:
        game = self.game
        if value in ("balanced", "none"):
            return str(value)
        if game.is_plugin:
            raise ValueError(f'{game.title} has no FENs. Write "balanced" for its own openings, or "none"')
        if isinstance(value, list) and 0 < len(value) <= _OPENING_LIMIT:
            return [game.start(str(fen)).fen() for fen in value]
        if isinstance(value, str) and self._folder is not None:
            return read_book(self._folder / value, game, at_most=_OPENING_LIMIT, seed=0)
        raise ValueError(f'write "balanced", "none", or a list of up to {_OPENING_LIMIT} FENs')


def _without_none(table: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null, so "none" takes back a value that a preset gave."""
    return {key: value for key, value in table.items() if value != "none"}


def _absolute(value: Any, now: datetime, zone: zoneinfo.ZoneInfo) -> datetime:
    if isinstance(value, str) and value.strip()[:1] in ("+", "-"):
        raise ValueError("offsets count from this, so write a time such as 2026-09-11T12:00:00")
    return resolve_moment(value, now, zone)


def _zone_name(name: Any) -> str:
    if name == "UTC":
        return "UTC"
    known = {each.lower(): each for each in zoneinfo.available_timezones()}
    if (wanted := str(name).strip().lower()) not in known:
        raise ValueError(f'write a time zone such as "Europe/London".{suggest(wanted, known)}')
    return known[wanted]


def _format_name(written: Any, number: int) -> str:
    name = re.sub(r"[ _]", "-", str(written or "").strip().lower())
    if name not in _FORMATS:
        problem = (
            f"there is no format {name[:40]!r}.{suggest(name, _FORMATS)}" if name else "format is missing."
        )
        raise InputError(f"stage {number}: {problem} Choose from {', '.join(_FORMATS)}.")
    return name
