"""Plays a game file against itself at random, and says what is wrong with it."""

import ast
import copy
import numbers
import random
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from tiltyard.games import guard
from tiltyard.games.base import MOST_PLIES, Colour, DrawRules, Game, Position
from tiltyard.games.guard import GameFault
from tiltyard.games.plugin import PluginPosition, fault_at, openings_of

# Beside the standard library, what a game can count on in an agent's sandbox.
_IN_SANDBOXES = {"numpy", "chess", "pyspiel"}
_OPENINGS_TRIED = 500


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    # Wins of seat 0, draws, and wins of seat 1.
    results: list[int] = field(default_factory=lambda: [0, 0, 0])
    uses_seed: GameFault | None = None


def check_game(game: Game, games: int, seed: int = 0, limit_s: float = 20) -> Findings:
    """Stops at the first problem, or after the game in which the time runs out."""
    found, dice, deadline = Findings(), random.Random(seed), time.monotonic() + limit_s
    try:
        _check_imports(game)
        for opening in openings_of(game.file)[:_OPENINGS_TRIED]:
            if game.start(opening).ending(DrawRules()):
                raise fault_at(
                    game.file, "OPENINGS", f"the game is over after the opening {opening.splitlines()}"
                )
        while len(found.lengths) < games and (not found.lengths or time.monotonic() < deadline):
            _play(game, dice, found)
        if found.uses_seed:
            raise found.uses_seed
    except GameFault as fault:
        found.problems.append(str(fault))
    if not game.rules:
        found.warnings.append(f"{game.file.label} has no docstring, so a site has no rules to show.")
    return found


def probe(game: Game, position: Position, limit_s: float) -> None:
    """Raises GameFault if an agent's search from here could have run into a fault of the game's."""
    assert isinstance(position, PluginPosition)
    dice, deadline = random.Random(0), time.monotonic() + limit_s
    while time.monotonic() < deadline:
        line = _copied(game, position)
        while line.scores is None and time.monotonic() < deadline:
            _evaluate(game, line)
            line.push(dice.choice(line.legal_moves()))


def _play(game: Game, dice: random.Random, found: Findings) -> None:
    deal, facts = dice.getrandbits(128), game.facts
    position, twin = (PluginPosition(game.file, facts, "", deal) for _ in range(2))
    # The platform gives a seed only to a game that declares a use for it.
    reseeded = (
        None
        if facts.chance
        else PluginPosition(game.file, facts.model_copy(update={"chance": True}), "", deal + 1)
    )
    played, last = 0, "def __init__"
    while True:
        known = _all_of(position)
        if _all_of(twin) != known:
            cause = "the state differs for the same seed and moves. Take all chance from random.Random(seed)"
            raise fault_at(game.file, last, f"{cause}, and share nothing between states")
        if reseeded and _all_of(reseeded) != known:
            # Said only at the end, since chance that comes from elsewhere looks the same at first.
            found.uses_seed = fault_at(game.file, last, "the game depends on its seed. Declare CHANCE = True")
            reseeded = None
        if not facts.hidden and position.view(Colour.WHITE) != position.view(Colour.BLACK):
            cause = "view() differs between the seats. Give both the same, or declare HIDDEN = True"
            raise fault_at(game.file, "def view", cause)
        if position.scores is not None:
            break
        if played == MOST_PLIES:
            raise fault_at(game.file, "def scores", f"a random game was not over after {MOST_PLIES:,} plies")
        _evaluate(game, position)
        move = dice.choice(position.legal_moves())
        if game.gives_state and played % 10 == 0:
            _copied(game, position).push(move)
            position.reread()
            if _all_of(position) != known:
                raise fault_at(game.file, "class State", "playing on a copy.deepcopy changes the original")
        for each in filter(None, (position, twin, reseeded)):
            each.push(move)
        played, last = played + 1, "def play"
    position.ending(DrawRules())
    first, second = position.scores
    found.lengths.append(played)
    found.results[1 + (first < second) - (first > second)] += 1


def _all_of(position: PluginPosition) -> object:
    views = [position.view(colour) for colour in Colour]
    return position.shown(), views, position.legal_moves(), position.scores


def _copied(game: Game, position: PluginPosition) -> PluginPosition:
    twin = copy.copy(position)
    try:
        twin.state = guard.call(game.file.label, copy.deepcopy, position.state)
    except GameFault as fault:
        cause = str(fault).partition("the game ")[2]
        raise fault_at(game.file, "class State", f"agents search on a copy.deepcopy, which {cause}") from None
    return twin


def _evaluate(game: Game, position: PluginPosition) -> None:
    if hasattr(position.state, "evaluate"):
        value = guard.call(game.file.label, position.state.evaluate, position.turn.seat)
        if not isinstance(value, numbers.Real):
            raise fault_at(game.file, "def evaluate", f"evaluate() must return a number, not {value!r:.40}")


def _check_imports(game: Game) -> None:
    for line, name in _imports(game.file.source) if game.gives_state else ():
        if name not in sys.stdlib_module_names | _IN_SANDBOXES:
            cause = f"agents run this file too, and have no {name}. Use the standard library, numpy and chess"
            raise guard.fault(game.file.label, line, cause)


def _imports(source: str) -> Iterator[tuple[int, str]]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name.partition(".")[0]) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.lineno, (node.module or ".").partition(".")[0]
