"""Runs a competition in memory, with no calendar: each round starts as the last one ends."""

from datetime import datetime, timedelta

from tiltyard.competitions import steps
from tiltyard.competitions.model import EntryRules, Plan
from tiltyard.competitions.rounds import begin_stage, no_pairing_note, pair_round
from tiltyard.competitions.stages import Ladder, PlayingStage
from tiltyard.competitions.state import Fixture, Progress, State
from tiltyard.faults import InputError
from tiltyard.games import Result

# For a ladder that would have ended by the calendar.
LADDER_ROUNDS = 10


def without_dates(plan: Plan, now: datetime) -> Plan:
    stages = []
    for stage in plan.stages:
        if not isinstance(stage, PlayingStage):
            raise InputError(f"{stage.title} runs only on the site. For one model, use `tiltyard evaluate`.")
        ladder = {"end": None, "rounds": stage.rounds or LADDER_ROUNDS} if isinstance(stage, Ladder) else {}
        stages.append(stage.model_copy(update={"start": None, "every": timedelta(0)} | ladder))
    return plan.model_copy(update={"start": now, "entry": EntryRules(), "stages": tuple(stages)})


def advance(plan: Plan, state: State, now: datetime) -> steps.Play | steps.Wait | steps.Finished:
    """Carries out steps until one needs games or time. The games of a Play are marked as playing."""
    while True:
        match step := steps.next_step(plan, state, now):
            case steps.BeginStage():
                state.stages.append(begin_stage(plan, state, now))
            case steps.PairRound():
                if paired := pair_round(plan, state, now):
                    stage = state.stages[-1]
                    while stage.unsettled and all(each.is_done for each in stage.unsettled[0].fixtures):
                        stage.settled += 1
                    stage.rounds.append(paired)
                else:
                    _end_stage(state, no_pairing_note(state.stages[-1]))
            case steps.EndStage(note):
                _end_stage(state, note)
            case steps.AddArmageddon(pairing, fixture):
                pairing.fixtures.append(fixture)
            case steps.Forfeit(fixture, result):
                fixture.forfeit = True
                finish(fixture, result)
            case steps.Postpone(fixture):
                fixture.progress = Progress.POSTPONED
            case steps.RunExternal():
                raise InputError("An external stage cannot run here.")
            case steps.Play(games):
                for _, fixture in games:
                    fixture.progress = Progress.PLAYING
                return step
            case _:
                return step


def finish(fixture: Fixture, result: Result) -> None:
    fixture.progress, fixture.result = Progress.DONE, result


def cancel(fixture: Fixture, now: datetime) -> None:
    fixture.progress, fixture.faults, fixture.faulted_at = Progress.WAITING, fixture.faults + 1, now


def _end_stage(state: State, note: str) -> None:
    stage = state.stages[-1]
    stage.finished, stage.note = True, note or stage.note
