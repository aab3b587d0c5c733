"""How an app calls on the apps above it, which it may not import. Those below it are called directly.

It declares the hook in its `hooks.py`. They register in their `listeners.py`, which start-up imports:

    @play_hooks.game_ended.register
    def update_standings(game: Game) -> None: ...
"""

from collections.abc import Callable
from typing import Generic, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer")


class Hook(Generic[Arguments, Answer]):
    """Listeners run in order, in the caller's thread and transaction. Their exceptions reach the caller."""

    def __init__(self) -> None:
        self.listeners: list[Callable[Arguments, Answer]] = []

    def register(self, listener: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
        self.listeners.append(listener)
        return listener

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> list[Answer]:
        return [listener(*args, **kwargs) for listener in self.listeners]
