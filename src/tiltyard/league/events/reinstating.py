"""Taking back a withdrawal or a disqualification."""

from dataclasses import replace
from datetime import datetime

from tiltyard.competitions.places import is_open_to_all
from tiltyard.competitions.rounds import begin_stage
from tiltyard.competitions.stages import SWISS_PLAYER_LIMIT, Gauntlet, Knockout, RoundRobin, Swiss
from tiltyard.competitions.state import Status
from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.events import deadlines
from tiltyard.league.events.leaving import set_status
from tiltyard.league.events.models import Event, Registration, Stage
from tiltyard.league.events.states import load_state


def stage_missed(event: Event, registration: Registration, now: datetime) -> int | None:
    """The current stage's index, if only their status kept them out. It ranks a stage, so hold no lock."""
    stage = event.stages.last()
    if stage is None or _takes_part(stage, registration):
        return None
    state = load_state(event)
    state.competitors[registration.pk].status = Status.ACTIVE
    seeds = begin_stage(event.plan, replace(state, stages=state.stages[: stage.index]), now).seeds
    return stage.index if registration.pk in seeds else None


def bring_back(
    event: Event, actor: User, registration: Registration, missed: int | None, reason: str, now: datetime
) -> None:
    """The caller holds the event's lock. `missed` is what `stage_missed` gave."""
    registration.refresh_from_db()
    if registration.is_active or registration.entrant.deleted_at:
        raise RefusedError(f"{registration} is already taking part, or no longer has an account.")
    capacity = event.plan.entry.capacity
    if capacity and event.registrations.active().count() >= capacity:
        raise RefusedError(f"All {capacity} places are taken. Amend entry.capacity first.")
    remark = _seat(event, registration, missed, now)
    if not registration.memberships.exists():
        _bring_back_player(event, registration, now)
    event.registrations.filter(pk=registration.pk).update(commit="")
    set_status(event, actor, registration, Status.ACTIVE, f"{reason} {remark}".strip(), now)


def _takes_part(stage: Stage, registration: Registration) -> bool:
    return registration.pk in stage.seeds or is_open_to_all(stage.event.plan, stage.index)


def _seat(event: Event, registration: Registration, missed: int | None, now: datetime) -> str:
    """Adds them to a stage that began without them, where its format allows. Returns a sentence on that."""
    stage = event.stages.last()
    is_due = stage is not None and (registration.pk in stage.seeds or missed == stage.index)
    if stage and isinstance(rules := stage.plan, Gauntlet):
        has_time = stage.index == 0 and registration.lock is not None and registration.lock > now
        paired = stage.rounds.filter(pairings__first=registration).distinct().count()
        if (is_due or has_time) and paired < rules.round_count:
            deadlines.reopen(stage)
            if not has_time:
                deadlines.join_gauntlet(stage, registration)
            return "They get the games that they missed." + " Their forfeits stand." * bool(paired)
        if not is_due and stage.index == 0 and deadlines.takes_latecomers(event):
            return "They have no version that can play, and so need a later deadline."
    if stage is None or _takes_part(stage, registration):
        return ""
    is_full = isinstance(stage.plan, Swiss) and len(stage.seeds) >= SWISS_PLAYER_LIMIT
    is_closed = is_full or stage.finished_at or isinstance(stage.plan, Knockout | RoundRobin)
    if missed == stage.index and not is_closed:
        stage.seeds.append(registration.pk)
        stage.save(update_fields=["seeds"])
        return f"They enter {stage} late, and score nothing for the rounds that they missed."
    if not any(_takes_part(each, registration) for each in event.stages.all()):
        raise RefusedError(f"{stage} began without {registration}, and cannot take them now.")
    return f"Their earlier results stand. They are not in {stage}."


def _bring_back_player(event: Event, registration: Registration, now: datetime) -> None:
    """Withdrawing ended their membership, without which they could not flag, leave, or be told anything."""
    user = registration.entrant.user or registration.entrant.members.first()
    if user is None or event.membership_of(user):
        raise RefusedError(f"{registration} has no members left. They can start a new team.")
    if event.has_on_staff(user):
        raise RefusedError(f"{user.username} is now a judge or an organiser, who cannot take part.")
    event.memberships.create(
        user=user, registration=registration, rules_accepted=registration.rules_accepted, accepted_at=now
    )
