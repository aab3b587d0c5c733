"""`tiltyard games`: list the games, test a game file, or start one."""

from pathlib import Path
from typing import Annotated

import typer

from tiltyard.cli.app import EXIT_REFUSED
from tiltyard.cli.init import show_next_steps, write_new
from tiltyard.cli.terminal import say
from tiltyard.faults import InputError, TiltyardError
from tiltyard.games import GameFacts, get_game, open_game, openspiel
from tiltyard.games.checking import check_game
from tiltyard.games.game_files import OPENSPIEL
from tiltyard.games.guard import GameFault
from tiltyard.games.plugin import load_game
from tiltyard.games.registry import game_names
from tiltyard.players import starters

command = typer.Typer(help="List the games, test a game file, or start one.", invoke_without_command=True)


@command.callback()
def list_games(context: typer.Context) -> None:
    if context.invoked_subcommand:
        return
    for name in game_names():
        try:
            say(f"{name:<16}{_summary(get_game(name).facts)}")
        except TiltyardError as error:
            say(f"{name:<16}{error}", "red")
    try:
        say(f"\n{OPENSPIEL}NAME, or NAME(option=value), for: {', '.join(openspiel.names())}")
    except InputError as error:
        say(f"\n{OPENSPIEL}NAME adds dozens more. {error}")
    say("\nA game of your own is one file: `tiltyard games init FILE.py`, then `--game FILE.py`.")


@command.command()
def check(
    reference: Annotated[str, typer.Argument(metavar="GAME", help="A file, or the name of a game.")],
    games: Annotated[int, typer.Option("--games", metavar="N", min=1, help="The most to play.")] = 100,
    seed: Annotated[int, typer.Option("--seed", metavar="N")] = 0,
) -> None:
    """Play random games, for up to 20 s, and report what is wrong."""
    try:
        game = open_game(reference)
        found = check_game(game if game.is_plugin else load_game(game.file), games, seed)
    except GameFault as fault:
        say(f"Problem: {fault}\nFailed.", "red")
        raise typer.Exit(EXIT_REFUSED) from None
    say(_summary(game.facts), "bold")
    if lengths := found.lengths:
        (first, second), (wins, draws, losses) = game.facts.seats, found.results
        say(f"Random games: {len(lengths)}. Plies: {min(lengths)} to {max(lengths)}.")
        say(f"{first} won {wins}, {second} won {losses}, and {draws} were drawn.")
    for warning in found.warnings:
        say(f"Warning: {warning}", "yellow")
    for problem in found.problems:
        say(f"Problem: {problem}", "red")
    say("Failed." if found.problems else "Passed.", "bold red" if found.problems else "bold green")
    if found.problems:
        raise typer.Exit(EXIT_REFUSED)


@command.command()
def init(path: Annotated[Path, typer.Argument(metavar="FILE", help="Such as mygame.py.")]) -> None:
    """Write a small game to start from."""
    if path.suffix != ".py":
        raise InputError(f"{path}: a game's file ends in .py.")
    write_new(path.parent, {path.name: starters.read("game.py.txt")})
    which = ["--game", str(path)]
    show_next_steps(
        [["games", "check", str(path)], ["match", "house:search", "house:random", *which, "--tc", "5+0.05"]]
    )


def _summary(facts: GameFacts) -> str:
    traits = [*["hidden information"] * facts.hidden, *["chance"] * facts.chance]
    return f"{facts.title}: {' against '.join(facts.seats)}" + (
        f", with {' and '.join(traits)}" if traits else ""
    )
