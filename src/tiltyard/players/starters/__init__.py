"""The files that `tiltyard init` copies. They run as agents, on chess 1.11.2."""

from pathlib import Path

from tiltyard.games import Game
from tiltyard.games.chess import CHESS


def read(name: str) -> bytes:
    return Path(__file__).with_name(name).read_bytes()


def searcher(entry: str, game: Game) -> dict[str, bytes]:
    """An alpha-beta search for Chess or Breakthrough. Agents have a library only for Chess's rules."""
    sources = {entry: f"{entry}.txt", "position.py": f"{game.name}_position.py", "search.py": "search.py"}
    rules = {} if game is CHESS else {game.file.label: game.file.source.encode()}
    return {name: read(source) for name, source in sources.items()} | rules


def usual_steps(folder: Path, game: Game) -> list[list[str]]:
    opponent = "house:greedy" if game.gives_state else "house:random"
    return [["check", str(folder)], ["match", str(folder), opponent], ["pack", str(folder)]]
