"""What the terminal shows while a match runs."""

import os
from collections import Counter
from collections.abc import Callable
from typing import Self

from tiltyard.cli.match import text as match_text
from tiltyard.cli.progress import Progress
from tiltyard.cli.terminal import is_terminal, notify, say
from tiltyard.games import Colour, Termination
from tiltyard.records.events import Event
from tiltyard.records.game import GameRecord
from tiltyard.scoring.tally import first_colour
from tiltyard.workbench.match.session import Session

_FAILURES_SHOWN = 3
# Below this, an import is not worth a remark.
_SLOW_START_MS = 500


class Display:
    """On a terminal, a board for one game and a bar for more. Elsewhere, plain lines."""

    def __init__(self, session: Session, detail: Callable[[Session], str]) -> None:
        self._session, self._detail = session, detail
        self._match = match = session.match
        self._tally, self._records = session.tally, session.request.files.jsonl
        self._resumed = self._tally.games
        self._failures: Counter[tuple[bool, Termination]] = Counter()
        self._starting_ms = self._thinking_ms = 0.0
        self._may_suggest_snapshot = not match.first.snapshot and hasattr(os, "fork") and match.games > 1
        self._progress = Progress("games", self._resumed, session.games_left, is_estimate=bool(match.test))
        self._board = None
        if is_terminal() and match.games == 1:
            # The painter is slow to import, and most matches show no board.
            from tiltyard.cli.match.live_board import LiveBoard

            self._board = LiveBoard(match.spec(1))
            self._progress.render = self._board.render

    @property
    def listener(self) -> Callable[[Event], None] | None:
        """None unless moves are shown, which spares the referee sending them."""
        return self._board.follow if self._board else None

    def __enter__(self) -> Self:
        self._progress.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._progress.__exit__()

    def show_game(self, record: GameRecord) -> None:
        if self._board:
            from tiltyard.cli.terminal import out

            self._progress.__exit__()
            out.print(self._board.render())
        if not self._match.is_a_measurement:
            say(match_text.game_line(record))
        self._progress.update(self._tally.games, self._session.games_left, self._detail(self._session))
        for colour in Colour:
            self._show_failures(record, colour)
        self._suggest_snapshot(record)
        if (
            self._match.is_a_measurement
            and not record.facts.chance
            and record.number == self._match.first_repeat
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
