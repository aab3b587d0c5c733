"""The house agents. They play from a sandbox like anyone else."""

from collections.abc import Mapping

from tiltyard.players.base import NewGame, Player, Request, Seat
from tiltyard.players.launch import Host, Launch
from tiltyard.players.process import ProcessPlayer


class HousePlayer(ProcessPlayer):
    _seed = 0

    def new_game(self, setup: NewGame) -> None:
        self._seed = setup.seed
        super().new_game(setup)

    def message(self, request: Request) -> Mapping[str, object]:
        return {"fen": request.fen, "seed": self._seed + len(request.history)}


def describe(seat: Seat, game: str) -> Launch | None:
    if _is_shiri(seat):
        from tiltyard.players import shiri

        return shiri.describe(seat, game)
    return Launch("house", {"house": seat.agent.options["house"], "game": game})


def make_player(seat: Seat, game: str, host: Host) -> Player:
    if _is_shiri(seat):
        from tiltyard.players import shiri

        return shiri.make_player(seat, game, host)
    return HousePlayer(seat, host)


def _is_shiri(seat: Seat) -> bool:
    return str(seat.agent.options["house"]).startswith("shiri")
