"""Reads TOML that people write into pydantic models, with errors that name the key and the fix."""

import difflib
import re
import tomllib
from collections.abc import Iterable, Mapping
from itertools import accumulate
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tiltyard.faults import InputError

Model = TypeVar("Model", bound=BaseModel)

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
        hint = ' Use straight quotes (").' if set(syntax) & set(_CURLY_QUOTES) else ""
        raise InputError(f"{source}: not valid TOML: {error}.{hint}") from None


def _blank(found: re.Match[str]) -> str:
    """Line breaks stay, and so does a curly quote that was meant to close a string."""
    kept = "\n" if found["unclosed"] is None else "\n”"
    return "".join(each * found[0].count(each) for each in kept)


def validate(model: type[Model], values: Mapping[str, Any], source: str) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = " ".join(_describe(model, problem) for problem in error.errors()[:10])
        raise InputError(f"{source}: {problems}") from None


def suggest(word: str, choices: Iterable[str]) -> str:
    """A question that names the nearest choice, with a space before it, or nothing."""
    nearest = difflib.get_close_matches(word[:100].lower(), list(choices), n=1, cutoff=0.5)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def _describe(model: type[BaseModel], problem: ErrorDetails) -> str:
    key = ".".join(str(part) for part in problem["loc"])[:100]
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key!r}.{suggest(str(problem['loc'][-1]), _all_keys(model))}"
    if problem["type"] == "missing":
        return f"{key} is missing."
    if key == "format":
        return f"format {problem['input']!r:.20} is not one that this version reads. Upgrade Tiltyard."
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if key and not isinstance(problem["input"], dict | list):
        return f"{key} = {problem['input']!r:.60}: {message}."
    return f"{key}: {message}." if key else f"{message}."


def _all_keys(model: type[BaseModel]) -> set[str]:
    nested = model.model_json_schema().get("$defs", {}).values()
    return set(model.model_fields).union(*(part.get("properties", ()) for part in nested))
