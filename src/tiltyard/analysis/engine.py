"""One Stockfish process, set up so that a position always gets the same value."""

import asyncio
import contextlib
import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import wait

import chess
import chess.engine
import psutil

from tiltyard.analysis.evaluation import Evaluation, evaluate_ending
from tiltyard.faults import PlatformFault
from tiltyard.intake.uci_engine import ENGINE_ERRORS, find_stockfish, start_engine

_OPTIONS = {"Threads": 1, "Hash": 16, "Skill Level": 20}
_LINE_PLIES = 12
_POLL_S = 0.2
STALL_S = 60.0


class Engine:
    """Every method may raise one of ENGINE_ERRORS."""

    def __init__(self, command: Sequence[str], core: int | None = None) -> None:
        self._engine = start_engine(command)
        try:
            self.name = self._engine.id.get("name", "unknown")
            self._process = psutil.Process(self._engine.transport.get_pid())
            self._engine.configure(_OPTIONS)
            if core is not None:
                self.pin(core)
        except psutil.Error as error:
            self.close()
            raise chess.engine.EngineTerminatedError(str(error)) from None
        except BaseException:
            self.close()
            raise

    def evaluate(self, board: chess.Board, depth: int, stop: threading.Event) -> Evaluation:
        """Has no time cap, which would make the value depend on load."""
        if self._engine.returncode.done():
            raise chess.engine.EngineTerminatedError("the engine died")
        protocol = self._engine.protocol
        wanted = chess.engine.INFO_BASIC | chess.engine.INFO_SCORE | chess.engine.INFO_PV
        # A new `game` sends ucinewgame, which clears the hash and the search's other memories.
        search = protocol.analyse(board, chess.engine.Limit(depth=depth), game=object(), info=wanted)
        pending = asyncio.run_coroutine_threadsafe(search, protocol.loop)
        idle_s, cpu_s = 0.0, -1.0
        while not wait([pending], _POLL_S).done:
            cpu_s, cpu_before_s = self._cpu_s(), cpu_s
            idle_s = idle_s + _POLL_S if cpu_s == cpu_before_s else 0
            if stop.is_set() or idle_s > STALL_S:
                raise chess.engine.EngineError("the engine stopped working")
        if pending.cancelled():
            raise chess.engine.EngineTerminatedError("the engine died")
        return _read(pending.result(), depth)

    def close(self) -> None:
        self._engine.close()

    def _cpu_s(self) -> float:
        try:
            # TILTYARD_STOCKFISH may name a script that starts the engine.
            family = [self._process, *self._process.children(recursive=True)]
            return sum(process.cpu_times().user for process in family)
        except psutil.Error:
            return 0

    def pin(self, core: int) -> None:
        if sys.platform == "linux":
            for thread in self._process.threads():
                with contextlib.suppress(OSError):
                    os.sched_setaffinity(thread.id, {core})


class Searcher:
    """An engine that is started when it is needed, and again after a failure. For one thread at a time."""

    def __init__(self) -> None:
        self._command = [str(find_stockfish())]
        self._engine: Engine | None = None

    def name(self) -> str:
        return self._started().name

    def evaluate(
        self, fen: str, depth: int, core: int | None, stop: threading.Event
    ) -> tuple[str, Evaluation]:
        """With the engine's name. Raises PlatformFault."""
        board, engine = chess.Board(fen), self._started()
        try:
            if core is not None:
                engine.pin(core)
            return engine.name, evaluate_ending(board) or engine.evaluate(board, depth, stop)
        except (*ENGINE_ERRORS, psutil.Error) as error:
            self.close()
            raise PlatformFault(str(error) or repr(error)) from None

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self._engine = None

    def _started(self) -> Engine:
        try:
            self._engine = self._engine or Engine(self._command)
        except ENGINE_ERRORS as error:
            raise PlatformFault(f"{self._command[0]} did not start as Stockfish: {error!r}.") from None
        return self._engine


def _read(info: chess.engine.InfoDict, depth: int) -> Evaluation:
    if "score" not in info or info.get("depth", 0) < depth:
        raise chess.engine.EngineError(f"the engine gave no score at depth {depth}")
    score = info["score"].white()
    line = tuple(move.uci() for move in info.get("pv", [])[:_LINE_PLIES])
    return Evaluation.of(score.score(), score.mate(), line)
