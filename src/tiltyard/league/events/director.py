"""Carries out a competition's steps against the database.

Each step is one transaction under the event's lock, decided afresh from the rows. So the director can be
killed at any moment, or run twice at once, and no game is made or counted twice.
"""

import secrets
import time
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import F, OuterRef, Subquery

from tiltyard.competitions import state as core
from tiltyard.competitions import steps
from tiltyard.competitions.rounds import begin_stage, no_pairing_note, pair_round
from tiltyard.competitions.stages import Gauntlet
from tiltyard.league import database
from tiltyard.league.entries.models import Version
from tiltyard.league.events import audit, deadlines, fixtures, pairings, pins, references, trials
from tiltyard.league.events.models import Event, Stage
from tiltyard.league.events.plugins import runner_of
from tiltyard.league.events.states import load_state

# A change wakes the director at once. This is only for a wake-up that was somehow lost.
_LOOK_AGAIN = timedelta(seconds=60)
_ASK_RUNNER_AGAIN = timedelta(seconds=3)


def advance(event_id: int, now: datetime) -> None:
    """Takes every step that is due."""
    event = Event.objects.get(pk=event_id)
    is_due = now >= event.begins_at
    if event.phase == Event.Phase.UPCOMING and is_due and not event.paused:
        pins.check_commits(event.registrations.active(), now)
        pins.remove_unqualified(event, now)
    while event.phase == Event.Phase.CANCELLED and fixtures.stop_some(event, now):
        _give_way()
    while step := _take_step(event_id, now):
        if isinstance(step, steps.PairRound | steps.BeginStage):
            _take_slow_step(event_id, now)
        elif isinstance(step, steps.Play) and len(step.games) > fixtures.BATCH:
            _launch_many(event_id, now)
    while trials.tend(event_id, now):
        _give_way()


@transaction.atomic
def _take_step(event_id: int, now: datetime) -> steps.Step | None:
    """Returns None when there is nothing more to do."""
    event = Event.objects.locked(event_id)
    if not event.is_live:
        return None
    deadlines.seat_latecomers(event, now)
    match step := _next_step(event, load_state(event, whole=False), now):
        case steps.Wait():
            # Trials begin at the start, which no step waits for.
            _wait(event, step, min(each for each in (event.plan.start, now + _LOOK_AGAIN) if each > now))
            return None
        case steps.RunExternal():
            if not _ask_runner(event, now):
                return None
        case steps.Play(games) if len(games) <= fixtures.BATCH:
            fixtures.launch(event, games)
            return step
        case steps.PairRound() | steps.BeginStage() | steps.Play():
            return step
        case steps.AddArmageddon(pairing, fixture):
            pairings.add_fixtures(event.pk, [(pairing.id, fixture)])
        case steps.Forfeit(fixture, result):
            fixtures.forfeit(fixture.id, result, now)
        case steps.Postpone(fixture):
            fixtures.postpone(event, fixture.id, now)
        case steps.EndStage(note):
            _end_stage(event, note, now)
        case steps.Finished():
            _update(event, phase=Event.Phase.PROVISIONAL, waiting_for="", waiting_until=None, wake_at=None)
            audit.record(event, None, "finished", "Results are provisional until they are confirmed.", now)
    _update(event)
    return step


def _next_step(event: Event, state: core.State, now: datetime) -> steps.Step:
    return deadlines.hold_back(event, state, steps.next_step(event.plan, state, now), now)


def _take_slow_step(event_id: int, now: datetime) -> None:
    """Pairing can take minutes, so it holds no lock. Its answer is dropped if anything has changed."""
    seen = Event.objects.get(pk=event_id)
    plan, state = seen.plan, load_state(seen)
    step = _next_step(seen, state, now)
    begun = begin_stage(plan, state, now) if isinstance(step, steps.BeginStage) else None
    paired = pair_round(plan, state, now) if isinstance(step, steps.PairRound) else None
    with transaction.atomic():
        event = Event.objects.locked(event_id)
        if event.revision != seen.revision or not event.is_live:
            return
        if begun:
            _add_stage(event, len(state.stages), begun)
        elif paired:
            pairings.add_round(_current_stage(event), paired)
        elif isinstance(step, steps.PairRound):
            _end_stage(event, no_pairing_note(state.stages[-1]), now)
        _update(event, phase=Event.Phase.RUNNING if begun else event.phase)


def _launch_many(event_id: int, now: datetime) -> None:
    """A batch to a transaction. It gives up if anything has changed, or another director is at work."""
    seen = Event.objects.get(pk=event_id)
    step = steps.next_step(seen.plan, load_state(seen, whole=False), now)
    games = step.games if isinstance(step, steps.Play) else []
    for start in range(0, len(games), fixtures.BATCH):
        batch = games[start : start + fixtures.BATCH]
        with transaction.atomic():
            event = Event.objects.locked(event_id)
            rows = event.fixtures.filter(
                pk__in=[game.id for _, game in batch], progress=core.Progress.WAITING
            )
            as_seen = {game.id: game.game for _, game in batch}
            if event.revision != seen.revision or dict(rows.values_list("pk", "game")) != as_seen:
                return
            fixtures.launch(event, batch)
        _give_way()


def _give_way() -> None:
    """SQLite keeps no queue of writers: each looks again after up to 0.1 s."""
    if not database.is_postgresql():
        time.sleep(0.1)


def _update(event: Event, **changes: object) -> None:
    Event.objects.filter(pk=event.pk).update(revision=F("revision") + 1, **changes)


def _wait(event: Event, step: steps.Wait, latest: datetime) -> None:
    wake_at = min(step.until or latest, latest)
    Event.objects.filter(pk=event.pk).update(
        waiting_for=step.reason, waiting_until=step.until, wake_at=wake_at
    )


def _add_stage(event: Event, index: int, begun: core.StageState) -> None:
    if index == 0 and event.plan.played.is_plugin:
        event.competition.game_key = event.plan.played.key
        event.competition.save(update_fields=["game_key"])
    late = (
        deadlines.awaited(event, begun.started_at) if index == 0 and deadlines.takes_latecomers(event) else {}
    )
    stage = event.stages.create(
        index=index,
        seeds=[each for each in begun.seeds if each not in late],
        note=begun.note,
        secret=secrets.token_hex(16) if isinstance(event.plan.stages[index], Gauntlet) else "",
        started_at=begun.started_at,
    )
    references.seat_fixed_agents(stage, begun.started_at)
    audit.record(event, None, "began", f"{stage}. {begun.note}".strip(), begun.started_at)


def _ask_runner(event: Event, now: datetime) -> bool:
    stage = _current_stage(event)
    runner = runner_of(stage)
    qualified = runner.advance(stage, now) if runner else None
    if qualified is None:
        _wait(event, steps.Wait(runner.waiting_for(stage, now) if runner else ""), now + _ASK_RUNNER_AGAIN)
        return False
    teams = dict(event.registrations.active().values_list("entry", "pk"))
    stage.qualifiers = [teams[version.entry_id] for version in qualified if version.entry_id in teams]
    if not any(each.format == stage.plan.format for each in event.plan.stages[stage.number :]):
        best = Version.objects.filter(pk__in=[each.pk for each in qualified], entry=OuterRef("entry"))
        event.registrations.filter(pk__in=stage.qualifiers).update(
            version=Subquery(best.values("pk")), pinned=True
        )
    stage.save()
    _end_stage(event, "", now)
    return True


def _end_stage(event: Event, note: str, now: datetime) -> None:
    stage = _current_stage(event)
    stage.finished_at, stage.note = now, note or stage.note
    stage.save()
    audit.record(event, None, "ended", f"{stage}. {note}".strip(), now)


def _current_stage(event: Event) -> Stage:
    return event.stages.latest("index")
