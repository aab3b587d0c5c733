"""Renders an entrant's prompt template. The sandbox around this process is what contains it."""

import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from jinja2 import Template, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from .template_variables import prompt_variables


class OverLimit(BaseException):
    """Not an Exception, because Jinja swallows those while it folds constants."""


def load(config: dict[str, Any]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    @cache
    def compiled() -> Template:
        # Not the immutable environment: real templates append to lists.
        return SandboxedEnvironment().from_string(config["template"])

    def handle(request: dict[str, Any]) -> dict[str, Any]:
        variables = prompt_variables(request["start_fen"], request["history"])
        try:
            with _cpu_limit(config["cpu_s"]):
                return {"prompt": _render(compiled(), variables, config["prompt_bytes"])}
        except (Exception, OverLimit) as error:
            return {"problem": _describe(error)}

    return handle


def _render(template: Template, variables: dict[str, Any], limit_bytes: int) -> str:
    parts, size = [], 0
    for part in template.generate(variables):
        size += len(part.encode())
        if size > limit_bytes:
            raise OverLimit(f"the prompt is larger than {limit_bytes // 1024} KB")
        parts.append(part)
    return "".join(parts)


@contextmanager
def _cpu_limit(seconds: float) -> Iterator[None]:
    """Counts processor time, so that a busy machine cannot make a template fail."""
    if sys.platform == "win32":
        yield
    else:

        def interrupt(*_: object) -> None:
            raise OverLimit(f"rendering took more than {seconds:g} s")

        signal.signal(signal.SIGVTALRM, interrupt)
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def _describe(error: BaseException) -> str:
    if isinstance(error, TemplateSyntaxError):
        return f"line {error.lineno}: {error.message}"[:300]
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == "<template>"]
    if isinstance(error, OverLimit):
        return str(error)
    return (f"line {lines[-1]}: " if lines else "") + f"{type(error).__name__}: {error}"[:300]
