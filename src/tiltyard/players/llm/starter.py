from pathlib import Path

from tiltyard.games import Game
from tiltyard.intake import llm

_TEMPLATE = "prompt.jinja"


def files(game: Game, language: str) -> dict[str, bytes]:
    return {_TEMPLATE: Path(llm.__file__).with_name("default.jinja").read_bytes()}


def next_steps(folder: Path, game: Game) -> list[list[str]]:
    server = ["--endpoint", "http://localhost:8000/v1", "--model", "MODEL"]
    return [["match", str(folder / _TEMPLATE), "house:random", *server]]
