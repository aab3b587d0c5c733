"""Who goes on from a knockout match. The higher seed is always the pairing's `first`."""

from dataclasses import replace

from tiltyard.competitions.stages import Knockout
from tiltyard.competitions.state import Fixture, Pairing, StageState, State, Status
from tiltyard.games import Result
from tiltyard.rulesets import RuleSet
from tiltyard.scoring.schedules import first_knockout_round


def winner(pairing: Pairing) -> int | None:
    """None while games are left to play, the armageddon included."""
    games = [fixture for fixture in pairing.fixtures if not fixture.armageddon]
    if pairing.second is None:
        return pairing.first
    if not all(fixture.is_done for fixture in games):
        return None
    lead = sum(fixture.points(pairing.first) - fixture.points(pairing.second) for fixture in games)
    if lead:
        return pairing.first if lead > 0 else pairing.second
    if any(fixture.result is Result.NONE for fixture in games):
        return pairing.first
    decider = next((fixture for fixture in pairing.fixtures if fixture.armageddon and fixture.is_done), None)
    if decider is None:
        return None
    # The higher seed has Black, so a draw and a void game both send them on.
    return decider.white if decider.result is Result.WHITE_WINS else decider.black


def victor(pairing: Pairing, state: State) -> int | None:
    """The winner to name. Someone fills each place of the bracket, even if both players had left."""
    won = winner(pairing)
    if won is None:
        return None
    status = state.competitors[won].status
    both_forfeited = any(each.forfeit and each.result is Result.NONE for each in pairing.fixtures)
    return None if status is Status.DISQUALIFIED or (status is Status.WITHDRAWN and both_forfeited) else won


def needless_armageddon(pairing: Pairing) -> Fixture | None:
    """One that the match's other games, as they now stand, do not call for."""
    without = replace(pairing, fixtures=[each for each in pairing.fixtures if not each.armageddon])
    return (
        None
        if needs_armageddon(without)
        else next((each for each in pairing.fixtures if each.armageddon), None)
    )


def needs_armageddon(pairing: Pairing) -> bool:
    return winner(pairing) is None and all(fixture.is_done for fixture in pairing.fixtures)


def pair_knockout(stage: StageState) -> list[tuple[int, int | None]]:
    seeds = stage.seeds
    if not stage.rounds:
        return [(seeds[high - 1], low and seeds[low - 1]) for high, low in first_knockout_round(len(seeds))]
    winners = [each for pairing in stage.rounds[-1].pairings if (each := winner(pairing)) is not None]
    matches = zip(winners[::2], winners[1::2], strict=True)
    return [(min(match, key=seeds.index), max(match, key=seeds.index)) for match in matches]


def armageddon_rules(stage: Knockout, rules: RuleSet) -> tuple[RuleSet, RuleSet]:
    """White's and Black's. The increment stays, since most contracts cannot tell an agent that it changed."""
    increment_s = rules.clock.increment_s if rules.clock else 0
    white, black = (
        rules.changed(clock={"base_s": base_s, "increment_s": increment_s})
        for base_s in (stage.armageddon_white_s, stage.armageddon_black_s)
    )
    return white, black


def round_name(number: int, rounds: int) -> str:
    left = rounds - number
    return ("Final", "Semi-finals", "Quarter-finals")[left] if left < 3 else f"Round of {2 ** (left + 1)}"
