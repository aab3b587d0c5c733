"""Samples where the agent is while its clock runs. A thread does it, since agents use signals themselves."""

from __future__ import annotations

import os
import sys
from _thread import get_ident, start_new_thread
from time import perf_counter, sleep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    Handler = Callable[[dict[str, Any]], dict[str, Any]]

_PERIOD_S = 0.002
# How long the sampler waits for the interpreter. With the usual 5 ms, a quick move would never be seen.
_SWITCH_S = 0.0001
_DEPTH = 60
_STACKS_A_MOVE = 500
_INLINE = ("<listcomp>", "<genexpr>", "<dictcomp>", "<setcomp>")


class Sampler:
    """Stands in for the handler. It answers {"profile": true} with what it has seen since the last one."""

    def __init__(self, folder: str) -> None:
        self._folder = os.path.normpath(folder) + os.sep
        self._labels: dict[CodeType, str] = {}
        self._seen: dict[tuple[str, ...], float] = {}
        # Set while the agent is asked for a move.
        self._since: float | None = None
        self._thread = 0

    def around(self, handler: Handler) -> Handler:
        def answer(request: dict[str, Any]) -> dict[str, Any]:
            if "profile" in request:
                seen, self._seen = self._seen.copy(), {}
                longest = sorted(seen, key=seen.__getitem__, reverse=True)[:_STACKS_A_MOVE]
                return {"stacks": {"\n".join(stack): 1000 * seen[stack] for stack in longest}}
            # No sooner, because a snapshot is made only of an agent with one thread.
            if not self._thread:
                self._thread = get_ident()
                sys.setswitchinterval(_SWITCH_S)
                start_new_thread(self._sample, ())
            self._since = perf_counter()
            try:
                return handler(request)
            finally:
                self._since = None

        return answer

    def _sample(self) -> None:
        """A sample stands for all the time since the last, so a long native call counts in full."""
        last = 0.0
        while True:
            sleep(_PERIOD_S)
            if (since := self._since) is not None:
                stack, now = self._stack(sys._current_frames().get(self._thread)), perf_counter()
                if stack:
                    self._seen[stack] = self._seen.get(stack, 0) + now - max(since, last)
                last = now

    def _stack(self, frame: FrameType | None) -> tuple[str, ...]:
        """Outermost first. A function that calls itself appears once."""
        labels: list[str] = []
        while frame is not None:
            code = frame.f_code
            if code not in self._labels:
                is_ours = frame.f_back is None or frame.f_globals.get("__package__") == __package__
                self._labels[code] = "" if is_ours or code.co_name in _INLINE else self._label(frame)
            if (label := self._labels[code]) and label not in labels[-1:]:
                labels.append(label)
            frame = frame.f_back
        # Of a deep stack, the innermost functions are the ones that take the time.
        return tuple(reversed(labels if len(labels) <= _DEPTH else [*labels[: _DEPTH - 1], labels[-1]]))

    def _label(self, frame: FrameType) -> str:
        """The agent's own functions have a file and a line, and libraries' only a module."""
        code = frame.f_code
        path = os.path.abspath(code.co_filename)  # noqa: PTH100 (pathlib is slow to import)
        if path.startswith(self._folder) and not code.co_filename.startswith("<"):
            file = path.removeprefix(self._folder).replace(os.sep, "/")
            return f"{code.co_qualname[-80:]} ({file[-80:]}:{code.co_firstlineno})"
        return f"{frame.f_globals.get('__name__')}.{code.co_qualname}"[-160:]
