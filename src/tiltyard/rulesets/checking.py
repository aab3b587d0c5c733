"""Reads TOML that people write into pydantic models, with errors that name the key and the fix."""

import difflib
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from tiltyard.faults import InputError

Model = TypeVar("Model", bound=BaseModel)


def parse_toml(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except ValueError as error:
        hint = ' Use straight quotes (").' if set(text) & set("“”‘’") else ""
        raise InputError(f"{source}: not valid TOML: {error}.{hint}") from None
    except RecursionError:
        raise InputError(f"{source}: not valid TOML: it is nested too deeply.") from None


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
