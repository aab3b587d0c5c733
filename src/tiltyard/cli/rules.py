"""`tiltyard rules`"""

import json
from typing import Annotated

import typer
from rich.table import Table

from tiltyard.cli.options import Overrides
from tiltyard.cli.terminal import out, say
from tiltyard.faults import InputError
from tiltyard.files import printable
from tiltyard.rulesets import RuleSet, load_rules, shipped_names

_SUMMARY = ("clock", "move_limit_s", "memory_mb", "ponder", "failed_move", "ply_cap")


def command(
    rules: Annotated[
        str | None, typer.Argument(metavar="[NAME|FILE]", help="Leave it out to list the shipped ones.")
    ] = None,
    overrides: Overrides = None,
    as_toml: Annotated[bool, typer.Option("--toml", help="Print a file that --rules reads.")] = False,
) -> None:
    """Show a rule set."""
    if rules is None:
        if overrides or as_toml:
            raise InputError(f"Name the rule set too: one of {', '.join(shipped_names())}, or a file.")
        _list_shipped()
        return
    chosen = load_rules(rules, overrides or ())
    if as_toml:
        for key, value in chosen.all_values().items():
            print(f"# {RuleSet.model_fields[key].description}\n{key} = {_as_toml(value)}")
        return
    table = Table("Key", "Value", "Meaning", title=printable(chosen.name), title_justify="left", box=None)
    table.columns[0].no_wrap = True
    for key, value in chosen.all_values().items():
        if key not in ("format", "name"):
            table.add_row(key, _plain(value), RuleSet.model_fields[key].description)
    out.print(table)


def _list_shipped() -> None:
    table = Table("name", *_SUMMARY, box=None, pad_edge=False, collapse_padding=True)
    table.columns[0].no_wrap = True
    for name in shipped_names():
        values = load_rules(name).model_dump()
        table.add_row(name, *(_plain(values[key]) for key in _SUMMARY))
    out.print(table)
    say("\n`tiltyard rules NAME` shows one in full.")


def _plain(value: object) -> str:
    return str(value).lower().removesuffix(".0") if isinstance(value, float | bool | None) else str(value)


def _as_toml(value: object) -> str:
    if isinstance(value, str | None):
        return json.dumps(printable(_plain(value)), ensure_ascii=False)
    return _plain(value)
