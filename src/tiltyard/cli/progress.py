"""How far a long command has come, and the time that is left."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Self

from tiltyard.cli.terminal import is_terminal, say
from tiltyard.files import printable

if TYPE_CHECKING:
    from rich.console import RenderableType

_LOG_EVERY_S = 10


class Progress:
    """On a terminal, a bar. Elsewhere, a plain line now and then."""

    def __init__(self, noun: str, done: int, left: int, *, is_estimate: bool = False) -> None:
        self._noun, self._is_estimate = noun, is_estimate
        self._resumed, self._done, self._left, self._detail = done, done, left, ""
        self._began = self._logged = self._updated = time.monotonic()
        self.render: Callable[[], RenderableType] = self._render_bar
        self._shown = ExitStack()

    def __enter__(self) -> Self:
        if is_terminal():
            from rich.live import Live

            from tiltyard.cli.terminal import out

            live = Live(
                console=out, get_renderable=lambda: self.render(), refresh_per_second=4, transient=True
            )
            live.start(refresh=True)
            self._shown.callback(live.stop)
        return self

    def __exit__(self, *_: object) -> None:
        self._shown.close()

    def update(self, done: int, left: int, detail: str = "") -> None:
        self._done, self._left, self._detail, self._updated = done, left, detail, time.monotonic()
        if left and self._updated > self._logged + _LOG_EVERY_S and not is_terminal():
            self._logged = self._updated
            say("\n".join(filter(None, (self._status(), detail))))

    def _status(self) -> str:
        total = f"{'about ' * self._is_estimate}{self._done + self._left:,}"
        status = f"{self._done:,} of {total} {self._noun} in {duration(time.monotonic() - self._began)}"
        if fresh := self._done - self._resumed:
            status += f", about {duration((self._updated - self._began) / fresh * self._left)} left"
        return status

    def _render_bar(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(self._done + self._left, self._done, width=20), Text(self._status()))
        return Group(row, Text(printable(self._detail)))


def duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
