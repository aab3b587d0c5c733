"""Reads references such as `uci:stockfish,depth=5,Skill Level=0`."""

import shlex
import shutil
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import chess.engine
from pydantic import BaseModel, ConfigDict, Field

from tiltyard.faults import InputError, RefusedError
from tiltyard.intake.agent import Agent
from tiltyard.intake.uci_engine import ENGINE_ERRORS, Witness, find_engine, find_stockfish, start_engine
from tiltyard.rulesets.checking import suggest, validate

__all__ = [
    "EngineSettings",
    "engine_agent",
    "find_stockfish",
    "introduce",
    "setting_of",
    "uci_agent",
    "with_settings",
]

_LIMITS = ("depth", "nodes", "movetime")
_SHORT_NAMES = {"skill": "skill level"}


class EngineSettings(BaseModel):
    """The `options` of an agent whose contract is "uci"."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    command: list[str]
    depth: int | None = Field(default=None, ge=1, le=245)
    nodes: int | None = Field(default=None, ge=1, le=10**15)
    # In milliseconds, as UCI has it.
    movetime: int | None = Field(default=None, ge=1, le=86_400_000)
    options: dict[str, str] = {}
    # We chose it as an opponent, so its failure is a platform fault and wins nobody a game.
    is_ours: bool = False


def engine_agent(name: str, settings: EngineSettings) -> Agent:
    return Agent(name=name, contract="uci", options=settings.model_dump())


def uci_agent(reference: str) -> Agent:
    """Starts the engine once, so that a wrong program or option is known before any game."""
    program, *parts = (part.strip() for part in reference.removeprefix("uci:").split(","))
    values = dict(_parse_setting(part) for part in parts if part)
    name = values.pop("name", "")
    limits = {key: values.pop(key) for key in _LIMITS if key in values}
    command = _parse_command(program)
    settings = validate(EngineSettings, {"command": command, **limits}, reference[:200])
    title, declared = introduce(tuple(command))
    options = dict(_check_option(key, value, declared) for key, value in values.items())
    details = ", ".join(f"{key} {value}" for key, value in (options | limits).items())
    name = name or (f"{title} ({details})" if details else title)
    return engine_agent(name[:100], settings.model_copy(update={"options": options}))


@cache
def introduce(command: tuple[str, ...]) -> tuple[str, Mapping[str, chess.engine.Option]]:
    """The engine's name, and the options that it declares."""
    witness = Witness()
    try:
        with start_engine(command, witness) as engine:
            return engine.id.get("name") or Path(command[0]).stem, engine.options
    except ENGINE_ERRORS as error:
        cause = str(error) or "no answer to `uci`"
        if isinstance(error, chess.engine.EngineTerminatedError):
            cause = f"it {witness.describe_death()}"
        program = " ".join([Path(command[0]).name, *command[1:]])
        raise RefusedError(f"{program[:200]} did not start as a UCI engine: {cause}.\n{witness}") from None


def with_settings(agent: Agent, values: Mapping[str, str]) -> Agent:
    settings = EngineSettings.model_validate(agent.options)
    declared = introduce(tuple(settings.command))[1]
    limits = {key.lower(): value for key, value in values.items() if key.lower() in _LIMITS}
    options = (
        _check_option(key.lower(), value, declared)
        for key, value in values.items()
        if key.lower() not in _LIMITS
    )
    changed = settings.model_dump() | limits | {"options": settings.options | dict(options)}
    return engine_agent(agent.name, validate(EngineSettings, changed, agent.name))


def setting_of(agent: Agent, name: str) -> str:
    """As it was set, or else the engine's default."""
    settings, key = EngineSettings.model_validate(agent.options), name.lower()
    if key in _LIMITS:
        return str(getattr(settings, key))
    option = _find_option(key, introduce(tuple(settings.command))[1])
    return settings.options.get(option.name, str(option.default))


def _parse_setting(text: str) -> tuple[str, str]:
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals and value):
        raise InputError(f"{text[:80]!r} is not KEY=VALUE. Write, for example, uci:stockfish,depth=5.")
    return key.lower(), value


def _parse_command(text: str) -> list[str]:
    try:
        # A path with spaces needs no quotes when it has no arguments.
        words = [text] if shutil.which(text) else shlex.split(text, posix=sys.platform != "win32")
    except ValueError as error:
        raise InputError(f"uci:{text[:200]}: {str(error).lower()}.") from None
    if not words:
        raise InputError("Name the engine after uci:, such as uci:stockfish.")
    program, *arguments = (word.strip('"') for word in words)
    return [str(find_engine(program)), *arguments]


def _find_option(key: str, declared: Mapping[str, chess.engine.Option]) -> chess.engine.Option:
    option = declared.get(key) or declared.get(_SHORT_NAMES.get(key, key))
    if option is None:
        choices = [name.lower() for name in (*declared, *_LIMITS, "name")]
        raise InputError(f"The engine has no option {key[:80]!r}.{suggest(key, choices)}")
    return option


def _check_option(key: str, value: str, declared: Mapping[str, chess.engine.Option]) -> tuple[str, str]:
    option = _find_option(key, declared)
    if option.is_managed():
        raise InputError(f"The referee sets {option.name}. Leave it out.")
    if option.type == "check":
        value = value.lower()
        if value not in ("true", "false"):
            raise InputError(f"{option.name} is true or false, not {value[:80]!r}.")
    try:
        option.parse(value)
    except chess.engine.EngineError as error:
        raise InputError(f"The engine {error}.") from None
    return option.name, value
