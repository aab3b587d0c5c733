"""`tiltyard pack`"""

import os
from pathlib import Path
from typing import Annotated

import typer

from tiltyard.arena.check import check_agent
from tiltyard.cli.app import EXIT_REFUSED
from tiltyard.cli.check import show_report
from tiltyard.cli.options import Data, GameName, Overrides, Rules, SandboxName
from tiltyard.cli.playing import open_supervisor
from tiltyard.cli.terminal import notify, say
from tiltyard.faults import InputError, RefusedError
from tiltyard.files import format_size
from tiltyard.games import open_game
from tiltyard.intake.admit import name_of
from tiltyard.intake.packing import Packed, missing_things, pack_folder
from tiltyard.intake.resolve import resolve_agents

_SHOWN = 12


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
) -> None:
    """Build the zip to submit, and check it."""
    if not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Give the one that holds your agent.")
    game = open_game(game).key
    output = output or Path(f"{name_of(folder)}.zip")
    if output.suffix.lower() != ".zip" or output.is_dir():
        raise InputError(f"{output}: give the name of a .zip file to write.")
    # An earlier zip is replaced only by one that intake accepts.
    draft = output.with_name(f".{output.stem}.{os.getpid()}.zip")
    try:
        packed = pack_folder(folder, draft, game, include=include or (), exclude=exclude or ())
        [agent], rule_set = resolve_agents([draft], game=game, rules=rules, overrides=overrides, data=data)
        draft.replace(output)
    except (InputError, RefusedError) as error:
        raise type(error)(str(error).replace(str(draft), str(output))) from None
    except OSError as error:
        raise InputError(f"{output}: cannot be written ({error.strerror}). Name another.") from None
    finally:
        draft.unlink(missing_ok=True)
    _show(packed, output)
    for problem in (*agent.warnings, *missing_things(agent)):
        notify(f"Warning: {problem}")
    if not play:
        return
    say(f"Checking {output} under the {rule_set.name} rules", "bold")
    warned = agent.model_copy(update={"name": name_of(output), "warnings": (), "imports": ()})
    with open_supervisor(sandbox) as supervisor:
        report = check_agent(supervisor, warned, rule_set, game, lambda step: say(f"  {step}", "dim"))
    show_report(report)
    if not report.passed:
        raise typer.Exit(EXIT_REFUSED)


def _show(packed: Packed, output: Path) -> None:
    say(f"Wrote {output} ({format_size(output.stat().st_size)}): {_some(packed.names)}", style="green")
    if packed.left_out:
        say(f"Left out (--include packs them): {_some(packed.left_out)}")


def _some(names: list[str]) -> str:
    return ", ".join(names[:_SHOWN]) + (f" and {len(names) - _SHOWN:,} more" if len(names) > _SHOWN else "")
