"""What its sandbox needs, and what it is sent."""

from collections.abc import Mapping

from tiltyard.games import get_game
from tiltyard.players.base import Player, Request, Seat
from tiltyard.players.experiments import experiment_config
from tiltyard.players.launch import Host, Launch, bundle_folder
from tiltyard.players.process import ProcessPlayer
from tiltyard.players.turns import libraries_for_sandbox, rules_for_sandbox, turn_message
from tiltyard.players.zip_agent import CONTRACT


class ZipPlayer(ProcessPlayer):
    def message(self, request: Request) -> Mapping[str, object]:
        if self.takes_turns:
            return turn_message(get_game(self.setup.game), self.setup, request)
        time_left_ms = int(request.limit_s * 1000) if request.clock_ms is None else request.clock_ms
        return {"fen": request.fen, "time_left_ms": time_left_ms}


def describe(seat: Seat, game: str) -> Launch:
    agent, played = seat.agent, get_game(game)
    return Launch(
        "zip_agent",
        {"rules": rules_for_sandbox(played), **experiment_config(seat, "/agent")},
        libraries=libraries_for_sandbox(played),
        python=str(CONTRACT.python),
        promised=CONTRACT.libraries,
        mentioned=agent.libraries,
        imported=tuple(name for name in CONTRACT.libraries if name in agent.imports),
        requirements=agent.lines_to_install,
        mounts={"/agent": bundle_folder(agent.code)},
        workdir="/agent",
        may_stay_warm=False,
        off_turn="needs a core",
    )


def make_player(seat: Seat, game: str, host: Host) -> Player:
    return ZipPlayer(seat, host)
