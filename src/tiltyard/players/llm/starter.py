from pathlib import Path

from tiltyard import intake
from tiltyard.games import Game

_TEMPLATE = "prompt.jinja"


def files(game: Game, language: str) -> dict[str, bytes]:
    return {_TEMPLATE: Path(intake.__file__).with_name("llm_default.jinja").read_bytes()}


def next_steps(folder: Path, game: Game) -> list[list[str]]:
    server = ["--endpoint", "http://localhost:8000/v1", "--model", "MODEL"]
    return [["match", str(folder / _TEMPLATE), "house:random", *server]]
