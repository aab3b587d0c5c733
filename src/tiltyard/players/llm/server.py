"""Asks a model server, and keeps the server's failures apart from the model's."""

import hashlib
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import filelock

from tiltyard.faults import PlatformFault
from tiltyard.files import cache_dir
from tiltyard.intake.llm.agents import Connection, Sampling
from tiltyard.players.llm.http import Completion, OverContext, Unavailable, complete
from tiltyard.players.llm.unanswered import TRIVIAL, Question, note_unanswered

BACK_OFF_S = (0.5, 1, 2, 4, 8)
LOADING_LIMIT_S = 3600
_LOADING_POLL_S = 0.25
_LONGEST_WAIT_S = 60
_MOST_SILENCES = 2
_SLICE_S = 0.05


class ModelServer:
    """`tend` is called often during every wait, and may raise to end it."""

    def __init__(self, connection: Connection, move_limit_s: float, tend: Callable[[], None]) -> None:
        self._connection = connection
        self._probe_limit_s = move_limit_s / 2
        self._tend = tend
        # Requests that failed through no fault of the model.
        self.faults = 0

    def ask(
        self, prompt: str, sampling: Sampling, limit_s: float, *, alone: bool = False
    ) -> Completion | None:
        """None means that the model was too slow. Raises OverContext or PlatformFault.

        A late answer may have been queued behind another game's, or behind loading the model. So it only
        counts when the server had no other request of ours, and answers a trivial one straight afterwards.
        """
        try:
            return self._ask(prompt, sampling, limit_s, alone)
        except PlatformFault as fault:
            note_unanswered(self._connection, Question(prompt=prompt, sampling=sampling, fault=str(fault)))
            raise

    def _ask(self, prompt: str, sampling: Sampling, limit_s: float, alone: bool) -> Completion | None:
        waits = iter(BACK_OFF_S)
        silences, began = 0, time.monotonic()
        while True:
            try:
                with self._turn(alone):
                    try:
                        return complete(self._connection, prompt, sampling, limit_s, self._tend)
                    except TimeoutError:
                        if alone and self._is_answering():
                            return None
                silences, alone = silences + alone, True
                if silences == _MOST_SILENCES:
                    raise self._give_up("it did not answer even a one-token request")
            except Unavailable as error:
                is_loading = error.is_loading and time.monotonic() - began < LOADING_LIMIT_S
                if (wait_s := _LOADING_POLL_S if is_loading else next(waits, None)) is None:
                    raise self._give_up(str(error)) from None
                self._sleep(min(max(wait_s, error.retry_after_s), _LONGEST_WAIT_S))
            self.faults += 1

    def _is_answering(self) -> bool:
        # The first probe may find the server still busy with the request that we gave up on.
        for _ in range(2):
            try:
                complete(self._connection, TRIVIAL.prompt, TRIVIAL.sampling, self._probe_limit_s, self._tend)
            except (TimeoutError, Unavailable, OverContext):
                continue
            return True
        return False

    def _give_up(self, cause: str) -> PlatformFault:
        where = "" if self._connection.socket else f" at {self._connection.endpoint}"
        return PlatformFault(f"The model server{where} kept failing: {cause}. Check that it is running.")

    def _sleep(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._tend()
            time.sleep(min(seconds, _SLICE_S))

    @contextmanager
    def _turn(self, alone: bool) -> Iterator[None]:
        """Shares the server with this machine's other games, or waits until none of them is using it."""
        address = self._connection.socket or self._connection.endpoint
        folder = cache_dir() / "locks"
        folder.mkdir(parents=True, exist_ok=True)
        name = f"model-{hashlib.sha256(address.encode()).hexdigest()[:16]}"
        # Whoever waits to be alone holds the gate, so that newcomers cannot keep them waiting for ever.
        gate = filelock.FileLock(folder / f"{name}.gate")
        use = filelock.ReadWriteLock(folder / f"{name}.db", is_singleton=False)
        with ExitStack() as stack:
            stack.callback(use.close)
            self._acquire(gate.acquire)
            try:
                self._acquire(use.acquire_write if alone else use.acquire_read)
            finally:
                gate.release()
            stack.callback(use.release)
            yield

    def _acquire(self, acquire: Callable[..., Any]) -> None:
        while True:
            try:
                acquire(timeout=_SLICE_S)
            except filelock.Timeout:
                self._tend()
            else:
                return
