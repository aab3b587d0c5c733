"""`tiltyard pack`"""

from pathlib import Path
from typing import Annotated

import typer

from tiltyard.cli.app import EXIT_REFUSED
from tiltyard.cli.check import describe_report, show_report, show_step
from tiltyard.cli.options import Data, GameName, Json, Overrides, Rules, SandboxName
from tiltyard.cli.playing import open_pool
from tiltyard.cli.terminal import keep_stdout_for_json, notify, print_json, say
from tiltyard.files import format_size
from tiltyard.games import open_game
from tiltyard.intake.admit import name_of
from tiltyard.intake.packing import Packed, by_folder
from tiltyard.players.base import Seat
from tiltyard.workbench.checking import check_at_home, published_warnings
from tiltyard.workbench.packing import pack_checked

_SHOWN = 40


def command(
    folder: Annotated[Path, typer.Argument(help="The agent's folder.")] = Path(),
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The zip to write. The default is FOLDER.zip.")
    ] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Pack these, though they look like clutter.")
    ] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Leave these out.")] = None,
    rules: Rules = None,
    overrides: Overrides = None,
    game: GameName = "chess",
    data: Data = None,
    sandbox: SandboxName = None,
    play: Annotated[bool, typer.Option(help="Run the agent from the zip, as `tiltyard check` does.")] = True,
    as_json: Json = False,
) -> None:
    """Build the zip to submit, and check it."""
    keep_stdout_for_json(as_json)
    game, output = open_game(game).key, output or Path(f"{name_of(folder)}.zip")
    packed, agent, rule_set = pack_checked(
        folder,
        output,
        game,
        include=include or (),
        exclude=exclude or (),
        rules=rules,
        overrides=overrides or (),
        data=data,
    )
    _show(packed, output)
    for problem in packed.warnings:
        notify(f"Warning: {problem}")
    for problem in () if play else published_warnings(agent, rule_set):
        notify(f"Note: {problem}")
    report = None
    if play:
        say(f"Checking {output} under the {rule_set.name} rules", "bold")
        with open_pool(sandbox, None) as pool:
            report = check_at_home(pool, Seat(agent, rule_set), game, show_step)
        show_report(report)
    if as_json:
        files = {"zip": str(output), "sizes": packed.sizes, "left_out": packed.left_out}
        print_json(
            files
            | {
                "warnings": [each.model_dump() for each in packed.warnings],
                "check": report and describe_report(report),
            }
        )
    if report and not report.passed:
        raise typer.Exit(EXIT_REFUSED)


def _show(packed: Packed, output: Path) -> None:
    sizes = packed.sizes
    say(f"Wrote {output} ({format_size(output.stat().st_size)}). It ships:", style="green")
    if len(sizes) > _SHOWN:
        sizes = dict.fromkeys(by_folder(sizes, ()), 0)
        for name, size in packed.sizes.items():
            sizes["".join(name.partition("/")[:2])] += size
    for name in sorted(sorted(sizes, key=sizes.__getitem__)[-_SHOWN:]):
        say(f"{format_size(sizes[name]):>12}  {name}")
    if len(sizes) > _SHOWN:
        say(f"  and {len(sizes) - _SHOWN:,} smaller ones, which --json lists")
    if names := by_folder(packed.left_out, packed.sizes):
        more = f" and {len(names) - _SHOWN:,} more" * (len(names) > _SHOWN)
        say(f"Left out (--include packs them): {', '.join(names[:_SHOWN])}{more}")
