"""`tiltyard init`"""

import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated

import typer

from tiltyard.cli.options import GameName
from tiltyard.cli.terminal import say
from tiltyard.faults import InputError
from tiltyard.games import open_game
from tiltyard.games.chess import CHESS
from tiltyard.intake.agent_file import parse_language
from tiltyard.intake.contracts import Contract, all_contracts, contract_named
from tiltyard.sandbox.toolchains.described import PYTHON


def command(
    folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("my-agent"),
    contract: Annotated[
        str | None, typer.Option(metavar="zip|champion|llm|program", help="How the agent is called.")
    ] = None,
    game: GameName = "chess",
    language: Annotated[
        str, typer.Option(metavar="NAME", help="python, c, cpp, rust, go, java or javascript.")
    ] = PYTHON,
) -> None:
    """Write a working agent to start from."""
    try:
        language = parse_language(language)
    except ValueError as error:
        raise InputError(f"--language {language[:40]}: {error}") from None
    chosen, terms = open_game(game), _contract_for(language, contract)
    if terms.chess_only and chosen is not CHESS:
        raise InputError(f"{terms.plural.capitalize()} play only chess. Leave out --game.")
    starter = terms.part("starter")
    write_new(folder, starter.files(chosen, language))
    which = [] if chosen is CHESS else ["--game", game]
    show_next_steps([[*step, *which] for step in starter.next_steps(folder, chosen)])


def write_new(folder: Path, files: dict[str, bytes]) -> None:
    try:
        if taken := [name for name in files if os.path.lexists(folder / name)]:
            raise InputError(f"{folder / taken[0]} exists already, so nothing was written. Name a new one.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}). Name another folder.") from None
    say(f"Wrote {', '.join(files)} in {folder if folder.parts else 'this folder'}.", style="green")


def show_next_steps(steps: list[list[str]]) -> None:
    say("\nNext:")
    for words in steps:
        line = ["tiltyard", *words]
        say(f"  {subprocess.list2cmdline(line) if os.name == 'nt' else shlex.join(line)}")


def _contract_for(language: str, named: str | None) -> Contract:
    """The first that is written in that language, unless one is named."""
    entered = [each for each in all_contracts() if each.is_entered]
    if named is None:
        return next(each for each in entered if each.has_files and bool(each.python) == (language == PYTHON))
    if named not in (names := [each.name for each in entered]):
        raise InputError(f"There is no contract {named[:40]!r}. Choose from: {', '.join(names)}.")
    contract = contract_named(named)
    if language != PYTHON and contract != _contract_for(language, None):
        raise InputError(
            f"{contract.plural.capitalize()} are not written in {language}. Leave out --contract."
        )
    return contract
