"""What a competition should do next. The site and the command line each carry the steps out."""

from dataclasses import dataclass
from datetime import datetime

from tiltyard.competitions.gauntlet import opponents_in
from tiltyard.competitions.knockout import needs_armageddon
from tiltyard.competitions.ladder import members
from tiltyard.competitions.model import Plan
from tiltyard.competitions.openings import opening_for
from tiltyard.competitions.rounds import planned_rounds
from tiltyard.competitions.stages import Gauntlet, Knockout, Ladder, PlayingStage, Swiss
from tiltyard.competitions.state import Fixture, Pairing, Progress, StageState, State, Status
from tiltyard.games import Result

# A gauntlet's pairings do not depend on results, so it pairs ahead until this many games are open.
_GAMES_AHEAD = 200


@dataclass(frozen=True)
class Wait:
    """Nothing to do until this time, or until the state changes."""

    reason: str
    until: datetime | None = None


@dataclass(frozen=True)
class BeginStage:
    """Add `rounds.begin_stage` to the state."""


@dataclass(frozen=True)
class PairRound:
    """Add `rounds.pair_round` to the state, or end the stage if there is no pairing."""


@dataclass(frozen=True)
class RunExternal:
    """Ask the stage's own runner whether it is over."""


@dataclass(frozen=True)
class Play:
    games: list[tuple[Pairing, Fixture]]


@dataclass(frozen=True)
class AddArmageddon:
    pairing: Pairing
    fixture: Fixture


@dataclass(frozen=True)
class Forfeit:
    """Stop the game if it is running, and score it without play."""

    fixture: Fixture
    result: Result


@dataclass(frozen=True)
class Postpone:
    fixture: Fixture


@dataclass(frozen=True)
class EndStage:
    note: str = ""


@dataclass(frozen=True)
class Finished:
    pass


Step = (
    Wait
    | BeginStage
    | PairRound
    | RunExternal
    | Play
    | AddArmageddon
    | Forfeit
    | Postpone
    | EndStage
    | Finished
)


def next_step(plan: Plan, state: State, now: datetime) -> Step:
    """Of the current stage, this reads only the last round's pairings and those with a game still open."""
    if not state.stages or state.stages[-1].finished:
        return _between_stages(plan, state, now)
    rules, stage = plan.stages[len(state.stages) - 1], state.stages[-1]
    if not isinstance(rules, PlayingStage):
        return Wait("Paused.") if state.paused else RunExternal()
    pairings = [pairing for each in stage.unsettled for pairing in each.pairings]
    open_games = [(pairing, game) for pairing in pairings for game in pairing.fixtures if not game.is_done]
    if owed := forfeits(state):
        return owed[0]
    for _, fixture in open_games:
        if fixture.progress is Progress.WAITING and fixture.faults >= plan.attempts:
            return Postpone(fixture)
    for pairing in pairings if isinstance(rules, Knockout) else ():
        if pairing.second is not None and needs_armageddon(pairing):
            opening = opening_for(plan, len(state.stages) - 1, len(stage.rounds), armageddon=True)
            return AddArmageddon(pairing, Fixture(pairing.second, pairing.first, opening, armageddon=True))
    if state.paused:
        return Wait("Paused.")
    if isinstance(rules, Gauntlet) and 0 < len(open_games) < _GAMES_AHEAD and not rules.every:
        ahead = _between_rounds(plan, rules, state, now)
        if isinstance(ahead, PairRound):
            return ahead
    return (
        _during_round(plan, rules, open_games, now)
        if open_games
        else _between_rounds(plan, rules, state, now)
    )


def forfeits(state: State) -> list[Forfeit]:
    """The open games of those who have left."""
    games = (game for stage in state.stages[-1:] for each in stage.unsettled for game in each.fixtures)
    return [Forfeit(game, result) for game in games if not game.is_done and (result := _forfeit(game, state))]


def _between_stages(plan: Plan, state: State, now: datetime) -> Step:
    if len(state.stages) == len(plan.stages):
        return Finished()
    if state.paused:
        return Wait("Paused.")
    stage = plan.stages[len(state.stages)]
    return (
        BeginStage() if now >= plan.start_of(stage) else Wait(f"{stage.title} begins", plan.start_of(stage))
    )


def _forfeit(fixture: Fixture, state: State) -> Result | None:
    """Whoever withdraws may finish a game that is running. Whoever is disqualified may not."""
    out = [Status.DISQUALIFIED] + ([] if fixture.progress is Progress.PLAYING else [Status.WITHDRAWN])
    white_out, black_out = (state.competitors[each].status in out for each in (fixture.white, fixture.black))
    if white_out:
        return Result.NONE if black_out else Result.BLACK_WINS
    return Result.WHITE_WINS if black_out else None


def _during_round(
    plan: Plan, rules: PlayingStage, open_games: list[tuple[Pairing, Fixture]], now: datetime
) -> Step:
    def due_at(fixture: Fixture) -> datetime:
        return fixture.faulted_at + plan.replay_after if fixture.faulted_at else now

    playing = sum(fixture.progress is Progress.PLAYING for _, fixture in open_games)
    waiting = [game for game in open_games if game[1].progress is Progress.WAITING]
    room = max(rules.concurrency - playing, 0) if rules.concurrency else None
    if due := [game for game in waiting if due_at(game[1]) <= now][:room]:
        return Play(due)
    if later := [due_at(fixture) for _, fixture in waiting if due_at(fixture) > now]:
        return Wait("A game that the platform cancelled is replayed", min(later))
    return Wait("Games are being played." if playing else "A postponed match holds the next round.")


def _between_rounds(plan: Plan, rules: PlayingStage, state: State, now: datetime) -> Step:
    stage, end = state.stages[-1], plan.end_of(rules)
    total = planned_rounds(rules, len(stage.seeds))
    if (total is not None and len(stage.rounds) >= total) or (end and now >= end):
        return EndStage(_shortfall(rules, stage))
    if isinstance(rules, Ladder):
        able = [each for each in members(rules, state, len(state.stages) - 1) if each.can_play]
        if len(able) < 2 or all(each.house for each in able):
            more_may_come = plan.takes_late_entries and len(state.stages) == 1 and end is not None
            return Wait("Waiting for entrants. The ladder ends", end) if more_may_come else EndStage(_TOO_FEW)
    if isinstance(rules, Gauntlet):
        if not any(state.competitors[each].can_play for each in stage.seeds):
            return EndStage(_NOBODY)
        if missing := sorted(set(rules.opponents) - set(opponents_in(rules, state))):
            return Wait(f"Waiting for an agent for the opponent {missing[0]}.")
    due = _next_beat(plan, rules, stage) or now
    if end and due >= end:
        return Wait(f"{rules.title} ends", end)
    return PairRound() if now >= due else Wait(f"Round {len(stage.rounds) + 1} begins", due)


def _next_beat(plan: Plan, rules: PlayingStage, stage: StageState) -> datetime | None:
    """After a round that overran, the next starts at once, and the beats missed meanwhile are dropped."""
    if not (rules.every and stage.rounds):
        return None
    origin = plan.start_of(rules)
    return origin + ((stage.rounds[-1].started_at - origin) // rules.every + 1) * rules.every


_TOO_FEW = "Fewer than two entrants could play."
_NOBODY = "No entrant could play."


def _shortfall(rules: PlayingStage, stage: StageState) -> str:
    if not stage.rounds:
        return _NOBODY if isinstance(rules, Gauntlet) else _TOO_FEW
    if isinstance(rules, Swiss) and len(stage.rounds) < rules.rounds:
        return f"{len(stage.seeds)} players can fill only {len(stage.rounds)} of the {rules.rounds} rounds."
    return ""
