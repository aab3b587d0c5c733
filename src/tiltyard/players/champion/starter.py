import json
from pathlib import Path

from tiltyard.faults import InputError
from tiltyard.games import Game
from tiltyard.intake.champion import MODEL_CONFIG
from tiltyard.players import starters


def files(game: Game, language: str) -> dict[str, bytes]:
    if game.is_plugin:
        raise InputError(f"A champion is told no legal moves of {game.title}. Leave out --contract.")
    sources = starters.searcher("champion.py", game)
    config = {"entrypoint": "champion.py", "files": list(sources)}
    return sources | {MODEL_CONFIG: f"{json.dumps(config, indent=2)}\n".encode()}


def next_steps(folder: Path, game: Game) -> list[list[str]]:
    """It is not packed, but pushed to a repo."""
    return starters.usual_steps(folder, game)[:2]
