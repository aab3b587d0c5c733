"""Which of OpenSpiel's games can be played, each through shipped/openspiel.py."""

import difflib
from dataclasses import replace
from typing import Any

from tiltyard.faults import InputError
from tiltyard.games.base import SHIPPED, Game
from tiltyard.games.game_files import OPENSPIEL, read_file
from tiltyard.games.plugin import load_game

HOW_TO_INSTALL = 'Install Tiltyard with its extra: pip install ".[openspiel]" in a clone of it.'


def load(name: str) -> Game:
    pyspiel = _library()
    short_name = name.partition("(")[0]
    if short_name not in pyspiel.registered_names():
        near = "".join(
            f" Did you mean {close}?" for close in difflib.get_close_matches(short_name, names(), 1)
        )
        raise InputError(f"OpenSpiel has no game {short_name[:50]!r}.{near} `tiltyard games` lists them.")
    try:
        game = pyspiel.load_game(name)
    except (pyspiel.SpielError, IndexError, ValueError) as error:
        raise InputError(f"OpenSpiel cannot load {name[:100]}: {str(error).strip()[:300]}") from None
    if obstacle := _obstacle(game.get_type(), game.num_players()):
        raise InputError(
            f"{OPENSPIEL}{name} {obstacle}. Only two-seat, sequential, zero-sum games can be played."
        )
    file = read_file(SHIPPED / "openspiel.py", name=OPENSPIEL + name)
    source = file.source.replace('NAME = "tic_tac_toe"', f"NAME = {name!r}", 1)
    return load_game(replace(file, source=source, libraries=("openspiel",)))


def names() -> list[str]:
    pyspiel = _library()
    fitting = [
        kind
        for kind in pyspiel.registered_games()
        if kind.default_loadable
        and kind.min_num_players <= 2 <= kind.max_num_players
        and not _obstacle(kind, 2)
    ]
    return sorted(kind.short_name for kind in fitting)


def _obstacle(kind: Any, seats: int) -> str:
    kinds = _library().GameType
    if seats != 2:
        return f"has {seats} seat{'s' * (seats != 1)}"
    if kind.dynamics != kinds.Dynamics.SEQUENTIAL:
        return "has simultaneous moves"
    if kind.chance_mode == kinds.ChanceMode.SAMPLED_STOCHASTIC:
        return "throws dice of its own, which no seed of ours can fix"
    return "" if kind.utility == kinds.Utility.ZERO_SUM else "is not zero-sum"


def _library() -> Any:
    try:
        import pyspiel
    except ImportError:
        raise InputError(f"OpenSpiel is not installed. {HOW_TO_INSTALL}") from None
    return pyspiel
