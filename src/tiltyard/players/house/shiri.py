"""ShiRi's seat: what her sandbox needs, and how long she thinks."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from pydantic import JsonValue

from tiltyard.faults import PlatformFault
from tiltyard.games import Termination
from tiltyard.players.base import EntrantFault, NewGame, Player, Reply, Request, Seat
from tiltyard.players.house.levels import LEVELS, Level
from tiltyard.players.launch import Host, Launch
from tiltyard.players.process import ProcessPlayer

# Her tree has 40 bytes a node, and gets what Python, numba and her stores leave, up to 128 MB.
_NODES_PER_MB = 2**20 // 40
_BASE_MB = 224
_TREE_MB = (8, 128)

_UNCLOCKED_S = 1.0
# She spends this part of her clock on a move at most, or a larger part to keep to a chosen time.
_CLOCK_SHARE, _CHOSEN_CLOCK_SHARE = 1 / 20, 1 / 12
# A level is cut short only when a move would take this much of it.
_LEVEL_CLOCK_SHARE = 1 / 8
# With this much left she spends only half of that, and ever less below it.
_LOW_CLOCK_S = 1.5
# When the increment does not cover the quickest move, she keeps time back for the end of a long game.
_MOVE_COST_MS, _RESERVE_S = 10, 1.0


def search_time(request: Request) -> float:
    if request.thinking_s:
        return _affordable(request, request.thinking_s, _CHOSEN_CLOCK_SHARE)
    return _affordable(request, _UNCLOCKED_S if request.clock_ms is None else request.limit_s, _CLOCK_SHARE)


def guard_time(request: Request) -> float:
    """When a level stops short of its simulations, so as not to lose on time."""
    return _affordable(request, request.limit_s, _LEVEL_CLOCK_SHARE)


def _affordable(request: Request, seconds: float, share: float) -> float:
    if request.clock_ms is not None:
        clock_s = request.clock_ms / 1000
        if request.increment_ms < _MOVE_COST_MS:
            clock_s = max(clock_s - _RESERVE_S, clock_s / 4)
        affordable = (clock_s * share + request.increment_ms / 1000) * clock_s / (clock_s + _LOW_CLOCK_S)
        seconds = min(seconds, affordable, clock_s / 2)
    return min(seconds, max(request.limit_s / 2, request.limit_s * 0.9 - 0.2))


class ShiRiPlayer(ProcessPlayer):
    # Her thinking time is a budget, which she cuts when her clock is low.
    paced = False

    def __init__(self, seat: Seat, host: Host) -> None:
        super().__init__(seat, host)
        self._level = _level_of(seat)
        self.practises = self._level is None

    def new_game(self, setup: NewGame) -> None:
        with _faults_are_ours():
            super().new_game(setup)
            self.exchange(self._position([]), self.seat.rules.init_limit_s)

    def move(self, request: Request) -> Reply:
        with _faults_are_ours(but=Termination.MOVE_TIMEOUT):
            return super().move(request)

    def message(self, request: Request) -> Mapping[str, object]:
        position = self._position(list(request.history))
        if self._level is None:
            return position | {"seconds": search_time(request), "may_stop_early": not request.thinking_s}
        simulations = self._level.simulations
        return position | {
            "seconds": guard_time(request),
            "may_stop_early": False,
            "simulations": simulations,
        }

    def read_reply(self, answer: dict[str, Any], charged_s: float) -> Reply:
        notes = {"simulations": answer["simulations"], "estimate": round(answer["estimate"], 3)}
        return Reply(answer["move"], notes, charged_s)

    def _position(self, history: list[str]) -> dict[str, object]:
        return {"start_fen": self.setup.start_fen, "seed": self.setup.seed, "history": history}


@contextmanager
def _faults_are_ours(but: Termination | None = None) -> Iterator[None]:
    try:
        yield
    except EntrantFault as fault:
        if fault.kind is but:
            raise
        raise PlatformFault(f"ShiRi {fault.reason}.") from fault


def _level_of(seat: Seat) -> Level | None:
    return LEVELS.get(str(seat.agent.options["house"]))


def describe(seat: Seat, game: str) -> Launch:
    tree_mb = max(_TREE_MB[0], min(seat.rules.memory_mb - _BASE_MB, _TREE_MB[1]))
    practises = _level_of(seat) is None
    config: dict[str, JsonValue] = {
        "game": game,
        "guided": seat.agent.options["house"] != "shiri-unguided",
        "nodes": tree_mb * _NODES_PER_MB,
        "practises": practises,
    }
    # She is never kept warm, so that her memory ends with the game.
    return Launch(
        "shiri",
        config,
        libraries=("numba",),
        build_cache=True,
        may_stay_warm=False,
        off_turn="likes a core" if practises else "idles",
    )


def make_player(seat: Seat, game: str, host: Host) -> Player:
    return ShiRiPlayer(seat, host)
