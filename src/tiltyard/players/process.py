"""A player whose agent runs in a sandbox, behind a runner in `tiltyard.inside` or a shell.

That says hello before any of the entrant's code has run. Whatever fails before that is our fault.
Once the agent has loaded, nothing that it says or raises can cancel its game.
"""

import socket
import sys
from collections.abc import Mapping
from contextlib import suppress
from time import perf_counter
from typing import Any, NoReturn

from tiltyard.faults import PlatformFault
from tiltyard.files import KB, format_size, printable
from tiltyard.games import Termination
from tiltyard.players.base import EntrantFault, NewGame, Player, Reply, Request, Seat
from tiltyard.players.connection import Connection, Garbled, HungUp, Silence
from tiltyard.players.experiments import SAMPLES_BYTES, add_samples
from tiltyard.players.launch import Host, Loan
from tiltyard.players.output import Output
from tiltyard.sandbox.spec import describe_exit

BOOT_LIMIT_S = 120
_CONTROL_BYTES = 4 * KB
_EXIT_WAIT_S = 1


class _RuntimeChanged(Exception):
    """Its runtime lacked a promised library, or had the wrong Python. It must start again, at our cost."""


class ProcessPlayer(Player):
    """A contract overrides `message`, and `read_reply` if its runner sends more than a move."""

    connection_type = Connection
    can_fork = True
    setup: NewGame

    def __init__(self, seat: Seat, host: Host) -> None:
        self.seat = seat
        self.host = host
        self.delay_s = 0.0
        self.profile = {} if seat.profile and seat.agent.terms.python else None
        # Whether the runner asks for whole turns, as it does for `choose_move`.
        self.takes_turns = False
        self._output = Output()
        self._has_loaded = False
        self._needs_library = False
        self._loan: Loan | None = None
        self._connection: Connection | None = None
        self._hello_at: float | None = None
        # When it was last seen to be still loading.
        self._loading_at = 0.0
        self._early_answer: tuple[dict[str, Any], float] | None = None
        self._ready = False
        self._forked = False
        # Windows counts suspensions, so each needs exactly one resumption.
        self._suspended = False
        # It still owes an answer, so its next line would be taken for the wrong one.
        self._out_of_step = False

    def message(self, request: Request) -> Mapping[str, object]:
        return {"fen": request.fen}

    def read_reply(self, answer: dict[str, Any], charged_s: float) -> Reply:
        move = answer.get("move")
        if not isinstance(move, str):
            kind = _plain(answer.get("returned", "nothing"))
            raise EntrantFault(Termination.ILLEGAL_MOVE, f"returned {kind}, not a move", charged_s=charged_s)
        return Reply(move, {}, charged_s)

    def confirm_ready(self, answer: dict[str, Any], left_s: float) -> None:
        """Given what it said after its hello. Raises EntrantFault if that is not enough."""

    def look_into_silence(self) -> None:
        """It did not answer in time, and will be ended."""

    def move(self, request: Request) -> Reply:
        answer, charged_s = self.exchange(self.message(request), request.limit_s)
        reply = self.read_reply(answer, charged_s)
        if self.profile is not None:
            # Off the clock, and after every move, so that a game which ends in a failure has one too.
            samples, _ = self.exchange({"profile": True}, self.seat.rules.init_limit_s, SAMPLES_BYTES)
            add_samples(self.profile, samples.get("stacks"))
        return reply

    def exchange(
        self, message: Mapping[str, object], limit_s: float, limit_bytes: int | None = None
    ) -> tuple[dict[str, Any], float]:
        """The runner's answer and the seconds that it took, or EntrantFault."""
        assert self._connection is not None
        connection = self._connection
        self._out_of_step = True
        try:
            answer = connection.ask(message, limit_s, limit_bytes or self.seat.rules.reply_bytes)
            self._out_of_step = False
            if "missing" in answer or "error" in answer:
                self._raise_reported(answer, connection.charged_s)
        except Silence:
            self.look_into_silence()
            raise EntrantFault(Termination.MOVE_TIMEOUT, "did not answer", charged_s=limit_s) from None
        except Garbled as error:
            raise EntrantFault(Termination.MALFORMED_REPLY, str(error), None, connection.charged_s) from None
        except HungUp:
            self._raise_death(connection.charged_s)
        except _RuntimeChanged:
            self.host.notice(
                f"{self.seat.agent.name} first imported a library in mid-game, so it was restarted. "
                "`tiltyard runtime build` prevents that."
            )
            self._become_ready(self.seat.rules.init_limit_s)
            spent_s = connection.charged_s
            answer, charged_s = self.exchange(message, max(0, limit_s - spent_s), limit_bytes)
            return answer, spent_s + charged_s
        return answer, connection.charged_s

    def launch(self) -> None:
        if self._loan is None:
            self._loan = loan = self.host.start()
            self._connection = self.connection_type(
                loan.wire, loan.output, self._output, self.host.tend, loan.relayed
            )
            self._suspended = loan.warm
            self.resume()
            if loan.forks:
                self._request_copy()

    def new_game(self, setup: NewGame) -> None:
        self.setup = setup
        self._become_ready(self.seat.rules.init_limit_s)

    def recover(self) -> None:
        if self._out_of_step or self.is_dead():
            self._forget()
            self._become_ready(min(self.restart_limit_s, self.seat.rules.init_limit_s))
            self.delay_s += self.init_s or 0

    def take_delay_s(self) -> float:
        delay_s, self.delay_s = self.delay_s, 0
        return delay_s

    def end_game(self) -> None:
        reusable = self._forked or (self._loan and self._loan.stays_warm and not self._out_of_step)
        if self._ready and reusable and not self.is_dead():
            with suppress(PlatformFault):
                self.suspend()
                self.host.keep(self._forked)
        self._forget()

    def suspend(self) -> None:
        if self._loan and not self._suspended:
            self._loan.freezer.freeze()
            self._suspended = True

    def resume(self) -> None:
        if self._loan and self._suspended:
            self._loan.freezer.thaw()
            self._suspended = False

    def is_dead(self) -> bool:
        return self._connection is None or self._connection.is_closed()

    def tend(self) -> None:
        if self._connection is None:
            return
        self._connection.drain_output()
        # Two agents may load at once, and each must be timed by its own messages.
        while not (self._ready or self._forked or self._early_answer):
            try:
                answer = self._connection.poll(_CONTROL_BYTES)
            except (HungUp, Garbled):
                return
            if answer is not None and self._hello_at is not None:
                # We may have been busy for long since it came, as when its opponent needed a library.
                self._early_answer = answer, max(0, self._loading_at - self._hello_at)
                return
            self._loading_at = perf_counter()
            if answer is None:
                return
            self._hello_at = self._loading_at

    def confirm_death(self) -> None:
        self._examine(0)

    def take_output(self) -> str:
        if self._connection:
            self._connection.finish_reading()
        return self._output.take_recent()

    def all_output(self) -> str:
        if self._connection:
            self._connection.read_all_output()
        return self._output.whole_game()

    def _become_ready(self, limit_s: float) -> None:
        while not self._ready:
            self.launch()
            assert self._loan is not None
            with suppress(_RuntimeChanged):
                self._reuse() if self._loan.warm else self._load(limit_s)
        self._has_loaded = True

    def _reuse(self) -> None:
        assert self._loan is not None
        self._ready = self._await_copy() if self._loan.forks else not self.is_dead()
        if not self._ready:
            self._forget()

    def _load(self, limit_s: float) -> None:
        assert self._connection is not None and self._loan is not None
        self._await_hello()
        self.tend()
        try:
            answer, self.init_s = self._early_answer or self._await_loaded(limit_s)
            if self.init_s > limit_s:
                raise Silence
        except Silence:
            self.look_into_silence()
            self._examine(0)
            self.init_s = limit_s
            raise EntrantFault(Termination.INIT_TIMEOUT, f"was not ready within {limit_s:g} s") from None
        except Garbled as error:
            raise EntrantFault(Termination.MALFORMED_REPLY, str(error)) from None
        except HungUp:
            self._raise_death(None)
        self._raise_reported(answer, None)
        self.confirm_ready(answer, limit_s - (self.init_s or 0))
        self.takes_turns = answer.get("turns") is True
        if answer.get("forks") is True and self.seat.snapshot:
            self._connection.drain_output()
            self._request_copy()
            if not self._await_copy():
                self._raise_death(None)
        elif self.seat.snapshot and self.can_fork and not self._loan.stays_warm:
            cause = _plain(answer.get("forks", "this system cannot fork"))
            self.host.notice(f"{self.seat.agent.name} starts cold in every game: {cause}.")
        self._ready = True

    def _await_hello(self) -> None:
        assert self._connection is not None
        if self._hello_at is not None:
            return
        try:
            self._connection.wait(BOOT_LIMIT_S, _CONTROL_BYTES)
        except (Silence, HungUp, Garbled):
            said = printable(self.all_output()).strip()[-500:]
            raise PlatformFault(f"The sandbox did not start. {said} Run `tiltyard doctor`.") from None
        self._hello_at = perf_counter()

    def _await_loaded(self, limit_s: float) -> tuple[dict[str, Any], float]:
        assert self._connection is not None and self._hello_at is not None
        spent_s = perf_counter() - self._hello_at
        answer = self._connection.wait(max(0, limit_s - spent_s), _CONTROL_BYTES)
        return answer, min(limit_s, spent_s + self._connection.charged_s)

    def _request_copy(self) -> None:
        """Asks a snapshot for a fresh copy of its agent, on a wire of its own."""
        assert self._loan is not None and sys.platform != "win32"
        ours, theirs = socket.socketpair()
        self._connection = Connection(ours, self._loan.output, Output(), self.host.tend)
        self._forked = True
        # A snapshot that has died shows as a closed wire.
        with theirs, suppress(OSError):
            socket.send_fds(self._loan.wire, [b"\n"], [theirs.fileno()])

    def _await_copy(self) -> bool:
        assert self._loan is not None and self._connection is not None
        try:
            answer = self._connection.wait(self.seat.rules.init_limit_s, _CONTROL_BYTES)
        except (Silence, HungUp, Garbled):
            return False
        self.takes_turns = answer.get("turns") is True
        # What was printed until now belongs to the last game's copy.
        if self._loan.warm:
            self._connection.drain_output()
        self._connection = Connection(self._connection.wire, self._loan.output, self._output, self.host.tend)
        return True

    def _raise_reported(self, answer: dict[str, Any], charged_s: float | None) -> None:
        assert self._loan is not None
        if "missing" in answer and answer["missing"] in self._loan.withheld:
            self._forget()
            if (obstacle := self.host.provide(answer["missing"])) and not self._has_loaded:
                raise PlatformFault(obstacle)
            self._needs_library = True
            raise _RuntimeChanged
        if "error" not in answer:
            return
        self.host.confirm_files()
        error = _plain(answer["error"])
        if answer.get("python") is True and self._loan.substitute_python and charged_s is None:
            if (self._has_loaded or not self._needs_library) and self.host.step_back():
                self._forget()
                raise _RuntimeChanged
            if not self._has_loaded:
                raise PlatformFault(
                    f"{self.seat.agent.name} raised {error} under Python {self._loan.substitute_python}. "
                    "`tiltyard doctor` says how to get the right one."
                )
        kind = Termination.OUT_OF_MEMORY if error == "MemoryError" else Termination.CRASH
        raise EntrantFault(kind, f"raised {error}", charged_s=charged_s)

    def _examine(self, wait_s: float) -> tuple[Termination, str]:
        # The autopsy ends the sandbox, and with it whatever is still relaying its last words.
        if self._connection:
            self._connection.read_all_output()
        began = perf_counter()
        autopsy = self.host.autopsy(wait_s)
        # An agent can close its wire and linger.
        self.delay_s += min(wait_s, perf_counter() - began)
        self.host.confirm_files()
        copied = ", with its snapshot" if self._forked else ""
        self._forget()
        if autopsy.out_of_memory:
            limit = format_size(self.seat.rules.memory_mb * KB * KB)
            return Termination.OUT_OF_MEMORY, f"used more than {limit} of memory{copied}"
        return Termination.CRASH, describe_exit(autopsy.exit_code)

    def _raise_death(self, charged_s: float | None) -> NoReturn:
        raise EntrantFault(*self._examine(_EXIT_WAIT_S), charged_s=charged_s) from None

    def _forget(self) -> None:
        if self._connection and self._loan:
            self._connection.read_all_output()
            self.delay_s += self._connection.waited_for_output_s
            for end in (self._connection.wire, self._loan.wire, self._loan.output):
                end.close()
        self._loan = self._connection = self._hello_at = self._early_answer = None
        self._ready = self._forked = self._out_of_step = False


def _plain(text: object) -> str:
    """A short piece of an agent's own words, fit for a public reason."""
    return " ".join(printable(str(text)).split())[:100]
