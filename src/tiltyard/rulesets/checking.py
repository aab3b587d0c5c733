"""Reads TOML that people write into pydantic models, with errors that name the key and the fix."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tiltyard.faults import InputError

Model = TypeVar("Model", bound=BaseModel)

AT_THE_TOP = "at the top of the file, above the first [table]"
# A key of the same table is preferred when it is this much alike.
_SURE = 0.75
# tomllib's time and memory grow as the square of a key's parts.
NESTING_LIMIT = 16
_CURLY_QUOTES = "“”‘’"
# No branch can fail once it has begun, so nothing is read twice.
_STRING_OR_COMMENT = re.compile(
    r"""
      "{3} (?: [^"\\] | \\. | "(?!"") )*+ "{0,5}
    | '{3} (?: [^'] | '(?!'') )*+ '{0,5}
    | " (?: [^"\\\n] | \\. )*+ (?: " | (?P<unclosed>) )
    | ' [^'\n]*+ '?
    | \# [^\n]*+
    """,
    re.VERBOSE | re.DOTALL,
)
_LONG_KEY = re.compile(rf"(?:\.[^.=,\n]*+){{{NESTING_LIMIT}}}")


def parse_toml(text: str, source: str) -> dict[str, Any]:
    """Every TOML text that people give is read here. The caller limits its size."""
    syntax = _STRING_OR_COMMENT.sub(_blank, text)
    if found := _LONG_KEY.search(syntax):
        line = syntax.count("\n", 0, found.start()) + 1
        raise InputError(
            f"{source}, line {line}: a key has more than {NESTING_LIMIT} parts. Remove some dots."
        )
    depths = accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", syntax))
    if max(depths, default=0) > NESTING_LIMIT:
        raise InputError(f"{source}: not valid TOML here, where brackets may go {NESTING_LIMIT} deep.")
    try:
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"{source}: not valid TOML: {error}.{_hint(text, syntax, str(error))}") from None


def _hint(text: str, syntax: str, error: str) -> str:
    """For what pasting from a page or a chat leaves, and for Windows' paths."""
    if set(syntax) & set(_CURLY_QUOTES):
        return ' Use straight quotes (").'
    if "```" in syntax:
        return " Remove the lines with ```."
    if odd := re.search(r"[^\S \t\r\n]|[\u200b\ufeff]", syntax):
        return f" It has an invisible character (U+{ord(odd[0]):04X}). Type the spaces there again."
    if "\\" in text and re.search("Unescaped|hex value|escape", error):
        return " Write a path with /, or between single quotes."
    return ""


def _blank(found: re.Match[str]) -> str:
    """Line breaks stay, and so does a curly quote that was meant to close a string."""
    kept = "\n" if found["unclosed"] is None else "\n”"
    return "".join(each * found[0].count(each) for each in kept)


def validate(
    model: type[Model], values: Mapping[str, Any], source: str, homes: Mapping[str, str] | None = None
) -> Model:
    """`homes` says where each key of the whole file belongs, such as "under [limits]"."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        found = error.errors()
        # A list whose items are all wrong also counts as too short.
        holders = {problem["loc"][:end] for problem in found for end in range(len(problem["loc"]))}
        real = [each for each in found if not (each["type"] == "too_short" and each["loc"] in holders)]
        problems = " ".join(_describe(model, problem, homes) for problem in real[:10])
        raise InputError(f"{source}: {problems}") from None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A question that names the nearest choice, with a space before it, or nothing."""
    nearest = _nearest(word, choices)
    return f" Did you mean {nearest!r}?" if nearest else ""


def _homes_of(model: type[BaseModel]) -> dict[str, str]:
    """For a file whose tables are the model's own fields."""
    tables = {name: sorted(_keys_at(model, (name,))) for name in model.model_fields}
    nested = {key: f"under [{name}]" for name, keys in tables.items() for key in keys}
    return nested | dict.fromkeys(model.model_fields, AT_THE_TOP)


def _describe(model: type[BaseModel], problem: ErrorDetails, homes: Mapping[str, str] | None) -> str:
    key, value = ".".join(str(part) for part in problem["loc"])[:100], problem["input"]
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key!r}.{_advice_on_key(model, problem['loc'], homes or _homes_of(model))}"
    if problem["type"] == "missing":
        return f"{key} is missing."
    if key == "format" and isinstance(value, int) and value > 1:
        return f"format {value!r:.20} is not one that this version reads. Upgrade Tiltyard."
    if key == "format":
        elsewhere = f" Any other format belongs {homes[key]}." if homes and key in homes else ""
        return f"format = {value!r:.60}: here it is the version of the file, which is 1.{elsewhere}"
    if problem["type"] == "too_short" and not value:
        return f"{key} is empty. Give at least one."
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if key and not isinstance(value, dict | list):
        return f"{key} = {value!r:.60}: {message}."
    return f"{key}: {message}." if key else f"{message}."


def _advice_on_key(model: type[BaseModel], place: tuple[int | str, ...], homes: Mapping[str, str]) -> str:
    written, own = str(place[-1]), _keys_at(model, place[:-1])
    if written in homes and written not in own:
        return f" It belongs {homes[written]}."
    nearest = _nearest(written, own, _SURE) or _nearest(written, {*own, *homes})
    if nearest is None:
        return ""
    return (
        f" Did you mean {nearest!r}?" if nearest in own else f" Did you mean {nearest!r}, {homes[nearest]}?"
    )


def _nearest(word: str, choices: Iterable[str], likeness: float = 0.5) -> str | None:
    return next(iter(difflib.get_close_matches(word[:100].lower(), sorted(choices), 1, likeness)), None)


def _keys_at(model: type[BaseModel], place: tuple[int | str, ...]) -> set[str]:
    """The keys of the table at this place. In a list of several kinds, the kind is part of the place."""
    tables = [model]
    for part in place:
        fields = [
            table.model_fields[part]
            for table in tables
            if isinstance(part, str) and part in table.model_fields
        ]
        tagged = [
            table
            for table in tables
            if "format" in table.model_fields and part in get_args(table.model_fields["format"].annotation)
        ]
        if isinstance(part, str):
            tables = tagged or [table for field in fields for table in _tables_in(field.annotation)]
    return {key for table in tables for key in table.model_fields}


def _tables_in(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [table for part in get_args(annotation) for table in _tables_in(part)]
