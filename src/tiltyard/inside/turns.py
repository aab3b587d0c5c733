"""What `choose_move` is given. The game's file comes as text with the orders."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_MODULE = "_tiltyard_game"


def load_rules(game: dict[str, Any] | None) -> Any:
    """The game's State class. None in a game that gives agents no state."""
    if game is None:
        return None
    if _MODULE not in sys.modules:
        module = sys.modules[_MODULE] = type(sys)(_MODULE)
        exec(compile(game["source"], game["label"], "exec"), vars(module))
    return sys.modules[_MODULE].State


def prepare(config: dict[str, Any]) -> None:
    """Before the hello, so that a game file which cannot run here is nobody's loss."""
    game = config.get("rules")
    try:
        load_rules(game if game and game["is_plugin"] else None)
    except Exception as error:
        import traceback

        assert game is not None
        lines = [
            line
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_globals["__name__"] == _MODULE
        ]
        where = f"{game['label']}, line {lines[-1]}" if lines else game["label"]
        sys.exit(f"{where}: in an agent's sandbox, the game raised {type(error).__name__}: {error}.")


class Turn:
    def __init__(self, request: dict[str, Any], table: Table) -> None:
        self.seat: int = request["seat"]
        self.view: str = request["view"]
        self.legal_moves: list[str] = request["legal_moves"]
        self.time_left_ms: int | None = request["time_left_ms"]
        self.increment_ms: int = request["increment_ms"]
        self._request, self._table = request, table
        self._state: Any = None

    @property
    def state(self) -> Any:
        """Made when it is first asked for, so that an agent which never does pays nothing."""
        if self._state is None:
            self._state = self._table.copy_at(self._request)
        return self._state


class Table:
    """Follows the game on a state that the agent never gets."""

    def __init__(self, config: dict[str, Any]) -> None:
        from copy import deepcopy

        self._deepcopy = deepcopy
        self._rules = load_rules(config.get("rules"))
        self._state: Any = None
        self._options: object = None
        self._moves: list[str] = []

    def copy_at(self, request: dict[str, Any]) -> Any:
        if self._rules is None:
            return None
        options, moves = request["options"], request["moves"]
        if options != self._options or moves[: len(self._moves)] != self._moves:
            self._state, self._options, self._moves = self._rules(0, **options), options, []
        for move in moves[len(self._moves) :]:
            self._state.play(move)
            self._moves.append(move)
        return self._deepcopy(self._state)
