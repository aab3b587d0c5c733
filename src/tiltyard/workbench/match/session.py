"""One sitting of a match: it takes up what the files hold, plays what is missing, and keeps the score."""

import threading
from collections.abc import Callable, Generator
from contextlib import closing
from functools import cached_property
from typing import TYPE_CHECKING

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.games import Termination
from tiltyard.records.events import Event
from tiltyard.records.game import GameRecord
from tiltyard.scoring.sprt_length import games_left
from tiltyard.scoring.tally import Tally
from tiltyard.work.pool import Pool
from tiltyard.workbench.agents import is_revision
from tiltyard.workbench.match.failures import Failures
from tiltyard.workbench.match.playing import Match, play_games, prepare
from tiltyard.workbench.match.setup import MatchRequest

if TYPE_CHECKING:
    from tiltyard.workbench.profiling import Profiles


class Session:
    """The caller holds `request.files.claimed()`."""

    def __init__(
        self, request: MatchRequest, match: Match, pool: Pool, notify: Callable[[str], None]
    ) -> None:
        self.request, self.match, self._pool = request, match, pool
        self.tally, self.failures = Tally(match.test), Failures()
        self.fitting = prepare(pool, match)
        self._played = request.files.begin(match, pool.sandbox_name, self._count, notify)

    @cached_property
    def profiles(self) -> "Profiles":
        from tiltyard.workbench.profiling import Profiles

        return Profiles()

    @property
    def is_over(self) -> bool:
        return bool(self.tally.verdict) or self.match.is_settled or self.tally.games >= self.match.games

    @property
    def games_left(self) -> int:
        """For a sequential test, an estimate."""
        left, tally = self.match.games - self.tally.games, self.tally
        return min(left, games_left(tally.test, tally.pairs, tally.llr)) if tally.test else left

    @property
    def failure_warning(self) -> str:
        return self.failures.warning(*self.match.side_names)

    def games(
        self, concurrency: int | None, stop: threading.Event, on_event: Callable[[Event], None] | None = None
    ) -> Generator[GameRecord, None, None]:
        """Yields each game once it is saved. Raises PlatformFault if one is cancelled twice."""
        self._require_starters()
        for last in self.match.barriers:
            if self.is_over or stop.is_set():
                return
            cancelled = None
            games = play_games(
                self._pool,
                self.match,
                concurrency=concurrency,
                stop=stop,
                played=self._played,
                on_event=on_event,
                last=last,
            )
            with closing(games):
                for record in games:
                    self.request.files.write(record)
                    if record.termination is Termination.CANCELLED:
                        cancelled = record
                        continue
                    self._played.add(record.number)
                    self._count(record)
                    yield record
                    self._require_starters()
                    if self.tally.verdict or self.match.is_settled:
                        return
            if cancelled:
                way_on = " Add --resume to go on." if self.request.files.jsonl else ""
                raise PlatformFault(
                    f"game {cancelled.number} was cancelled, and nobody lost it. {cancelled.reason}{way_on}"
                )

    def _count(self, record: GameRecord) -> None:
        for counter in (self.tally, self.failures, self.match):
            counter.add(record)
        if self.request.profile:
            self.profiles.add(record)

    def _require_starters(self) -> None:
        if not (self.match.is_a_measurement and (found := self.failures.non_starter())):
            return
        side, record, failure = found
        last_words = "".join(f"\n  {line}" for line in failure.output.strip().splitlines()[-1:])
        raise RefusedError(
            f"{record.name_of(failure.colour)} cannot start, so these games would measure nothing. "
            f"{failure.reason}{last_words}{self._what_it_may_lack(side)}"
        )

    def _what_it_may_lack(self, side: int) -> str:
        request = self.request
        if request.lend_ignored or not is_revision((request.first, request.second)[side]):
            return ""
        return (
            "\nA revision lacks what git ignores, such as weights. --lend-ignored gives it the work tree's."
        )
