"""agent.toml. Every command and the site read it here."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from tiltyard.files import KB, decode_text
from tiltyard.rulesets.checking import parse_toml, suggest, validate
from tiltyard.sandbox.toolchains.described import PYTHON, toolchains

FILE_NAME = "agent.toml"
SIZE_LIMIT = 64 * KB
# Matching takes time that grows as a power of a pattern's wildcards.
_MOST_WILDCARDS = 4
_NICKNAMES = {"c++": "cpp", "js": "javascript", "node": "javascript", "golang": "go", "py": "python"}
Patterns = Annotated[list[Annotated[str, StringConstraints(max_length=300)]], Field(max_length=200)]
Command = Annotated[str, StringConstraints(max_length=4000, pattern=r"^[^\x00]*$")]
Word = Annotated[str, StringConstraints(max_length=300, pattern=r"^[^\x00-\x1f]*$")]


class AgentFile(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True, extra="forbid")

    include: Patterns | None = None
    exclude: Patterns = []
    language: str | None = None
    protocol: Literal["lines", "uci"] = "lines"
    build: Command | None = None
    run: Command | None = None
    # A UCI engine's.
    options: dict[Word, bool | int | float | Word] = Field(default={}, max_length=200)

    @field_validator("include", "exclude", mode="before")
    @classmethod
    def _read_patterns(cls, value: Any) -> Any:
        patterns = [value] if isinstance(value, str) else value
        if not isinstance(patterns, list) or not all(isinstance(pattern, str) for pattern in patterns):
            return patterns
        for pattern in patterns:
            if pattern.replace("**", "*").count("*") > _MOST_WILDCARDS:
                raise ValueError(f"{pattern[:50]!r} has more than {_MOST_WILDCARDS} wildcards")
        # As people write paths on Windows, and in a shell.
        tidy = [pattern.strip().replace("\\", "/") for pattern in patterns]
        tidy = [pattern[1:] if pattern.startswith("./") else pattern for pattern in tidy]
        _matcher(tidy)
        return tidy

    @field_validator("language")
    @classmethod
    def _know_language(cls, value: str) -> str:
        return parse_language(value)

    @field_validator("protocol", mode="before")
    @classmethod
    def _ignore_case(cls, value: Any) -> Any:
        return value.lower() if isinstance(value, str) else value

    def leaves_out(self, name: str) -> bool:
        """A folder's name ends in a slash. One that no `include` names may still hold what one does."""
        if name == FILE_NAME:
            return False
        if name.endswith("/"):
            return self._excluded(name) and not any(pattern.startswith("!") for pattern in self.exclude)
        return self._excluded(name) or (self.include is not None and not self._included(name))

    @cached_property
    def _excluded(self) -> Callable[[str], bool]:
        return _matcher(self.exclude)

    @cached_property
    def _included(self) -> Callable[[str], bool]:
        return _matcher(self.include or [])


def parse_agent_file(raw: bytes) -> AgentFile:
    """Raises InputError."""
    return validate(AgentFile, parse_toml(decode_text(raw), FILE_NAME), FILE_NAME)


def parse_language(written: str) -> str:
    """Raises ValueError."""
    name, known = written.strip().lower(), [PYTHON, *toolchains()]
    if (name := _NICKNAMES.get(name, name)) not in known:
        raise ValueError(f"it is not one of {', '.join(known)}.{suggest(name, known)}".rstrip("."))
    return name


def _matcher(patterns: list[str]) -> Callable[[str], bool]:
    if not patterns:
        return lambda name: False
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file
