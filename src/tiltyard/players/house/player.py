"""The house agents. They play from a sandbox like anyone else."""

from collections.abc import Mapping

from tiltyard.games import get_game
from tiltyard.players.base import Player, Request, Seat
from tiltyard.players.house import SHIRI_KINDS
from tiltyard.players.launch import Host, Launch
from tiltyard.players.process import ProcessPlayer
from tiltyard.players.turns import libraries_for_sandbox, rules_for_sandbox, turn_message

_LONGEST_SEARCH_S = 1.0


class HousePlayer(ProcessPlayer):
    def message(self, request: Request) -> Mapping[str, object]:
        own = {"seed": self.setup.seed + len(request.history), "seconds": _search_time(request)}
        looks_ahead = self.seat.agent.options["house"] != "random"
        return {**turn_message(get_game(self.setup.game), self.setup, request, looks_ahead), **own}


def describe(seat: Seat, game: str) -> Launch | None:
    if _is_shiri(seat):
        from tiltyard.players.house import shiri

        return shiri.describe(seat, game)
    kind, played = seat.agent.options["house"], get_game(game)
    if kind == "random":
        return Launch("house", {"house": kind})
    config = {"house": kind, "rules": rules_for_sandbox(played)}
    return Launch("house", config, libraries=libraries_for_sandbox(played))


def make_player(seat: Seat, game: str, host: Host) -> Player:
    if _is_shiri(seat):
        from tiltyard.players.house import shiri

        return shiri.make_player(seat, game, host)
    return HousePlayer(seat, host)


def _search_time(request: Request) -> float:
    seconds = min(_LONGEST_SEARCH_S, request.limit_s / 4)
    if request.clock_ms is None:
        return seconds
    return min(seconds, (request.clock_ms / 30 + request.increment_ms / 2) / 1000)


def _is_shiri(seat: Seat) -> bool:
    return seat.agent.options["house"] in SHIRI_KINDS
