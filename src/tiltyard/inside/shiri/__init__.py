"""ShiRi, the house's Monte Carlo Vector Search player. This is her runner; the method starts in search.py."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .mind import Mind

# A few seconds' work. After that she rests until she is asked to move.
_PRACTICE_BATCHES = 2000
# Lets her reply leave before practice competes with it for the core.
_PRACTICE_DELAY_S = 0.01


class Session:
    """Each request holds the whole game, so she can carry on after a restart."""

    def __init__(self, game: str, guided: bool, nodes: int, practises: bool) -> None:
        self._game, self._guided, self._nodes, self._practises = game, guided, nodes, practises
        self._mind: Mind | None = None
        self._start: tuple[str, int] | None = None
        self._asked = threading.Event()
        self._practice: threading.Thread | None = None

    def __call__(self, request: dict[str, Any]) -> dict[str, Any]:
        """Without "seconds" it only sets up the position."""
        self._stop_practice()
        mind = self._mind_at(request["start_fen"], request["seed"], request["history"])
        answer = {}
        if "seconds" in request:
            choice = mind.think(request["seconds"], request.get("simulations"), request["may_stop_early"])
            mind.push(choice.move)
            answer = choice._asdict()
        if self._practises:
            self._practice = threading.Thread(target=self._practise, args=[mind], daemon=True)
            self._practice.start()
        return answer

    def _mind_at(self, fen: str, seed: int, history: list[str]) -> "Mind":
        from .mind import GAMES, Mind

        mind = self._mind
        if mind is None or self._start != (fen, seed) or history[: len(mind.history)] != mind.history:
            # The old stores and tree go before the new ones are made.
            mind = self._mind = None
            settings = GAMES[self._game].settings._replace(guided=self._guided)
            mind = self._mind = Mind(self._game, fen, seed, self._nodes, settings)
            self._start = fen, seed
        mind.follow(history)
        return mind

    def _practise(self, mind: "Mind") -> None:
        self._asked.wait(_PRACTICE_DELAY_S)
        for _ in range(_PRACTICE_BATCHES):
            if self._asked.is_set() or not mind.practise():
                return

    def _stop_practice(self) -> None:
        if self._practice:
            self._asked.set()
            self._practice.join()
            self._asked.clear()


def load(config: dict[str, Any]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    from .mind import warm_up

    warm_up(config["game"])
    return Session(config["game"], config["guided"], config["nodes"], config.get("practises", True))


def build() -> None:
    """Compiles both games into numba's cache."""
    from .mind import GAMES, warm_up

    for game in GAMES:
        warm_up(game)
