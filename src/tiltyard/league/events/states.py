"""An event's rows as the State that competitions/ works on."""

import gc
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from django.db.models import Q

from tiltyard.competitions import state as core
from tiltyard.games import Result
from tiltyard.league.events.models import Event, Fixture, Pairing, Round

OPEN = (core.Progress.WAITING, core.Progress.PLAYING, core.Progress.POSTPONED)
# Quicker than calling the enums, which counts at a hundred thousand rows.
_PROGRESS, _RESULTS = {each.value: each for each in core.Progress}, {each.value: each for each in Result}


def load_state(event: Event, *, whole: bool = True, earlier: core.State | None = None) -> core.State:
    """Unless `whole`, only the pairings that next_step reads are loaded: a season has tens of thousands.

    The settled rounds of `earlier` are shared rather than read again. No ruling may have come since.
    """
    stages = {
        row.pk: core.StageState(
            row.seeds, row.started_at, [], bool(row.finished_at), row.note, row.qualifiers
        )
        for row in event.stages.all()
    }
    for stage, before in zip(stages.values(), earlier.stages if earlier else (), strict=False):
        stage.rounds, stage.settled = before.rounds[: before.settled], before.settled
    rounds = {}
    for each in Round.objects.filter(stage__in=stages).order_by("number"):
        if each.number > stages[each.stage_id].settled:
            rounds[each.pk] = core.Round(each.number, each.started_at, [])
            stages[each.stage_id].rounds.append(rounds[each.pk])
    if rounds and not whole:
        unfinished = event.fixtures.filter(progress__in=OPEN).values_list("pairing__round", flat=True)
        rounds = {pk: rounds[pk] for pk in {max(rounds), *unfinished.distinct()} if pk in rounds}
    numbers = (earlier.version_numbers if earlier else {}) | _fill(rounds)
    for stage in stages.values():
        _note_settled(stage)
    # Read last, so that it holds everyone whom the rows above name.
    competitors = _competitors(event)
    is_cancelled = event.phase == Event.Phase.CANCELLED
    return core.State(competitors, list(stages.values()), event.paused, is_cancelled, numbers)


def load_pairing(row: Pairing) -> core.Pairing:
    """Its players and games, without its versions."""
    return core.Pairing(row.first_id, row.second_id, {}, _fixtures(Q(pairing=row))[row.pk], row.pk)


@contextmanager
def _uncollected() -> Iterator[None]:
    """Looking for garbage among rows that are all kept would take a third of a large season's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_uncollected()
def _fill(rounds: dict[int, core.Round]) -> dict[int | None, int]:
    """Adds their pairings. Returns the numbers of the versions in them."""
    fixtures, numbers = _fixtures(Q(pairing__round__in=rounds)), {}
    rows = Pairing.objects.filter(round__in=rounds).order_by("board")
    sides = ("first", "first_version", "first_version__number")
    columns = ("pk", "round", *sides, *(name.replace("first", "second") for name in sides))
    for pk, round_id, first, its, number, second, other, other_number in rows.values_list(
        *columns
    ).iterator():
        seated = {first: its, second: other} if second else {first: its}
        numbers[its], numbers[other] = number, other_number
        rounds[round_id].pairings.append(core.Pairing(first, second, seated, fixtures[pk], pk))
    numbers.pop(None, None)
    return numbers


def _fixtures(which: Q) -> dict[int, list[core.Fixture]]:
    by_pairing = defaultdict(list)
    openings: dict[str, str | None] = {"": None}
    rows = Fixture.objects.filter(which).order_by("pk").values_list(
        "pairing", "white", "black", "opening", "armageddon", "progress", "result",
        "forfeit", "faults", "faulted_at", "id", "game",
    )  # fmt: skip
    for row in rows.iterator():
        pairing, white, black, opening, armageddon, progress, result = row[:7]
        shared = openings.setdefault(opening, opening)
        by_pairing[pairing].append(
            core.Fixture(white, black, shared, armageddon, _PROGRESS[progress], _RESULTS[result], *row[7:])
        )
    return by_pairing


def _note_settled(stage: core.StageState) -> None:
    """A running stage's last round is never settled, since an armageddon may be added to it."""
    for each in stage.unsettled[: None if stage.finished else -1]:
        if not all(fixture.is_done for fixture in each.fixtures):
            break
        stage.settled += 1


def _competitors(event: Event) -> dict[int, core.Competitor]:
    columns = ("pk", "entrant__name", "version", "version__created_at", "entry__rating", "status", "house")
    rows = event.registrations.order_by("pk").values_list(*columns)
    return {
        pk: core.Competitor(pk, name, version, submitted, rating, core.Status(status), house)
        for pk, name, version, submitted, rating, status, house in rows
    }
