"""What its sandbox needs, and what it is sent."""

from collections.abc import Mapping

from tiltyard.games import get_game
from tiltyard.players.base import Player, Request, Seat
from tiltyard.players.champion import CONTRACT
from tiltyard.players.experiments import experiment_config
from tiltyard.players.launch import Host, Launch, bundle_folder
from tiltyard.players.process import ProcessPlayer


class ChampionPlayer(ProcessPlayer):
    def message(self, request: Request) -> Mapping[str, object]:
        return {"fen": request.fen, "player": request.colour[0]}


def describe(seat: Seat, game: str) -> Launch:
    agent, played = seat.agent, get_game(game)
    mounts = {"/model": bundle_folder(agent.code)}
    if agent.data:
        mounts["/data"] = bundle_folder(agent.data)
    return Launch(
        "champion",
        {"game": played.name, "modules": list(agent.modules), **experiment_config(seat, "/model")},
        python=str(CONTRACT.python),
        promised=CONTRACT.libraries,
        mentioned=agent.libraries,
        imported=tuple(name for name in CONTRACT.libraries if name in agent.imports),
        requirements=agent.lines_to_install,
        mounts=mounts,
        workdir="/model",
        off_turn="needs a core",
        env={"AGL_GAME_TYPE": played.name},
        # It would remember the deal, which comes twice.
        may_stay_warm=not played.facts.secret,
    )


def make_player(seat: Seat, game: str, host: Host) -> Player:
    return ChampionPlayer(seat, host)
