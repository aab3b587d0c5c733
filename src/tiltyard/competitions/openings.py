"""Which position a round starts from. Every board of a round gets the same one."""

import random
from functools import cache
from pathlib import Path

from tiltyard.competitions.model import Plan
from tiltyard.games import get_game
from tiltyard.games.books import read_book

_BOOKS = Path(__file__).parents[1] / "games" / "openings"


@cache
def shipped_book(game_name: str) -> list[str]:
    return read_book(_BOOKS / f"{game_name}.epd", get_game(game_name))


def opening_for(plan: Plan, stage: int, round_number: int, *, armageddon: bool = False) -> str | None:
    """No opening comes twice in a stage until the book is used up. None is the game's start position."""
    if plan.openings == "none":
        return None
    book = list(shipped_book(plan.game) if plan.openings == "balanced" else plan.openings)
    random.Random(f"{plan.seed} {stage}").shuffle(book)
    return book[(-round_number if armageddon else round_number - 1) % len(book)]
