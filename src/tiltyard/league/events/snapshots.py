"""An event's rows as the State that competitions/ works on."""

import threading
import time
from collections import defaultdict
from datetime import datetime

from django.db.models import Max, Q

from tiltyard.competitions import state as core
from tiltyard.competitions.standings import Line, standings
from tiltyard.games import Result
from tiltyard.league.events.models import Event, Fixture, Pairing, Round

OPEN = (core.Progress.WAITING, core.Progress.PLAYING, core.Progress.POSTPONED)
# When a game ends, the first reader works the standings out and the others wait for that answer.
_turn = threading.Lock()
_kept: dict[tuple[int, datetime], "Snapshot"] = {}
_EVENTS_KEPT = 8
# Beyond this many pairings, the web process rests this many times as long as it took to rank them.
_LARGE, _REST_PER_WORK = 2000, 10


def load_state(event: Event, *, whole: bool = True) -> core.State:
    """Unless `whole`, only the pairings that next_step reads are loaded: a season has tens of thousands."""
    stages = {
        row.pk: core.StageState(
            row.seeds, row.started_at, [], bool(row.finished_at), row.note, row.qualifiers
        )
        for row in event.stages.all()
    }
    rounds = {}
    for each in Round.objects.filter(stage__in=stages).order_by("number"):
        rounds[each.pk] = core.Round(each.number, each.started_at, [])
        stages[each.stage_id].rounds.append(rounds[each.pk])
    wanted = set(rounds)
    if rounds and not whole:
        unfinished = event.fixtures.filter(progress__in=OPEN).values_list("pairing__round", flat=True)
        wanted &= {max(rounds), *unfinished}

    fixtures = _fixtures(Q(pairing__round__in=wanted))
    columns = ("pk", "round", "first", "second", "first_version", "second_version")
    for pk, round_id, first, second, *versions in (
        Pairing.objects.filter(round__in=wanted).order_by("board").values_list(*columns)
    ):
        seated = {each: version for each, version in zip((first, second), versions, strict=True) if each}
        rounds[round_id].pairings.append(core.Pairing(first, second, seated, fixtures[pk], pk))
    # Read last, so that it holds everyone whom the rows above name.
    return core.State(_competitors(event), list(stages.values()), event.paused)


def _competitors(event: Event) -> dict[int, core.Competitor]:
    columns = ("pk", "entrant__name", "version", "version__created_at", "entry__rating", "status", "house")
    return {
        pk: core.Competitor(pk, name, version, submitted, rating, core.Status(status), house)
        for pk, name, version, submitted, rating, status, house in event.registrations.order_by(
            "pk"
        ).values_list(*columns)
    }


def _fixtures(which: Q) -> dict[int, list[core.Fixture]]:
    by_pairing = defaultdict(list)
    rows = Fixture.objects.filter(which).order_by("pk")
    for row in rows.values_list(
        "id", "pairing", "white", "black", "opening", "armageddon", "progress", "result", "forfeit",
        "faults", "faulted_at", "game", named=True,
    ):  # fmt: skip
        by_pairing[row.pairing].append(
            core.Fixture(
                row.white,
                row.black,
                row.opening or None,
                row.armageddon,
                core.Progress(row.progress),
                Result(row.result),
                row.forfeit,
                row.faults,
                row.faulted_at,
                row.id,
                row.game,
            )
        )
    return by_pairing


class Snapshot:
    """Shared between requests, so its state is never changed."""

    def __init__(self, event: Event) -> None:
        began = time.monotonic()
        self.revision, self.stamp = event.revision, _stamp(event)
        self.plan, self.state = event.plan, load_state(event)
        self._lines: dict[int, list[Line]] = {}
        self._made_at = time.monotonic()
        self._cost_s = self._made_at - began

    def lines(self, index: int) -> list[Line]:
        with _turn:
            if index not in self._lines:
                began = time.monotonic()
                self._lines[index] = standings(self.plan, self.state, index)
                self._cost_s += time.monotonic() - began
        return self._lines[index]

    def will_do_for(self, event: Event) -> bool:
        """A large season takes seconds to rank, so there the results of a running round may show late."""
        if self.revision != event.revision:
            return False
        is_large = sum(len(each.pairings) for stage in self.state.stages for each in stage.rounds) > _LARGE
        is_recent = time.monotonic() - self._made_at < self._cost_s * _REST_PER_WORK
        return (is_large and is_recent) or self.stamp == _stamp(event)


def snapshot(event: Event) -> Snapshot:
    key = (event.pk, event.created_at)
    with _turn:
        found = _kept.pop(key, None)
        _kept[key] = found if found and found.will_do_for(event) else Snapshot(event)
        if len(_kept) > _EVENTS_KEPT:
            del _kept[next(iter(_kept))]
        return _kept[key]


def _stamp(event: Event) -> str:
    """Differs after every change that a reader could see."""
    unfinished = event.fixtures.filter(progress__in=OPEN)
    faulted = unfinished.aggregate(at=Max("faulted_at"))["at"]
    return f"{event.revision}-{unfinished.count()}-{faulted.timestamp() if faulted else 0}"
