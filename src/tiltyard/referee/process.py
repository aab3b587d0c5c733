"""A referee's process: one thread, and one game after another for the supervisor at the other end."""

import gc
import select
import socket
import sys
from contextlib import ExitStack, suppress
from time import perf_counter
from typing import Any

from tiltyard.faults import PlatformFault
from tiltyard.games import Colour
from tiltyard.games.registry import remember
from tiltyard.players.base import Player
from tiltyard.players.contracts import adapter_for
from tiltyard.players.launch import Loan
from tiltyard.referee.game import Cores, Referee, Stopped
from tiltyard.referee.messages import Assignment, Call, Finished, Offer, Stop, Wanted
from tiltyard.referee.scoresheet import Fields, Scoresheet, cancelled
from tiltyard.sandbox.channel import Channel
from tiltyard.sandbox.portability import pin_thread
from tiltyard.sandbox.spec import Autopsy

# Bounds what an agent that prints without end can take from its opponent's core.
_TEND_PERIOD_S = 0.02


class Table(Cores):
    """The two players of one game, its cores, and the line to the supervisor."""

    def __init__(self, channel: Channel, assignment: Assignment) -> None:
        self.players: dict[Colour, Player] = {}
        self._channel = channel
        self._gives_way = assignment.gives_way
        self._every_core = assignment.every_core
        self._stopped = False
        self._tended_at = 0.0
        self._on_spare: Colour | None = None

    def call(self, call: Call) -> Any:
        self._channel.send(call)
        if not call.answered:
            return None
        while isinstance((received := self._channel.receive())[0], Stop | Wanted):
            self._hear(received[0])
        answer, descriptors = received
        if isinstance(answer, PlatformFault | Stopped):
            raise answer
        return answer.accept(descriptors) if isinstance(answer, Offer) else answer

    def tend(self, waited_for: Colour | None = None) -> None:
        if (now := perf_counter()) - self._tended_at < _TEND_PERIOD_S:
            return
        self._tended_at = now
        if select.select([self._channel.socket], [], [], 0)[0]:
            self._hear(self._channel.receive()[0])
        if self._stopped:
            raise Stopped
        for colour, player in self.players.items():
            if colour is not waited_for:
                player.tend()

    def take_cores(self) -> None:
        self._return_spare()
        cores = self.call(Call(None, "take"))
        pin_thread(cores)
        for player in self.players.values():
            player.move_to(cores)
        self.must_queue = False

    def release_cores(self) -> None:
        if self._gives_way:
            self.call(Call(None, "release", answered=False))
            pin_thread(self._every_core)
            self.must_queue = True

    def begin_practice(self, colour: Colour) -> None:
        if self._gives_way and not self._on_spare and self.call(Call(None, "borrow_spare", (colour,))):
            self._on_spare = colour
            self.players[colour].resume()

    def end_practice(self, colour: Colour) -> None:
        if self._on_spare is colour:
            self._return_spare()
        if self._gives_way:
            self.call(Call(None, "reseat", (colour,)))

    def _hear(self, message: Stop | Wanted) -> None:
        if isinstance(message, Stop):
            self._stopped = True
        elif self._on_spare:
            self._return_spare()
        else:
            self.must_queue = True

    def _return_spare(self) -> None:
        if colour := self._on_spare:
            self._on_spare = None
            self.players[colour].suspend()
            self.call(Call(None, "return_spare", answered=False))


class RemoteHost:
    def __init__(self, table: Table, colour: Colour) -> None:
        self._table = table
        self._colour = colour

    def start(self) -> Loan:
        loan: Loan = self._call("start")
        return loan

    def autopsy(self, wait_s: float) -> Autopsy:
        autopsy: Autopsy = self._call("autopsy", wait_s)
        return autopsy

    def provide(self, library: str) -> str:
        return str(self._call("provide", library))

    def step_back(self) -> bool:
        return bool(self._call("step_back"))

    def confirm_files(self) -> None:
        self._call("confirm_files")

    def keep(self, forks: bool) -> None:
        self._table.call(Call(self._colour, "keep", (forks,), answered=False))

    def notice(self, text: str) -> None:
        self._call("notice", text)

    def tend(self) -> None:
        self._table.tend(self._colour)

    def _call(self, method: str, *arguments: object) -> Any:
        return self._table.call(Call(self._colour, method, arguments))


def serve(channel: Channel) -> None:
    with suppress(EOFError, ConnectionError), channel.socket:
        while True:
            message, _ = channel.receive()
            if isinstance(message, Assignment):
                channel.send(Finished(_referee(message, channel)))
                if not gc.isenabled():
                    gc.collect()


def _referee(assignment: Assignment, channel: Channel) -> Fields:
    spec = assignment.spec
    if assignment.plugin:
        from tiltyard.games.plugin import game_of

        remember(game_of(*assignment.plugin, rules=""))
    pin_thread(assignment.cores)
    table = Table(channel, assignment)
    with ExitStack() as cleanup:
        try:
            for colour, seat in spec.seats.items():
                player = adapter_for(seat).make_player(seat, spec.game, RemoteHost(table, colour))
                table.players[colour] = player
                cleanup.callback(player.end_game)
        except PlatformFault as fault:
            return Scoresheet(spec).fields(cancelled(fault), {})
        return Referee(
            spec,
            table.players,
            core_each=len(assignment.cores) > 1,
            tend=table.tend,
            on_event=channel.send if assignment.wants_events else None,
            cores=table,
        ).play()


if __name__ == "__main__":
    # Garbage is collected between games, when nobody's clock runs.
    gc.freeze()
    gc.disable()
    serve(Channel(socket.socket(fileno=sys.stdin.fileno())))
