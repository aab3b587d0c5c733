"""Finds a rule set by name or path, follows `extends`, and applies overrides."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tiltyard.faults import InputError
from tiltyard.files import KB, read_text
from tiltyard.rulesets.checking import parse_toml, suggest, validate
from tiltyard.rulesets.clock_text import is_endless
from tiltyard.rulesets.model import DAY_S, RuleSet

_SHIPPED = Path(__file__).parent / "shipped"
_FILE_LIMIT = 64 * KB
_DEPTH_LIMIT = 16
_BASE = "chessathon"


def shipped_names() -> list[str]:
    return sorted(path.stem for path in _SHIPPED.glob("*.toml"))


def load_rules(name_or_file: str | Path, overrides: Iterable[str] = ()) -> RuleSet:
    """Overrides are written KEY=VALUE. Keys that a file leaves out are those of `chessathon`."""
    if str(name_or_file).strip().lower().startswith(("http://", "https://")):
        from tiltyard.rulesets.remote import fetch_rules

        return override(fetch_rules(str(name_or_file)), overrides)
    values = _read(_BASE, Path(), 0) | _read(str(name_or_file), Path(), 0)
    return override(validate(RuleSet, values, str(name_or_file)), overrides)


def override(rules: RuleSet, overrides: Iterable[str]) -> RuleSet:
    changes = dict(parse_override(text) for text in overrides)
    if is_endless(changes.get("clock")):
        changes.setdefault("move_limit_s", rules.move_limit_s or DAY_S)
    return validate(RuleSet, rules.model_dump() | changes, "Rule override")


def parse_override(text: str) -> tuple[str, Any]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(f"--set {text!r:.80}: write KEY=VALUE, such as ply_cap=200.")
    try:
        return key, parse_toml(f"value = {value}", "--set")["value"]
    except InputError:
        return key, value


def _read(name: str, folder: Path, depth: int) -> dict[str, Any]:
    path = _locate(name, folder)
    if depth > _DEPTH_LIMIT:
        raise InputError(f"{path}: `extends` goes round in a circle, or more than {_DEPTH_LIMIT} deep.")
    values = parse_toml(read_text(path, _FILE_LIMIT), str(path))
    parent = values.pop("extends", None)
    inherited = {} if parent is None else _read(str(parent), path.parent, depth + 1)
    return inherited | {"name": path.stem} | values


def _locate(name: str, folder: Path) -> Path:
    names = shipped_names()
    if (shipped := name.strip().lower()) in names:
        return _SHIPPED / f"{shipped}.toml"
    try:
        if (folder / name).is_file():
            return folder / name
    except OSError:
        pass
    raise InputError(
        f"There is no rule set or file {name[:200]!r}.{suggest(name, names)} Shipped: {', '.join(names)}."
    )
