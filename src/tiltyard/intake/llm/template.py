"""Checks a prompt template without running any of it."""

import difflib
from pathlib import Path

import jinja2
from jinja2 import nodes

from tiltyard.faults import RefusedError
from tiltyard.files import KB, format_size, read_text
from tiltyard.inside.template_variables import NAMES
from tiltyard.intake.agent import Problem
from tiltyard.rulesets.checking import suggest

TEMPLATE_BYTES = 64 * KB
DEFAULT_TEMPLATE = Path(__file__).with_name("default.jinja")
_IMPLICIT_NAMES = {"loop", "caller", "varargs", "kwargs", "self", "super"}
_COMMON_GUESSES = {"board": "board_utf", "turn": "side_to_move", "color": "side_to_move", "position": "FEN"}
_MOST_WARNINGS = 20


def read_template(path: Path = DEFAULT_TEMPLATE) -> str:
    return read_text(path, TEMPLATE_BYTES)


def check_template(text: str, source: str = "The template") -> list[Problem]:
    """Gives the warnings, or raises RefusedError.

    It only parses. Compiling evaluates constants such as `9 ** 9 ** 9`, and so does `jinja2.meta`.
    """
    if len(text.encode(errors="replace")) > TEMPLATE_BYTES:
        raise RefusedError(f"{source} is larger than the limit of {format_size(TEMPLATE_BYTES)}.")
    if not text.strip():
        raise RefusedError(f"{source} is empty.")
    environment = jinja2.Environment()
    try:
        tree = environment.parse(text)
        _check_features(tree, environment)
        warnings = _find_unknown_names(tree, environment)
    except jinja2.TemplateSyntaxError as error:
        hint = " Use straight quotes." if set(error.message or "") & set("“”‘’") else ""
        cause = (error.message or "")[:300].rstrip(".")
        raise RefusedError(f"{source} does not compile: line {error.lineno}: {cause}.{hint}") from None
    except (RecursionError, ValueError):
        raise RefusedError(f"{source} does not compile: it nests too deeply, or a number is huge.") from None
    if not any(name.name in NAMES for name in tree.find_all(nodes.Name)):
        fix = "Show the model the position, for example with {{ FEN }}."
        warnings.append(Problem(text="The template uses none of the variables.", fix=fix))
    return warnings


def _check_features(tree: nodes.Template, environment: jinja2.Environment) -> None:
    for used in tree.find_all((nodes.Filter, nodes.Test)):
        assert isinstance(used, nodes.Filter | nodes.Test)
        is_filter = isinstance(used, nodes.Filter)
        known = environment.filters if is_filter else environment.tests
        if used.name not in known:
            kind = "filter" if is_filter else "test"
            guess = suggest(used.name, known).rstrip("?").replace(" Did you mean", "; the nearest is")
            raise jinja2.TemplateSyntaxError(f"there is no {kind} {used.name!r}{guess}", used.lineno)
    for node in tree.find_all((nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)):
        raise jinja2.TemplateSyntaxError("a template is one file, and cannot load another", node.lineno)


def _find_unknown_names(tree: nodes.Template, environment: jinja2.Environment) -> list[Problem]:
    names = list(tree.find_all(nodes.Name))
    known = {*NAMES, *_IMPLICIT_NAMES, *environment.globals}
    known |= {name.name for name in names if name.ctx != "load"}
    known |= {macro.name for macro in tree.find_all(nodes.Macro)}
    first_lines: dict[str, int] = {}
    for name in names:
        if name.name not in known:
            first_lines.setdefault(name.name, name.lineno)
    return [
        Problem(text=f"Line {line}: {name[:60]!r} is not a variable, and renders as nothing.", fix=_fix(name))
        for name, line in list(first_lines.items())[:_MOST_WARNINGS]
    ]


def _fix(name: str) -> str:
    choices = {known.lower(): known for known in NAMES} | _COMMON_GUESSES
    nearest = difflib.get_close_matches(name[:60].lower(), list(choices), n=1, cutoff=0.55)
    return f"Did you mean {choices[nearest[0]]!r}?" if nearest else f"The variables are {', '.join(NAMES)}."
