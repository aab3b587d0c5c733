"""How many games a competition will take, and whether they fit its schedule."""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from tiltyard.competitions.model import Plan
from tiltyard.competitions.rounds import planned_rounds
from tiltyard.competitions.stages import Gauntlet, Knockout, Ladder, PlayingStage, Swiss
from tiltyard.competitions.times import format_duration, format_moment
from tiltyard.rulesets import RuleSet

# A game is taken to last this many moves each, and to use all the time that they allow.
_MOVES_EACH = 60


@dataclass
class Forecast:
    lines: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    games: int = 0


def games_at_once(rules: RuleSet, cores: int) -> int:
    return max(cores // (2 if rules.ponder else 1), 1)


def forecast(plan: Plan, entrants: int, at_once: int) -> Forecast:
    result, clock = Forecast(), plan.start
    for index, stage in enumerate(plan.stages):
        if stage.start and clock > stage.start:
            result.warnings.append(
                f"{stage.title} cannot start on time: the stage before may run until "
                f"{format_moment(clock, plan.zone)}. Start it later, or add workers."
            )
        clock = max(clock, plan.start_of(stage))
        if isinstance(stage, PlayingStage):
            clock = _add_stage(
                result, plan, stage, entrants, min(at_once, stage.concurrency or at_once), clock
            )
        else:
            clock = plan.end_of(stage) or clock
            result.lines.append(f"{stage.title}: until {format_moment(clock, plan.zone)}.")
        entrants = min(entrants, plan.stages[index].advance or entrants)
    return result


def _add_stage(
    result: Forecast, plan: Plan, stage: PlayingStage, entrants: int, at_once: int, start: datetime
) -> datetime:
    """Returns when it ends."""
    players = entrants + (len(stage.anchors) if isinstance(stage, Ladder) else 0)
    rounds = planned_rounds(stage, players)
    per_round = players // 2 * stage.games_per_pairing
    if isinstance(stage, Gauntlet):
        per_round = entrants * len(stage.opponents) * min(stage.games, 2)
    round_time = math.ceil(per_round / at_once) * game_time(plan.rules)
    beat, end = max(round_time, stage.every, timedelta(seconds=1)), plan.end_of(stage)
    if end:
        rounds = min(max(math.ceil((end - start) / beat), 0), rounds or 10**9)
    rounds = rounds or 0
    games, total_s = rounds * per_round, rounds * beat.total_seconds()
    if isinstance(stage, Knockout):
        games = max(players - 1, 0) * stage.games_per_pairing
        waves = sum(
            math.ceil(min(2**left * stage.games_per_pairing, per_round) / at_once) for left in range(rounds)
        )
        total_s = max(waves * game_time(plan.rules), rounds * stage.every).total_seconds()
    if isinstance(stage, Gauntlet):
        games = entrants * len(stage.opponents) * stage.games
        total_s = max(
            math.ceil(games / at_once) * game_time(plan.rules), rounds * stage.every
        ).total_seconds()
    total = timedelta(seconds=min(total_s, 100 * 365 * 86_400))
    result.games += games
    result.lines.append(
        f"{stage.title}: {entrants} entrant{'s' * (entrants != 1)}, {rounds} round{'s' * (rounds != 1)}, "
        f"{games} games. With {at_once} at once, "
        f"a round takes up to about {roughly(round_time)}, and the stage {roughly(total)}."
    )
    if stage.every and round_time > stage.every:
        needed = math.ceil(per_round / max(stage.every // game_time(plan.rules), 1))
        result.warnings.append(
            f"{stage.title}: a round every {format_duration(stage.every)} cannot fit, and will run late. "
            f"Lengthen every, shorten the clock, or add cores for {needed} games at once."
        )
    if isinstance(stage, Swiss) and rounds < stage.rounds:
        result.warnings.append(
            f"{stage.title}: {players} players fill only {rounds} of {stage.rounds} rounds."
        )
    return min(start + total, end) if end else start + total


def game_time(rules: RuleSet) -> timedelta:
    moves = min(_MOVES_EACH, (rules.ply_cap or 10**9) / 2)
    by_clock = rules.clock.base_s + moves * rules.clock.increment_s if rules.clock else math.inf
    return timedelta(seconds=2 * min(by_clock, moves * (rules.move_limit_s or math.inf)))


def roughly(duration: timedelta) -> str:
    seconds = duration.total_seconds()
    unit = 3600 if seconds >= 86_400 else 60 if seconds >= 600 else 1
    return format_duration(timedelta(seconds=math.ceil(seconds / unit) * unit))
