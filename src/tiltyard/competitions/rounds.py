"""Seeds a stage and pairs its rounds. These take time, so next_step only asks for them."""

from datetime import datetime

from tiltyard.competitions.gauntlet import pair_gauntlet
from tiltyard.competitions.knockout import pair_knockout
from tiltyard.competitions.ladder import pair_ladder
from tiltyard.competitions.model import Plan
from tiltyard.competitions.openings import opening_for
from tiltyard.competitions.stages import (
    SWISS_PLAYER_LIMIT,
    Gauntlet,
    Knockout,
    Ladder,
    PlayingStage,
    RoundRobin,
    Swiss,
)
from tiltyard.competitions.standings import crosstable, standings
from tiltyard.competitions.state import Fixture, Pairing, Round, StageState, State
from tiltyard.scoring.schedules import knockout_length, pair_round_robin, round_robin_length
from tiltyard.scoring.swiss import pair_swiss


def planned_rounds(rules: PlayingStage, players: int) -> int | None:
    """None for a ladder that ends by the calendar. A Swiss is cut to the rounds that its field can fill."""
    if isinstance(rules, Swiss):
        return min(rules.rounds, round_robin_length(players))
    if isinstance(rules, RoundRobin):
        return rules.cycles * round_robin_length(players)
    if isinstance(rules, Gauntlet):
        return rules.round_count if players else 0
    return rules.rounds if isinstance(rules, Ladder) else knockout_length(players)


def begin_stage(plan: Plan, state: State, now: datetime) -> StageState:
    """The next stage, seeded by rating if it is the first, and otherwise by the one before."""
    index = len(state.stages)
    if index == 0:
        order, advance = sorted(state.competitors.values(), key=lambda each: (-each.rating, each.id)), None
    else:
        lines = standings(plan, state, index - 1)
        order = [line.competitor for line in lines if not (line.card and line.card.needs)]
        advance = plan.stages[index - 1].advance
    seeds = [each.id for each in order if each.can_play and not each.house][:advance]
    if isinstance(plan.stages[index], Swiss) and len(seeds) > SWISS_PLAYER_LIMIT:
        note = f"A Swiss takes at most {SWISS_PLAYER_LIMIT} players, so only the top seeds play."
        return StageState(seeds[:SWISS_PLAYER_LIMIT], now, note=note)
    return StageState(seeds, now)


def pair_round(plan: Plan, state: State, now: datetime) -> Round | None:
    """The current stage's next round, or None when no legal pairing exists."""
    index = len(state.stages) - 1
    rules, number = plan.stages[index], len(state.stages[index].rounds) + 1
    assert isinstance(rules, PlayingStage)
    if isinstance(rules, Gauntlet):
        paired = pair_gauntlet(plan, state, index)
        return Round(number, now, paired) if paired else None
    pairs = _pairs(rules, state, index, plan.seed)
    if pairs is None:
        return None
    opening = opening_for(plan, index, number)
    pairings = []
    for first, second in pairs:
        versions = {each: state.competitors[each].version for each in (first, second) if each is not None}
        games = [] if second is None else [Fixture(first, second, opening), Fixture(second, first, opening)]
        pairings.append(Pairing(first, second, versions, games[: rules.games_per_pairing]))
    return Round(number, now, pairings)


def no_pairing_note(stage: StageState) -> str:
    return f"No legal pairing exists for round {len(stage.rounds) + 1}, so the stage ended before it."


def _pairs(rules: PlayingStage, state: State, index: int, seed: int) -> list[tuple[int, int | None]] | None:
    stage = state.stages[index]
    seeds = stage.seeds
    if isinstance(rules, Ladder):
        return pair_ladder(rules, state, index, seed)
    if isinstance(rules, Knockout):
        return pair_knockout(stage)
    if isinstance(rules, Swiss):
        numbered = pair_swiss(
            crosstable(rules, state, index),
            planned_rounds(rules, len(seeds)) or 0,
            absent={number for number, each in enumerate(seeds, 1) if not state.competitors[each].can_play},
            first_colour=rules.first_colour,
        )
    else:
        numbered = pair_round_robin(len(seeds), len(stage.rounds) + 1)
    return numbered and [(seeds[white - 1], black and seeds[black - 1]) for white, black in numbered]
