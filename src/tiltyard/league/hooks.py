"""Where one app takes part in another's work.

An app registers in its `listeners.py`, which is imported at start-up:

    @hooks.game_ended.register
    def update_standings(game: Game) -> None: ...
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar

if TYPE_CHECKING:
    from tiltyard.league.accounts.erasing import Eraser
    from tiltyard.league.accounts.models import User
    from tiltyard.league.entries.models import Entrant, Entry, Version
    from tiltyard.league.jobs import Queue
    from tiltyard.league.play.models import Game
    from tiltyard.referee.spec import GameSpec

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


# In the request, so a listener only writes rows and enqueues jobs.
signed_in: "Hook[[User], None]" = Hook()
signed_out: "Hook[[User], None]" = Hook()
# When an organiser has edited it, such as to suspend it.
account_changed: "Hook[[User], None]" = Hook()
# In the deletion's transaction, before anything is removed.
deleting_account: "Hook[[User], None]" = Hook()
# In that transaction, for the person's own entrant and each team that ends with them. It has its new name.
entrant_closed: "Hook[[Entrant, Eraser], None]" = Hook()
# Each answer's keys are added to the user's export.
exporting_account: "Hook[[User], dict[str, Any]]" = Hook()

# In the transaction that adds the version, and in the one that records its verdict.
version_created: "Hook[[Version], None]" = Hook()
version_checked: "Hook[[Version], None]" = Hook()
# Answers with an address if another app checks and shows this version.
page_for_version: "Hook[[Version], str | None]" = Hook()
# On a worker, in no transaction, before the version's bundles are read. May raise PlatformFault.
loading_version: "Hook[[Version], None]" = Hook()

# On every worker, twice a minute.
tidying_worker: "Hook[[], None]" = Hook()

# Answers with a sentence for the owner if the entry may not start a game, and otherwise with None.
why_not_play: "Hook[[Entry], str | None]" = Hook()
# Answers with a queue if the game needs a special kind of worker.
queue_for_game: "Hook[[Game], Queue | None]" = Hook()
# On a worker, in no transaction, before each attempt. May end the game, or raise PlatformFault.
game_starting: "Hook[[Game], None]" = Hook()
# Answers with a context manager that is held while the game is played, and yields the spec to play.
around_game: "Hook[[Game, GameSpec], AbstractContextManager[GameSpec] | None]" = Hook()
# Answers whether a game with this deal is still to be played.
deal_is_needed: "Hook[[str], bool]" = Hook()
# In the transaction that finishes or cancels the game, after the ratings have changed.
game_ended: "Hook[[Game], None]" = Hook()
