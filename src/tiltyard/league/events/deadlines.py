"""A later deadline for one team.

A gauntlet that opens the competition goes ahead without the team, which gets the same games afterwards.
Any other stage that follows the lock waits for it.
"""

from dataclasses import replace
from datetime import datetime

from django.db.models import F

from tiltyard.competitions import state as core
from tiltyard.competitions import steps
from tiltyard.competitions.gauntlet import pair_gauntlet
from tiltyard.competitions.stages import ExternalStage, Gauntlet, Ladder
from tiltyard.league.events import fixtures, pairings
from tiltyard.league.events.models import Event, Pairing, Registration, Stage
from tiltyard.league.events.states import load_state

_PLAYED_AGAIN = "The team has been given a later deadline, so this game does not count."


def why_not_extend(event: Event) -> str | None:
    if not event.plan.entry.lock or event.plan.plays_best_version:
        return "Only a competition in which versions lock can give a team longer."
    following = [index for index in range(len(event.plan.stages)) if _follows_lock(event, index)]
    if not following:
        return "No stage follows the lock, so a later version would never play."
    begun = event.stages.count()
    if begun > max(following[0], int(takes_latecomers(event))):
        return f"{event.plan.stages[begun - 1].title} has begun, and cannot take a later version."
    return None


def takes_latecomers(event: Event) -> bool:
    return isinstance(event.plan.stages[0], Gauntlet) and event.plan.entry.lock is not None


def awaited(event: Event, now: datetime) -> dict[int, datetime]:
    """When each team locks that still has time."""
    teams = event.registrations.active().exclude(deadline=None)
    return {team.pk: team.lock for team in teams if team.lock and team.lock > now}


def hold_back(event: Event, state: core.State, step: steps.Step, now: datetime) -> steps.Step:
    """The step, or a wait in its place."""
    index = len(state.stages)
    is_early = takes_latecomers(event) and index == (0 if isinstance(step, steps.BeginStage) else 1)
    if isinstance(step, steps.BeginStage):
        must_wait = _follows_lock(event, index) and not is_early
    else:
        must_wait = isinstance(step, steps.EndStage) and is_early
    if must_wait and (locks := awaited(event, now)):
        return steps.Wait("A team has a later deadline. Its version locks", min(locks.values()))
    return step


def seat_latecomers(event: Event, now: datetime) -> None:
    """The caller holds the event's lock."""
    stage = event.stages.filter(index=0, finished_at=None).first() if takes_latecomers(event) else None
    if stage is None:
        return
    absent = event.registrations.active().exclude(version=None).exclude(pk__in=stage.seeds)
    for team in absent:
        if team.lock and team.lock <= now:
            join_gauntlet(stage, team)


def join_gauntlet(stage: Stage, team: Registration) -> None:
    """Gives the team its games in each round that was paired without it."""
    event = stage.event
    if team.pk not in stage.seeds:
        stage.seeds.append(team.pk)
        stage.save(update_fields=["seeds"])
    state = load_state(event, whole=False)
    state.competitors[team.pk].status = core.Status.ACTIVE
    if begun := Pairing.objects.filter(round__stage=stage, first=team).first():
        state.competitors[team.pk].version = begun.first_version_id
    for row in stage.rounds.exclude(pairings__first=team):
        earlier = [core.Round(number, row.started_at, []) for number in range(1, row.number)]
        alone = replace(
            state, stages=[*state.stages[:-1], core.StageState([team.pk], row.started_at, earlier)]
        )
        pairings.add_pairings(row, pair_gauntlet(event.plan, alone, stage.index))
    _note_ruling(event)


def leave_gauntlet(event: Event, team: Registration, now: datetime) -> None:
    """For a team that is given longer once the run has begun, or even ended."""
    if (stage := event.stages.filter(index=0).first()) is None or not takes_latecomers(event):
        return
    own = Pairing.objects.filter(round__stage=stage, first=team)
    for fixture in event.fixtures.filter(pairing__in=own):
        fixtures.annul(fixture, _PLAYED_AGAIN, now)
    own.delete()
    stage.seeds = [each for each in stage.seeds if each != team.pk]
    reopen(stage)


def reopen(stage: Stage) -> None:
    """The latest stage, for a team that has games still to play in it."""
    stage.finished_at, stage.note = None, ""
    stage.save()
    Event.objects.filter(pk=stage.event_id).update(phase=Event.Phase.RUNNING)
    _note_ruling(stage.event)


def _follows_lock(event: Event, index: int) -> bool:
    return not isinstance(event.plan.stages[index], Ladder | ExternalStage)


def _note_ruling(event: Event) -> None:
    """Rounds that were over have changed, so no snapshot may keep them."""
    Event.objects.filter(pk=event.pk).update(rulings=F("rulings") + 1, revision=F("revision") + 1)
