"""A UCI engine, run as a child of the referee."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import wait

import chess
import chess.engine

from tiltyard.faults import InputError, PlatformFault
from tiltyard.games import Termination
from tiltyard.intake.uci import EngineSettings
from tiltyard.intake.uci_engine import ENGINE_ERRORS, Witness, start_engine
from tiltyard.players.base import EntrantFault, NewGame, Player, Reply, Request, Seat
from tiltyard.players.launch import Host
from tiltyard.players.uci.speaking import search_limits
from tiltyard.sandbox.portability import pin_process

_TEND_EVERY_S = 0.025


def describe(seat: Seat, game: str) -> None:
    """Nothing to start in a sandbox."""


def make_player(seat: Seat, game: str, host: Host) -> Player:
    return UciPlayer(EngineSettings.model_validate(seat.agent.options), seat.rules.move_limit_s, host)


class UciPlayer(Player):
    def __init__(self, settings: EngineSettings, move_limit_s: float | None, host: Host) -> None:
        self._host = host
        self._settings = settings
        self._move_limit_s = move_limit_s
        self._engine: chess.engine.SimpleEngine | None = None
        self._board = chess.Board()
        self._delay_s = 0.0
        self._witness = Witness()

    def new_game(self, setup: NewGame) -> None:
        self.end_game()
        self._board = chess.Board(setup.start_fen)
        self.recover()
        self._delay_s = 0

    def recover(self) -> None:
        if self._engine is not None:
            return
        began, self._witness = time.monotonic(), Witness()
        try:
            self._engine = start_engine(self._settings.command, self._witness)
            self._engine.configure(self._settings.options)
            self._engine.ping()
        except InputError as error:
            raise PlatformFault(str(error)) from None
        except ENGINE_ERRORS as error:
            is_late = isinstance(error, TimeoutError)
            reason = "did not start" if is_late else self._witness.describe_death()
            self.end_game()
            raise self._fault(Termination.INIT_TIMEOUT if is_late else Termination.CRASH, reason) from None
        self.init_s = self._delay_s = time.monotonic() - began

    def take_delay_s(self) -> float:
        delay_s, self._delay_s = self._delay_s, 0
        return delay_s

    def move_to(self, cores: Sequence[int]) -> None:
        if self._engine is not None:
            pin_process(cores, self._engine.transport.get_pid())

    def move(self, request: Request) -> Reply:
        if self._engine is None:
            raise self._fault(Termination.CRASH, "is not running")
        for move in request.history[len(self._board.move_stack) :]:
            self._board.push_uci(move)
        try:
            played = self._search(self._engine, request)
        except ENGINE_ERRORS as error:
            has_died = isinstance(error, chess.engine.EngineTerminatedError | OSError) and not isinstance(
                error, TimeoutError
            )
            death = self._witness.describe_death() if has_died else ""
            self.end_game()
            if isinstance(error, TimeoutError):
                raise self._fault(Termination.MOVE_TIMEOUT, "did not answer in time") from None
            if death:
                raise self._fault(Termination.CRASH, death) from None
            raise self._fault(Termination.ILLEGAL_MOVE, "played an illegal move") from None
        if played.move is None:
            raise self._fault(Termination.ILLEGAL_MOVE, "gave no move")
        return Reply(played.move.uci())

    def end_game(self) -> None:
        if self._engine is not None:
            self._engine.close()
            self._engine = None

    def last_words(self) -> str:
        return str(self._witness)

    def is_dead(self) -> bool:
        return self._engine is None or self._engine.returncode.done()

    def _fault(self, kind: Termination, reason: str) -> Exception:
        if self._settings.is_ours:
            return PlatformFault(f"The engine that plays for the house {reason}.\n{self._witness}")
        return EntrantFault(kind, reason)

    def _search(self, engine: chess.engine.SimpleEngine, request: Request) -> chess.engine.PlayResult:
        """SimpleEngine.play would wait for ever on a search that is limited by depth, nodes or a clock."""
        if engine.returncode.done():
            raise chess.engine.EngineTerminatedError
        search = engine.protocol.play(self._board.copy(), self._limit(request), game=self)
        deadline = time.monotonic() + request.limit_s
        pending = asyncio.run_coroutine_threadsafe(search, engine.protocol.loop)
        while not wait([pending], max(0, min(_TEND_EVERY_S, deadline - time.monotonic()))).done:
            if pending.cancelled():
                break
            if time.monotonic() >= deadline:
                raise TimeoutError
            self._host.tend()
        if pending.cancelled():
            raise chess.engine.EngineTerminatedError
        return pending.result()

    def _limit(self, request: Request) -> chess.engine.Limit:
        settings = self._settings
        limit = chess.engine.Limit(depth=settings.depth, nodes=settings.nodes)
        if settings.movetime is not None:
            limit.time = settings.movetime / 1000
        if settings.depth or settings.nodes or settings.movetime:
            return limit
        seconds = {word: ms / 1000 for word, ms in search_limits(request, self._move_limit_s).items()}
        limit.time, limit.white_clock, limit.black_clock = map(seconds.get, ("movetime", "wtime", "btime"))
        limit.white_inc = limit.black_inc = seconds.get("winc")
        return limit
