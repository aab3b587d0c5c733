"""An event's rows as the State that competitions/ works on."""

import threading
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache

from django.db.models import Max, Q

from tiltyard.competitions import state as core
from tiltyard.competitions.model import Plan
from tiltyard.competitions.standings import Line, standings
from tiltyard.games import Result
from tiltyard.league.events.models import Event, Fixture, Pairing, Round

OPEN = (core.Progress.WAITING, core.Progress.PLAYING, core.Progress.POSTPONED)
# When a game ends, the first reader works the standings out and the others wait for that answer.
_turn = threading.Lock()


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
    for pairing, white, black, opening, armageddon, progress, result, *rest in rows.values_list(
        "pairing", "white", "black", "opening", "armageddon", "progress", "result",
        "forfeit", "faults", "faulted_at", "pk", "game",
    ):  # fmt: skip
        by_pairing[pairing].append(
            core.Fixture(
                white, black, opening or None, armageddon, core.Progress(progress), Result(result), *rest
            )
        )
    return by_pairing


@dataclass
class Snapshot:
    """Shared between requests, so never changed."""

    plan: Plan
    state: core.State
    _lines: dict[int, list[Line]] = field(default_factory=dict)

    def lines(self, index: int) -> list[Line]:
        with _turn:
            if index not in self._lines:
                self._lines[index] = standings(self.plan, self.state, index)
        return self._lines[index]


def stamp(event: Event) -> str:
    """Differs after every change that a reader could see."""
    unfinished = event.fixtures.filter(progress__in=OPEN)
    faulted = unfinished.aggregate(at=Max("faulted_at"))["at"]
    return f"{event.revision}-{unfinished.count()}-{faulted.timestamp() if faulted else 0}"


def snapshot(event: Event) -> Snapshot:
    key = (event.pk, event.created_at, stamp(event))
    with _turn:
        return _snapshot(*key)


@lru_cache(maxsize=3)
def _snapshot(event_id: int, created_at: datetime, stamp: str) -> Snapshot:
    event = Event.objects.get(pk=event_id)
    return Snapshot(event.plan, load_state(event))
