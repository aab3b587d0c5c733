"""Which position a round starts from. Every board of a round gets the same one."""

import random
from functools import cache

from tiltyard.competitions.model import Plan
from tiltyard.games import get_game
from tiltyard.games.books import balanced_openings


@cache
def shipped_book(game_key: str) -> list[str]:
    return balanced_openings(get_game(game_key))


def opening_for(plan: Plan, stage: int, round_number: int, *, armageddon: bool = False) -> str | None:
    """No opening comes twice in a stage until the book is used up. None is the game's start position."""
    if plan.openings == "none":
        return None
    book = list(shipped_book(plan.played.key) if plan.openings == "balanced" else plan.openings)
    random.Random(f"{plan.seed} {stage}").shuffle(book)
    return book[(-round_number if armageddon else round_number - 1) % len(book)] or None
