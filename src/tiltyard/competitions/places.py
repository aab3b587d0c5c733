"""Where an entrant stands in a competition as a whole. Everything that tells them asks here."""

from dataclasses import dataclass
from enum import StrEnum

from tiltyard.competitions.knockout import winner
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import ExternalStage, Knockout, Ladder
from tiltyard.competitions.state import State, Status


class Place(StrEnum):
    # The first stage has not begun.
    ENTERED = "entered"
    PLAYING = "playing"
    # Their stage is over for them, and the next has not been seeded.
    WAITING = "waiting"
    KNOCKED_OUT = "knocked out"
    # The stage began without them.
    NOT_SEEDED = "not seeded"
    FINISHED = "finished"
    CANCELLED = "cancelled"
    WITHDRAWN = "withdrawn"
    DISQUALIFIED = "disqualified"

    @property
    def is_in(self) -> bool:
        """Whether they may have games ahead of them."""
        return self in (Place.ENTERED, Place.PLAYING, Place.WAITING)


@dataclass(frozen=True)
class Places:
    """It reads only the current stage."""

    by_competitor: dict[int, Place]
    # For those with a game still open: the version that was paired for it.
    paired_versions: dict[int, int | None]


def places(plan: Plan, state: State) -> Places:
    paired = {
        competitor: version
        for stage in state.stages[-1:]
        for each in stage.unsettled
        for pairing in each.pairings
        if not (state.cancelled or all(fixture.is_done for fixture in pairing.fixtures))
        for competitor, version in pairing.versions.items()
    }
    of_active = _of_the_active(plan, state)
    return Places(
        {
            number: of_active[number] if each.status is Status.ACTIVE else Place(each.status.value)
            for number, each in state.competitors.items()
        },
        paired,
    )


def is_open_to_all(plan: Plan, index: int) -> bool:
    """Whether a stage takes entrants who were not among its seeds."""
    stage = plan.stages[index]
    return (
        plan.is_open_to_all(index)
        if isinstance(stage, ExternalStage)
        else isinstance(stage, Ladder) and not index
    )


def _of_the_active(plan: Plan, state: State) -> dict[int, Place]:
    if state.cancelled or not state.stages:
        return dict.fromkeys(state.competitors, Place.CANCELLED if state.cancelled else Place.ENTERED)
    index, stage = len(state.stages) - 1, state.stages[-1]
    is_last = index + 1 == len(plan.stages)
    over = Place.FINISHED if is_last else Place.WAITING
    found = dict.fromkeys(state.competitors, Place.NOT_SEEDED)
    taking_part = state.competitors if is_open_to_all(plan, index) else stage.seeds
    found |= dict.fromkeys(taking_part, over if stage.finished else Place.PLAYING)
    for each in stage.rounds if isinstance(plan.stages[index], Knockout) else ():
        for pairing in each.pairings:
            if pairing.second is not None and (won := winner(pairing)) is not None:
                beaten = pairing.second if won == pairing.first else pairing.first
                found[beaten] = Place.KNOCKED_OUT if is_last else Place.WAITING
    return found
