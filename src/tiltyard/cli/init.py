"""`tiltyard init`"""

import json
import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated, Literal

import typer

from tiltyard import intake
from tiltyard.cli.options import GameName
from tiltyard.cli.terminal import say
from tiltyard.faults import InputError
from tiltyard.games import Game, open_game
from tiltyard.games.chess import CHESS

STARTERS = Path(__file__).parent / "starters"
_TEMPLATE = "prompt.jinja"


def command(
    folder: Annotated[Path, typer.Argument(help="Where to put it.")] = Path("my-agent"),
    contract: Annotated[
        Literal["zip", "champion", "llm"], typer.Option(help="How the agent is called.")
    ] = "zip",
    game: GameName = "chess",
) -> None:
    """Write a working agent to start from."""
    chosen = open_game(game)
    write_new(folder, starter_files(contract, chosen))
    show_next_steps(_next_steps(folder, contract, chosen, game))


def write_new(folder: Path, files: dict[str, bytes]) -> None:
    try:
        if taken := [name for name in files if os.path.lexists(folder / name)]:
            raise InputError(f"{folder / taken[0]} exists already, so nothing was written. Name a new one.")
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}). Name another folder.") from None
    say(f"Wrote {', '.join(files)} in {folder}.", style="green")


def show_next_steps(steps: list[list[str]]) -> None:
    say("\nNext:")
    for words in steps:
        line = ["tiltyard", *words]
        say(f"  {subprocess.list2cmdline(line) if os.name == 'nt' else shlex.join(line)}")


def starter_files(contract: str, game: Game) -> dict[str, bytes]:
    if contract == "llm":
        if game is not CHESS:
            raise InputError("Language models play only chess. Leave out --game.")
        return {_TEMPLATE: Path(intake.__file__).with_name("llm_default.jinja").read_bytes()}
    if game.is_plugin:
        if contract != "zip":
            raise InputError(f"A champion is told no legal moves of {game.title}. Leave out --contract.")
        return {"agent.py": (STARTERS / "turn_agent.py.txt").read_bytes()}
    entry = "agent.py" if contract == "zip" else "champion.py"
    sources = {entry: f"{entry}.txt", "position.py": f"{game.name}_position.py", "search.py": "search.py"}
    files = {name: (STARTERS / source).read_bytes() for name, source in sources.items()}
    # Chess's rules are in a library that agents have.
    if game is not CHESS:
        files[game.file.label] = game.file.source.encode()
    if contract == "champion":
        config = {"entrypoint": entry, "files": list(files)}
        files["config_model.json"] = f"{json.dumps(config, indent=2)}\n".encode()
    return files


def _next_steps(folder: Path, contract: str, game: Game, reference: str) -> list[list[str]]:
    if contract == "llm":
        server = ["--endpoint", "http://localhost:8000/v1", "--model", "MODEL"]
        return [["match", str(folder / _TEMPLATE), "house:random", *server]]
    which = [] if game is CHESS else ["--game", reference]
    steps = [
        ["check", str(folder)],
        ["match", str(folder), "house:greedy" if game.gives_state else "house:random"],
    ]
    if contract == "zip":
        steps.append(["pack", str(folder)])
    return [[*step, *which] for step in steps]
