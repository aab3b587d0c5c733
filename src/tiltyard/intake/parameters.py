"""An agent with some of its settings changed, as in `bot,DEPTH=3`. Its files stay as they are."""

import ast
import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tiltyard.faults import InputError
from tiltyard.files import format_size
from tiltyard.intake.agent import Agent
from tiltyard.intake.constants import constants_in, with_constants
from tiltyard.intake.source import FILE_SCAN_BYTES, TOTAL_SCAN_BYTES
from tiltyard.intake.store import files_in
from tiltyard.rulesets.checking import suggest

MOST_PARAMETERS = 200
_LONGEST = 1000
# A comma inside a value, as in a tuple, is not followed by a name and "=".
_BEFORE_NAME = re.compile(r",(?=\s*[^\W\d][\w. ]*=)")
_NOT_A_LITERAL = object()


def split_reference(reference: str) -> tuple[str, dict[str, str]]:
    """The longest part that is a real path is the agent, so a comma in a folder's name is safe."""
    if reference.strip().lower().startswith("uci:") or os.path.exists(reference):  # noqa: PTH110 (never raises)
        return reference, {}
    commas = [found.start() for found in re.finditer(",", reference)][:MOST_PARAMETERS]
    paths = [at for at in commas if os.path.exists(reference[:at])]  # noqa: PTH110
    named = _BEFORE_NAME.search(reference)
    if not (paths or named):
        return reference, {}
    at = paths[-1] if paths or not named else named.start()
    values: dict[str, str] = {}
    for part in _BEFORE_NAME.split(reference[at + 1 :].rstrip(", ")):
        name, equals, value = (each.strip() for each in part.partition("="))
        if not (name and equals and value):
            raise InputError(
                f"{reference[:200]}: there is no such folder or zip, and {part[:80]!r} is not NAME=VALUE. "
                "Write, for example, bot,DEPTH=3."
            )
        if name in values:
            raise InputError(f"{reference[:200]}: {name} is given twice. Keep one.")
        values[name] = value
    return reference[:at], values


def with_parameters(agent: Agent, values: Mapping[str, str]) -> Agent:
    """Adds to those that it has. Raises InputError for a name that it lacks, or a value that cannot be."""
    if not values:
        return agent
    if len(agent.parameters.keys() | values.keys()) > MOST_PARAMETERS:
        raise InputError(f"{agent.name}: at most {MOST_PARAMETERS} parameters can be set.")
    for name, value in values.items():
        if not (name + value).isprintable() or len(name + value) > _LONGEST:
            raise InputError(f"{name[:80]!r}: a parameter is one line of at most {_LONGEST:,} characters.")
    if agent.contract == "uci":
        from tiltyard.intake.uci import with_settings

        return with_settings(agent, values)
    if agent.code is None:
        raise InputError(f"{agent.name} has no parameters. Only folders, zips and engines do.")
    changed: dict[str, object] = {"parameters": {**agent.parameters, **values}}
    if agent.terms.python:
        changed["rewritten"] = agent.rewritten | _rewrite(agent, values)
    elif agent.options["protocol"] == "uci":
        _require_in_source(agent, values, r"option name (\w[\w ]*?) type")
        options = agent.options["uci_options"]
        assert isinstance(options, dict)
        changed["options"] = agent.options | {"uci_options": {**options, **values}}
    else:
        _require_in_source(agent, values, r"\b[A-Z][A-Z0-9_]+\b")
    return agent.model_copy(update=changed)


def named_with(agent: Agent, values: Mapping[str, str]) -> Agent:
    name = ",".join([agent.name, *(f"{key}={value}" for key, value in values.items())])
    return with_parameters(agent, values).model_copy(update={"name": name[:200]}) if values else agent


def present_value(agent: Agent, name: str) -> object:
    """What it plays with now. None if that cannot be read, as when it is computed."""
    if agent.contract == "uci":
        from tiltyard.intake.uci import setting_of

        value = _literal(setting_of(agent, name))
    elif agent.code and agent.terms.python:
        constant = find_constant(agent, name)
        value = _literal(constants_in(constant.text)[constant.name])
    else:
        options = agent.options.get("uci_options")
        value = _literal(
            str(agent.parameters.get(name) or (isinstance(options, dict) and options.get(name)) or "")
        )
    return None if value is _NOT_A_LITERAL else value


class Constant(NamedTuple):
    file: str
    name: str
    # Of the whole file.
    text: str


def find_constant(agent: Agent, written: str) -> Constant:
    """`NAME` is in the entry file, and `search.NAME` in search.py."""
    assert agent.code is not None
    module, _, name = written.rpartition(".")
    module = module.removesuffix(".py").replace("/", ".")
    paths = {file: path for file, path in files_in(agent.code.path).items() if file.endswith(".py")}
    holders = [file for file in paths if f".{_module_of(file)}".endswith(f".{module}")]
    for file in sorted(holders, key=len)[:1] if module else agent.modules[-1:]:
        text = agent.rewritten.get(file) or _read(paths[file])
        if name in constants_in(text):
            return Constant(file, name, text)
    known = [
        each if file == agent.modules[-1] else f"{_module_of(file)}.{each}"
        for file, text in _texts(paths).items()
        for each in constants_in(text)
    ]
    hint = _nearest(name, known) or " A constant is written `NAME = 3`, at the start of a line."
    raise InputError(f"{agent.name} has no top-level constant {written[:80]!r}.{hint}")


def _rewrite(agent: Agent, values: Mapping[str, str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for written, value in values.items():
        found = find_constant(agent, written)
        literal = _as_python(written, value, constants_in(found.text)[found.name])
        texts[found.file] = with_constants(texts.get(found.file, found.text), {found.name: literal})
    return texts


def _as_python(name: str, value: str, old_text: str) -> str:
    """A shell takes quotes away, so the value that it replaces says what kind it is."""
    old, new = _literal(old_text), _literal(value)
    if isinstance(old, str) and not isinstance(new, str):
        return repr(value)
    if new is _NOT_A_LITERAL and isinstance(other := _literal(value.capitalize()), bool | None):
        new = other
    is_number = isinstance(new, int | None) or (isinstance(new, float) and math.isfinite(new))
    if isinstance(old, int | float) and not is_number:
        raise InputError(f"{name}={value[:80]}: it is {old_text[:80]} now. Give a value of that kind.")
    return repr(value if new is _NOT_A_LITERAL else new)


def _literal(text: str) -> object:
    try:
        return ast.literal_eval(text.strip()) if len(text) <= _LONGEST else _NOT_A_LITERAL
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return _NOT_A_LITERAL


def _require_in_source(agent: Agent, values: Mapping[str, str], likely_names: str) -> None:
    """A program cannot say which variables it reads, but it must spell them out somewhere."""
    assert agent.code is not None
    text = "\n".join(_texts(files_in(agent.code.path)).values())
    flags = re.IGNORECASE if agent.options["protocol"] == "uci" else re.NOFLAG
    for name in values:
        if not (flags or re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII)):
            raise InputError(f"{name[:80]!r} cannot be an environment variable. Use letters, digits and _.")
        if not re.search(rf"\b{re.escape(name)}\b", text, flags):
            hint = _nearest(name, re.findall(likely_names, text))
            raise InputError(f"The source of {agent.name} never names {name[:80]!r}.{hint}")


def _nearest(name: str, known: list[str]) -> str:
    """By the last part of each, whatever the letter case."""
    by_name = {each.rpartition(".")[2].lower(): each for each in reversed(known)}
    hint = suggest(name, by_name)
    return next((f" Did you mean {each}?" for key, each in by_name.items() if repr(key) in hint), "")


def _module_of(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _texts(paths: Mapping[str, Path]) -> dict[str, str]:
    """The files nearest the top, as far as the limits on reading source allow."""
    texts, budget = {}, TOTAL_SCAN_BYTES
    for file in sorted(paths, key=lambda file: file.count("/")):
        if (size := paths[file].stat().st_size) <= min(budget, FILE_SCAN_BYTES):
            texts[file], budget = paths[file].read_bytes().decode(errors="replace"), budget - size
    return texts


def _read(path: Path) -> str:
    from importlib.util import decode_source

    if path.stat().st_size > FILE_SCAN_BYTES:
        raise InputError(
            f"{path.name} is over {format_size(FILE_SCAN_BYTES)}. Move the constant to another file."
        )
    try:
        return decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError, LookupError):
        raise InputError(f"{path.name} is not in the encoding that it declares. Save it as UTF-8.") from None
