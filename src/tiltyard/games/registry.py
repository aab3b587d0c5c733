"""From what people write for a game, to the game."""

import difflib
import importlib.util
from functools import cache
from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.games.base import SHIPPED, Game
from tiltyard.games.breakthrough import BREAKTHROUGH
from tiltyard.games.chess import CHESS
from tiltyard.games.game_files import OPENSPIEL, read_file

ENTRY_POINTS = "tiltyard.games"
# The two whose positions are FENs, and whose records are read by their rules.
GAMES = {game.name: game for game in (CHESS, BREAKTHROUGH)}
_SHIPPED_FILES = ("connect4", "othello")

_by_key: dict[str, Game] = dict(GAMES)


def get_game(name: str) -> Game:
    """By its name or its key. It never reads a path, so the name may be a stranger's."""
    return _by_key.get(name) or _by_key.get(name.strip().lower()) or remember(_find(name.strip()))


def open_game(reference: str, folder: Path = Path()) -> Game:
    """Like `get_game`, but it may also be a file, which is then run. Only for the user's own words."""
    if reference in _by_key:
        return _by_key[reference]
    stem, suffix, options = reference.strip().rpartition(".py,")
    path = folder / Path(stem + ".py" if suffix else reference.strip()).expanduser()
    if path.suffix.lower() != ".py":
        return get_game(reference)
    game = load_file(path, options if suffix else "")
    # The same contents may have been read from another path, which messages should no longer name.
    _by_key[game.key] = game
    return game


def remember(game: Game) -> Game:
    """From now on its key finds it, whatever becomes of its file."""
    return _by_key.setdefault(game.key, game)


def is_remembered(key: str) -> bool:
    return key in _by_key


def game_names() -> list[str]:
    return [*GAMES, *_SHIPPED_FILES, *sorted(_entry_points().keys() - {*GAMES, *_SHIPPED_FILES})]


def load_file(path: Path, options: str = "", name: str | None = None) -> Game:
    from tiltyard.games.plugin import load_game

    return load_game(read_file(path, options, name))


def _find(reference: str) -> Game:
    if reference.lower().startswith(OPENSPIEL):
        from tiltyard.games import openspiel

        return openspiel.load(reference[len(OPENSPIEL) :].strip())
    name, _, options = reference.partition(",")
    if name.lower() in _SHIPPED_FILES:
        return load_file(SHIPPED / f"{name.lower()}.py", options)
    if name in _entry_points():
        return load_file(_file_of(_entry_points()[name]), options, name)
    near = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, game_names(), 1))
    raise InputError(
        f"There is no game {reference[:100]!r}.{near} Choose from: {', '.join(game_names())}; "
        "`tiltyard games` says how to add one."
    )


@cache
def _entry_points() -> dict[str, str]:
    from importlib.metadata import entry_points

    return {point.name: point.module for point in entry_points(group=ENTRY_POINTS)}


def _file_of(module: str) -> Path:
    try:
        spec = importlib.util.find_spec(module)
    except ImportError:
        spec = None
    if spec is None or not spec.origin:
        raise InputError(
            f"An entry point names the game {module}, which is not installed. Reinstall its package."
        )
    return Path(spec.origin)
