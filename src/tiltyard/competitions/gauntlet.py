"""A gauntlet: its games, which are alike for every entrant, and what it takes to pass."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from tiltyard.competitions.model import Plan
from tiltyard.competitions.openings import opening_for
from tiltyard.competitions.stages import Gauntlet
from tiltyard.competitions.state import Competitor, Fixture, Pairing, State
from tiltyard.games import Colour
from tiltyard.referee.spec import deal_from
from tiltyard.scoring.crosstable import format_points


@dataclass(frozen=True)
class Leg:
    """One game of a run. The two of a round against one opponent share an opening and a deal."""

    opponent: str
    round: int
    # The entrant's.
    colour: Colour
    opening: str | None
    seed: int
    deal: int


@dataclass(frozen=True)
class Need:
    """Points that are still missing for a mark."""

    # None for the overall mark.
    opponent: str | None
    points: float
    games_left: int

    def __str__(self) -> str:
        against = f" against {self.opponent}" if self.opponent else ""
        missing = f"{format_points(self.points)} more point{'s' * (self.points != 1)}{against}"
        left = f", with {self.games_left} game{'s' * (self.games_left > 1)} left" if self.games_left else ""
        return missing + left


@dataclass(frozen=True)
class Card:
    """How one entrant's run stands."""

    # Both by opponent.
    points: dict[str, float]
    played: dict[str, int]
    # Of all the points on offer, also in games that are still to come.
    share: float
    needs: tuple[Need, ...]
    # None while it could go either way, and where there is no mark.
    passed: bool | None


def score_card(rules: Gauntlet, results: Iterable[tuple[str, float]]) -> Card:
    """`results` gives the opponent and the entrant's points for each game that is over."""
    points, played = dict.fromkeys(rules.opponents, 0.0), Counter(dict.fromkeys(rules.opponents, 0))
    for opponent, got in results:
        points[opponent] += got
        played[opponent] += 1
    marks: dict[str | None, float] = {}
    if isinstance(rules.pass_mark, dict):
        marks.update(rules.pass_mark.items())
    elif rules.pass_mark is not None:
        marks[None] = rules.pass_mark
    needs = []
    for name, mark in marks.items():
        counted = [name] if name else rules.opponents
        games = rules.games * len(counted)
        # As it was written: 0.55 of 100 is 55, where floats make it a little more.
        wanted = math.ceil(Fraction(str(mark)) * games * 2) / 2
        if (missing := wanted - sum(points[each] for each in counted)) > 0:
            needs.append(Need(name, missing, games - sum(played[each] for each in counted)))
    is_open = needs and all(need.points <= need.games_left for need in needs)
    share = sum(points.values()) / (rules.games * len(rules.opponents))
    return Card(points, dict(played), share, tuple(needs), None if is_open or not marks else not needs)


def score_cards(rules: Gauntlet, state: State, index: int) -> dict[int, Card]:
    """By entrant, in the run that counts."""
    stage = state.stages[index]
    results: dict[int, list[tuple[str, float]]] = defaultdict(list)
    for pairing in (pairing for each in stage.rounds for pairing in each.pairings):
        opponent = state.competitors[pairing.second or 0].house
        results[pairing.first] += [
            (opponent, game.points(pairing.first)) for game in pairing.fixtures if game.is_done
        ]
    return {entrant: score_card(rules, results[entrant]) for entrant in stage.seeds}


def opponents_in(rules: Gauntlet, state: State) -> dict[str, Competitor]:
    """Those that are ready to play, in the file's order."""
    ready = {each.house: each for each in state.competitors.values() if each.house and each.can_play}
    return {name: ready[name] for name in rules.opponents if name in ready}


def pair_gauntlet(plan: Plan, state: State, index: int) -> list[Pairing]:
    """The next round: each entrant, as `first`, against each opponent. The first round's versions play on."""
    rules, stage = _rules(plan, index), state.stages[index]
    number = len(stage.rounds) + 1
    opening = opening_for(plan, index, number)
    versions = {each.id: each.version for each in state.competitors.values()}
    for pairing in stage.rounds[0].pairings if stage.rounds else ():
        versions |= pairing.versions
    opponents = [each.id for each in opponents_in(rules, state).values()]
    return [
        Pairing(
            entrant,
            opponent,
            {each: versions[each] for each in (entrant, opponent)},
            [
                Fixture(entrant, opponent, opening)
                if colour is Colour.WHITE
                else Fixture(opponent, entrant, opening)
                for colour in _colours(rules, number)
            ],
        )
        for entrant in stage.seeds
        if state.competitors[entrant].can_play
        for opponent in opponents
    ]


def leg_of(plan: Plan, index: int, opponent: str, round_number: int, colour: Colour, secret: str) -> Leg:
    """Nothing here depends on the entrant. Whoever knows `secret` can work out the deals."""
    words = (secret, index, opponent, round_number)
    seed = random.Random(" ".join(map(str, (*words, colour.value)))).getrandbits(31)
    opening = opening_for(plan, index, round_number)
    return Leg(opponent, round_number, colour, opening, seed, deal_from(*words))


def trial_legs(plan: Plan, index: int, secret: str) -> list[Leg]:
    """A whole run that does not count. Each secret gives other openings, seeds and deals."""
    rules = _rules(plan, index)
    reshuffled = plan.model_copy(update={"seed": random.Random(f"openings {secret}").getrandbits(31)})
    return [
        leg_of(reshuffled, index, opponent, number, colour, secret)
        for number in range(1, rules.round_count + 1)
        for opponent in rules.opponents
        for colour in _colours(rules, number)
    ]


def _colours(rules: Gauntlet, round_number: int) -> tuple[Colour, ...]:
    return (Colour.WHITE, Colour.BLACK)[: rules.games - 2 * (round_number - 1)]


def _rules(plan: Plan, index: int) -> Gauntlet:
    rules = plan.stages[index]
    assert isinstance(rules, Gauntlet)
    return rules
