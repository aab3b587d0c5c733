"""The top-level constants of a Python file, found and changed in its text.

As in `source`, nothing is compiled: the agent's Python may be newer than ours.
"""

import re
from collections.abc import Iterator, Mapping

from tiltyard.intake.source import COMMENT_OR_STRING

_BRACKET_OR_BREAK = re.compile(r"[][(){}]|\\\r?\n|[\r\n;]")
_ASSIGNMENT = re.compile(r"\ufeff?([^\W\d]\w*+)[ \t]*+(?::[^=]*+)?=(?!=)[ \t]*+")
_CHAINED = re.compile(r"\w++[ \t]*+=(?!=)")
_KEYWORDS = ("else", "try", "finally", "except", "lambda")


def constants_in(text: str) -> dict[str, str]:
    """Each with its value as it is first written."""
    found: dict[str, str] = {}
    for name, start, end in _assignments(text):
        found.setdefault(name, text[start:end])
    return found


def with_constants(text: str, values: Mapping[str, str]) -> str:
    """Every line keeps its number, so that tracebacks still point to the right one."""
    for name, start, end in reversed(list(_assignments(text))):
        if name in values:
            breaks = "".join(re.findall(r"\r?\n", text[start:end]))
            text = text[:start] + (f"({values[name]}{breaks})" if breaks else values[name]) + text[end:]
    return text


def _assignments(text: str) -> Iterator[tuple[str, int, int]]:
    """The name, and where its value stands. `X = X * 2` computes from a constant, and is not one."""
    code = COMMENT_OR_STRING.sub(lambda found: (" " if found[0][0] == "#" else '"') * len(found[0]), text)
    for start, end in _top_level_statements(code):
        found = _ASSIGNMENT.match(code, start, end)
        if found and found[1] not in _KEYWORDS:
            value = code[found.end() : end].rstrip()
            if value and not _CHAINED.match(value) and not re.search(rf"(?<![\w.]){found[1]}\b", value):
                yield found[1], found.end(), found.end() + len(value)


def _top_level_statements(code: str) -> Iterator[tuple[int, int]]:
    depth = start = 0
    is_top = True
    for found in _BRACKET_OR_BREAK.finditer(code + "\n"):
        if found[0] in "()[]{}":
            depth += 1 if found[0] in "([{" else -1
        elif depth <= 0 and found[0][0] != "\\":
            statement = code[start : found.start()]
            follows_semicolon = code[start - 1 : start] == ";" and start > 0
            if not follows_semicolon:
                is_top = bool(_ASSIGNMENT.match(statement))
            if is_top:
                yield start + len(statement) - len(statement.lstrip(" \t")), found.start()
            start = found.end()
