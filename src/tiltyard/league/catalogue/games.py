"""Finding a game on the site. Nothing here reads a file or runs a plug-in, so a name may be a stranger's."""

import json
import shlex
from dataclasses import asdict, dataclass
from typing import cast

from django.core.cache import cache
from django.db import transaction
from django.utils import timezone

from tiltyard.faults import InputError
from tiltyard.games import GAMES, Game, GameFacts
from tiltyard.games.base import GameFile
from tiltyard.games.chess import CHESS
from tiltyard.games.plugin import game_of
from tiltyard.games.registry import remember
from tiltyard.league.catalogue.models import StoredGame

# In the data folder.
FOLDER = "games"
_CACHE_KEY, _CACHE_S = "catalogue", 2

_by_key: dict[str, Game] = dict(GAMES)


@dataclass(frozen=True)
class _Newest:
    key: str
    offered: bool


def offered() -> dict[str, Game]:
    """By name: those that can be entered and played now."""
    return GAMES | {name: by_key(newest.key) for name, newest in _newest().items() if newest.offered}


def known() -> dict[str, Game]:
    """With those that are no longer offered, whose games and ratings remain."""
    return GAMES | {name: by_key(newest.key) for name, newest in _newest().items()}


def choices() -> list[tuple[str, str]]:
    return [(name, game.title) for name, game in offered().items()]


def find_offered(name: str) -> Game:
    return GAMES.get(name.strip().lower()) or _pick(name, offered())


def find_known(name: str) -> Game:
    return GAMES.get(name.strip().lower()) or _pick(name, known())


def by_key(key: str) -> Game:
    """From now on `get_game` finds it by that key too."""
    if key not in _by_key:
        row = StoredGame.objects.get(key=key)
        # The key depends on the options' order, which PostgreSQL would not keep in an object.
        exact = {"options": json.loads(row.file["options"]), "libraries": tuple(row.file["libraries"])}
        file = GameFile(**row.file | exact)
        _by_key[key] = remember(game_of(file, GameFacts.model_validate(row.facts), row.rules))
    return _by_key[key]


def file_name(game: Game) -> str:
    """What entrants save it as. Empty for a game that Tiltyard finds by its name."""
    return f"{game.name}.py" if game.file.label.startswith(f"{FOLDER}/") else ""


def option_for(game: Game) -> str:
    """What an entrant adds to a command, which plays Chess without it."""
    return "" if game is CHESS else f" --game {shlex.quote(file_name(game) or game.name)}"


@transaction.atomic
def offer(games: list[Game], *, keeping: list[str]) -> None:
    """Just these are offered from now on. For the names in `keeping`, nothing changes."""
    current = StoredGame.objects.filter(offered=True)
    unchanged = set(current.values_list("key", flat=True))
    current.exclude(key__in=[game.key for game in games]).exclude(name__in=keeping).update(offered=False)
    for game in games:
        if game.key not in unchanged:
            values = {
                "name": game.name,
                "file": asdict(game.file) | {"options": json.dumps(game.file.options)},
                "facts": game.facts.model_dump(mode="json"),
            }
            now = {"rules": game.rules.replace("\0", ""), "offered": True, "offered_at": timezone.now()}
            StoredGame.objects.update_or_create(key=game.key, defaults=values | now)
    cache.delete(_CACHE_KEY)


def _pick(name: str, games: dict[str, Game]) -> Game:
    if game := games.get(name.strip()) or games.get(name.strip().lower()):
        return game
    raise InputError(f"There is no game {name[:100]!r} on this site. Choose from: {', '.join(offered())}.")


def _newest() -> dict[str, _Newest]:
    def read() -> dict[str, _Newest]:
        rows = StoredGame.objects.order_by("name", "offered", "offered_at")
        return {name: _Newest(key, is_on) for name, key, is_on in rows.values_list("name", "key", "offered")}

    return cast("dict[str, _Newest]", cache.get_or_set(_CACHE_KEY, read, _CACHE_S))
