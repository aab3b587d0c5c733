"""Each event's state and standings, kept between requests. One event's work never holds up another's."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache

from django.db.models import Count, Max, Q

from tiltyard.competitions.ladder import LadderResults, ladder_results
from tiltyard.competitions.places import Places, places
from tiltyard.competitions.stages import Ladder
from tiltyard.competitions.standings import Line, standings
from tiltyard.competitions.state import Progress, StageState, State
from tiltyard.league.events.models import Event
from tiltyard.league.events.states import OPEN, load_state

_EVENTS_KEPT = 8
# Beyond this many pairings, the web process rests this many times as long as it took to rank them.
_LARGE, _REST_PER_WORK = 2000, 10


def snapshot(event: Event) -> "Snapshot":
    kept = _kept(event.pk, event.created_at)
    # When a game ends, the first reader loads it and the others wait for that answer.
    with kept.turn:
        if kept.snapshot is None or not kept.snapshot.will_do_for(event):
            kept.snapshot = Snapshot(event, kept.snapshot)
        return kept.snapshot


class Snapshot:
    """Shared between requests, so its state is never changed."""

    def __init__(self, event: Event, earlier: "Snapshot | None" = None) -> None:
        began = time.monotonic()
        self.revision, self._games = event.revision, _open_games(event)
        self._rulings: int = event.rulings
        if earlier and earlier._rulings != event.rulings:
            earlier = None
        self.plan = event.plan
        self.state: State = load_state(event, earlier=earlier.state if earlier else None)
        self._fits: dict[int, _Fit] = earlier._fits if earlier else {}
        self._is_large = (
            sum(len(each.pairings) for stage in self.state.stages for each in stage.rounds) > _LARGE
        )
        self._progress = [_progress(stage) for stage in self.state.stages]
        self._lines: dict[int, tuple[LadderResults | None, list[Line]]] = {}
        self._turn = threading.Lock()
        self._made_at = time.monotonic()
        self._cost_s = self._made_at - began

    @property
    def stamp(self) -> str:
        """Differs after every change that a reader could see."""
        if self.state.stages:
            self._results(len(self.state.stages) - 1)
        return f"{self.revision}-{self._games}-{[fit.progress for fit in list(self._fits.values())]}"

    @cached_property
    def places(self) -> Places:
        return places(self.plan, self.state)

    def lines(self, index: int) -> list[Line]:
        results = self._results(index)
        with self._turn:
            if index not in self._lines or self._lines[index][0] is not results:
                began = time.monotonic()
                self._lines[index] = results, standings(self.plan, self.state, index, results)
                self._cost_s += time.monotonic() - began
            return self._lines[index][1]

    def will_do_for(self, event: Event) -> bool:
        """In a large season, the results of a running round may show late."""
        if self.revision != event.revision:
            return False
        is_recent = time.monotonic() - self._made_at < self._cost_s * _REST_PER_WORK
        return (self._is_large and is_recent) or self._games == _open_games(event)

    def _results(self, index: int) -> LadderResults | None:
        rules = self.plan.stages[index]
        if not isinstance(rules, Ladder):
            return None
        return self._fits.setdefault(index, _Fit()).results(
            self._progress[index],
            lambda: ladder_results(rules, self.state, index),
            may_be_late=self._is_large and not self.state.stages[index].finished,
        )


class _Fit:
    """A ladder's results, which outlive every change but to its games."""

    def __init__(self) -> None:
        self.progress: object = None
        self._results: LadderResults | None = None
        self._turn = threading.Lock()
        self._rests_until = 0.0

    def results(
        self, progress: object, work: Callable[[], LadderResults], *, may_be_late: bool
    ) -> LadderResults:
        """If they may be late, the reader gets those at hand while a thread works out the next."""
        if may_be_late and self._results:
            if progress != self.progress and time.monotonic() >= self._rests_until:
                self._rests_until = float("inf")
                threading.Thread(
                    target=self._renew, args=(progress, work), name="ladder", daemon=True
                ).start()
            return self._results
        return self._renew(progress, work)

    def _renew(self, progress: object, work: Callable[[], LadderResults]) -> LadderResults:
        with self._turn:
            began = time.monotonic()
            try:
                if self._results is None or progress != self.progress:
                    self._results, self.progress = work(), progress
                return self._results
            finally:
                self._rests_until = time.monotonic() + (time.monotonic() - began) * _REST_PER_WORK


@dataclass
class _Kept:
    turn: threading.Lock = field(default_factory=threading.Lock)
    snapshot: Snapshot | None = None


@lru_cache(_EVENTS_KEPT)
def _kept(event_id: int, created_at: datetime) -> _Kept:
    return _Kept()


def _progress(stage: StageState) -> tuple[int, int]:
    """Differs once a game has ended. Without a ruling, no result changes."""
    return len(stage.rounds), sum(not game.is_done for each in stage.unsettled for game in each.fixtures)


def _open_games(event: Event) -> str:
    """Differs once a game has begun, ended or been cancelled."""
    figures = event.fixtures.filter(progress__in=OPEN).aggregate(
        open=Count("pk"), playing=Count("pk", filter=Q(progress=Progress.PLAYING)), newest=Max("game")
    )
    return "-".join(map(str, figures.values()))
