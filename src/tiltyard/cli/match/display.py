"""What the terminal shows while a match runs."""

import os
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Self

from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tiltyard.cli.match import text as match_text
from tiltyard.cli.terminal import notify, out, say
from tiltyard.games import Colour, Termination
from tiltyard.records.events import Event
from tiltyard.records.game import GameRecord
from tiltyard.scoring.tally import Tally, first_colour
from tiltyard.workbench.match.playing import Match

_FAILURES_SHOWN = 3
_LOG_EVERY_S = 10
# Below this, an import is not worth a remark.
_SLOW_START_MS = 500


class Display:
    """On a terminal, a board for one game and a bar for more. Elsewhere, plain lines."""

    def __init__(self, match: Match, tally: Tally, records: Path | None) -> None:
        self._match, self._tally, self._records = match, tally, records
        self._began = self._logged = time.monotonic()
        self._resumed = tally.games
        self._score = match_text.running_score(tally)
        self._failures: Counter[tuple[bool, Termination]] = Counter()
        self._starting_ms = self._thinking_ms = 0.0
        self._may_suggest_snapshot = not match.first.snapshot and hasattr(os, "fork") and match.games > 1
        self._board = None
        if out.is_terminal and match.games == 1:
            # The painter is slow to import, and most matches show no board.
            from tiltyard.cli.match.live_board import LiveBoard

            self._board = LiveBoard(match.spec(1))
        self._live = Live(
            console=out,
            get_renderable=self._board.render if self._board else self._render_bar,
            refresh_per_second=8 if self._board else 2,
            transient=True,
        )

    @property
    def listener(self) -> Callable[[Event], None] | None:
        """None unless moves are shown, which spares the referee sending them."""
        return self._board.follow if self._board else None

    def __enter__(self) -> Self:
        if out.is_terminal:
            self._live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show_game(self, record: GameRecord) -> None:
        self._score = match_text.running_score(self._tally)
        if self._board:
            self._live.stop()
            out.print(self._board.render())
        if not self._match.test:
            say(match_text.game_line(record))
        elif not out.is_terminal and time.monotonic() > self._logged + _LOG_EVERY_S:
            self._logged = time.monotonic()
            say(f"{match_text.count(self._tally.games, 'game')}: {self._score}")
        for colour in Colour:
            self._show_failures(record, colour)
        self._suggest_snapshot(record)
        if (
            self._match.test
            and not record.facts.chance
            and record.number == 2 * len(self._match.openings) + 1
        ):
            notify("The openings now repeat. If the agents repeat their games too, the verdict is too sure.")

    def _show_failures(self, record: GameRecord, colour: Colour) -> None:
        """An agent that fails at every move would bury the first failure, which is the one to read."""
        failures = [failure for failure in record.failures if failure.colour is colour]
        for kind in dict.fromkeys(failure.kind for failure in failures):
            alike = [failure for failure in failures if failure.kind is kind]
            key = (colour is first_colour(record.number), kind)
            self._failures[key] += 1
            name, label = record.name_of(colour), kind.replace("_", " ")
            if self._failures[key] <= _FAILURES_SHOWN:
                first, *rest = match_text.failure_lines(record, alike[0], self._records)
                say(first, style="red")
                say("\n".join(rest))
                if len(alike) > 1:
                    say(f"  {name} failed in this way {len(alike)} times in the game.")
            else:
                say(
                    f"  {name} failed again in game {record.number} at ply {alike[0].ply} ({label}).",
                    style="red",
                )

    def _suggest_snapshot(self, record: GameRecord) -> None:
        starts = [seat.init_ms or 0 for seat in record.seats.values() if seat.bundle and not seat.rules.warm]
        self._starting_ms += max(starts, default=0)
        self._thinking_ms += sum(move.ms for move in record.moves)
        games = self._tally.games - self._resumed
        if (
            self._may_suggest_snapshot
            and games > 1
            and self._starting_ms > max(self._thinking_ms, games * _SLOW_START_MS)
        ):
            self._may_suggest_snapshot = False
            notify(
                f"Starting takes {self._starting_ms / games / 1000:.1f} s a game, longer than playing. "
                "With --snapshot, each agent is imported only once."
            )

    def _render_bar(self) -> RenderableType:
        tally, test = self._tally, self._match.test
        elapsed = time.monotonic() - self._began
        if test:
            bar = ProgressBar(1, tally.llr / (test.upper if tally.llr > 0 else test.lower), width=24)
            bar.complete_style = "green" if tally.llr > 0 else "red"
            status = f"{match_text.count(tally.games, 'game')}  {_duration(elapsed)}"
        else:
            bar = ProgressBar(self._match.games, tally.games, width=24)
            status = f"{tally.games:,}/{self._match.games:,}  {_duration(elapsed)}"
            if played := tally.games - self._resumed:
                status += f", about {_duration(elapsed / played * (self._match.games - tally.games))} left"
        row = Table.grid(padding=(0, 1))
        row.add_row(bar, Text(status))
        return Group(row, Text(self._score))


def _duration(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
