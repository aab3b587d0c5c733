"""Reading the operator's games into the catalogue: once as the site starts, and again when a file changes."""

import contextlib
import logging
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import connection

from tiltyard.faults import InputError, TiltyardError
from tiltyard.games import GAMES, Game, get_game
from tiltyard.games.game_files import read_file
from tiltyard.games.plugin import load_game, openings_of
from tiltyard.games.registry import game_names
from tiltyard.league.accounts.inbox import notify
from tiltyard.league.accounts.models import User
from tiltyard.league.catalogue import games
from tiltyard.league.catalogue.models import LONGEST_NAME, StoredGame

log = logging.getLogger(__name__)

_LOOK_EVERY_S = 1
_FILE_STEM = re.compile(r"[a-z0-9][a-z0-9_-]{0,39}")
_NAME = re.compile(rf"[\w:(),=.-]{{1,{LONGEST_NAME}}}", re.ASCII)


def scan() -> None:
    """A game whose file has broken goes on with its last good one."""
    loaders: dict[str, Callable[[], Game]] = {
        name: partial(get_game, name)
        for name in (*game_names(), *settings.SITE.more_games)
        if name not in GAMES
    }
    loaders |= {path.stem.lower(): partial(_load, path) for path in _files()}
    # A second web process, or a site that was just restored, may have no such folder.
    has_folder = (settings.DATA_DIR / games.FOLDER).is_dir()
    keeping = [] if has_folder else [name for name, game in games.offered().items() if games.file_name(game)]
    loaders = {name: load for name, load in loaders.items() if name not in keeping}
    good = []
    for name, load in loaders.items():
        try:
            good.append(_tried(load()))
        except TiltyardError as error:
            keeping.append(name)
            report(
                name, f"{error} Until that is put right, the site keeps to the last file that worked, if any."
            )
    games.offer([game for game in good if game.is_plugin], keeping=keeping)


def report(name: str, problem: str) -> None:
    log.warning("the game %s is broken: %s", name, problem)
    organisers = User.objects.filter(is_staff=True)
    notify(
        organisers,
        f"The game {name[:LONGEST_NAME]} is broken",
        problem,
        path="/status/",
        about=StoredGame(pk=0),
    )


@contextlib.contextmanager
def watching() -> Iterator[None]:
    seen, stop = _stamp(), threading.Event()
    scan()
    threading.Thread(target=_watch, args=[seen, stop], name="games-folder", daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _watch(seen: object, stop: threading.Event) -> None:
    last = seen
    while not stop.wait(_LOOK_EVERY_S):
        before, last = last, _stamp()
        # A file that is still being written is left for the next look.
        if last == before != seen:
            try:
                scan()
                seen = last
            except Exception as error:
                log.warning("the games folder could not be read: %s", error)
                stop.wait(10 * _LOOK_EVERY_S)
            finally:
                connection.close()


def _files() -> list[Path]:
    found = (settings.DATA_DIR / games.FOLDER).glob("*.[pP][yY]")
    return sorted(path for path in found if not path.name.startswith((".", "_")))


def _stamp() -> list[tuple[str, int, int]]:
    stamps = []
    for path in _files():
        with contextlib.suppress(OSError):
            status = path.stat()
            stamps.append((path.name, status.st_mtime_ns, status.st_size))
    return stamps


def _load(path: Path) -> Game:
    name, label = path.stem.lower(), f"{games.FOLDER}/{path.name}"
    if name in GAMES:
        raise InputError(f"{label}: {GAMES[name].title} is built in. Give the file another name.")
    if not _FILE_STEM.fullmatch(name):
        raise InputError(f"{label}: name the file with up to 40 letters, digits, hyphens and underscores.")
    return load_game(replace(read_file(path, name=name), label=label))


def _tried(game: Game) -> Game:
    if not _NAME.fullmatch(game.name):
        raise InputError(f"A game's name takes up to {LONGEST_NAME} letters, digits and _:(),=.- here.")
    if game.is_plugin:
        game.start(openings_of(game.file)[0]).shown()
    return game
