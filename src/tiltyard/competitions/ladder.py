"""A ladder's ratings, and its pairings between neighbours."""

import random
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from tiltyard.competitions.stages import Ladder
from tiltyard.competitions.state import Competitor, Progress, State, Totals
from tiltyard.games import Result

# The fit is imported where it is used, so that a site with no ladder never loads SciPy.
if TYPE_CHECKING:
    from tiltyard.scoring.bradley_terry import Rating

# Replaced versions stay in the fit as opponents. At most this many do.
_REPLACED_LIMIT = 1000
# An opponent is chosen among this many next in order.
_NEIGHBOURS = 8
_LEAST_JITTER = 50

# A competitor and a version of theirs.
Build = tuple[int, int | None]


@dataclass(frozen=True)
class LadderRating:
    rating: "Rating"
    # The newest version has no game yet, so this is the rating of the one before.
    carried_over: bool


@dataclass(frozen=True)
class LadderResults:
    """All that a ladder's standings take from its games. A change to an entrant leaves it true."""

    # By competitor: the version that played last, and its rating.
    ratings: dict[int, tuple[int | None, "Rating"]]
    totals: Totals

    def rating_of(self, competitor: Competitor) -> LadderRating | None:
        if competitor.id not in self.ratings:
            return None
        version, rating = self.ratings[competitor.id]
        return LadderRating(rating, not competitor.house and version != competitor.version)


def members(plan: Ladder, state: State, index: int) -> list[Competitor]:
    """A ladder that opens a competition takes entrants at any time."""
    seeds = set(state.stages[index].seeds)
    return [
        each
        for each in state.competitors.values()
        if (each.house in plan.anchors if each.house else index == 0 or each.id in seeds)
    ]


def ladder_results(plan: Ladder, state: State, index: int) -> LadderResults:
    return LadderResults(_fit(plan, state, index), state.stages[index].totals())


def _fit(plan: Ladder, state: State, index: int) -> dict[int, tuple[int | None, "Rating"]]:
    """Each version has a rating of its own, which starts near that of the one before."""
    from tiltyard.scoring.bradley_terry import fit_ratings

    houses = {each.id: each.house for each in members(plan, state, index) if each.house}
    # Builds go by number, since a season's games name them a million times.
    numbers: dict[Build, int] = {(number, None): at for at, number in enumerate(houses)}
    anchors = {
        numbers[number, None]: plan.anchors[kind]
        for kind in plan.anchors
        for number in houses
        if houses[number] == kind
    }
    games = []
    for pairing in (pairing for each in state.stages[index].rounds for pairing in each.pairings):
        seated = {
            each: numbers.setdefault((each, None if each in houses else version), len(numbers))
            for each, version in pairing.versions.items()
        }
        games += [
            (seated[game.white], seated[game.black], game.points(game.white))
            for game in pairing.fixtures
            if game.progress is Progress.DONE and not game.forfeit and game.result is not Result.NONE
        ]
    builds = list(numbers)
    latest = {builds[each][0]: each for game in games for each in game[:2]}
    current = set(latest.values())
    replaced = Counter(
        black if white in current else white
        for white, black, _ in games
        if (white in current) != (black in current)
    )
    kept = current | {each for each, _ in replaced.most_common(_REPLACED_LIMIT)}
    fitted = [game for game in games if game[0] in kept and game[1] in kept]
    in_order = sorted(
        dict.fromkeys(each for game in fitted for each in game[:2]), key=lambda each: builds[each][0]
    )
    ratings = fit_ratings(
        fitted, anchors, [(old, new) for old, new in pairwise(in_order) if builds[old][0] == builds[new][0]]
    )
    return {number: (builds[each][1], ratings[each]) for number, each in latest.items() if each in ratings}


def pair_ladder(plan: Ladder, state: State, index: int, seed: int) -> list[tuple[int, int | None]]:
    """Neighbours meet, those who have met least first. Doubt in a rating widens its neighbourhood."""
    from tiltyard.scoring.bradley_terry import UNANCHORED_MEAN, Rating

    stage = state.stages[index]
    chance = random.Random(f"{seed} {index} {len(stage.rounds)}")
    ratings = {number: rating for number, (_, rating) in _fit(plan, state, index).items()}
    middle = (
        sorted(each.value for each in ratings.values())[len(ratings) // 2] if ratings else UNANCHORED_MEAN
    )
    past = [pairing for each in stage.rounds for pairing in each.pairings]
    met = Counter(frozenset((pairing.first, pairing.second)) for pairing in past)
    whites = Counter(pairing.first for pairing in past if pairing.second is not None)
    whites.subtract(pairing.second for pairing in past if pairing.second is not None)

    def place(competitor: Competitor) -> float:
        rating = ratings.get(competitor.id, Rating(middle, 400, 0))
        return -chance.gauss(rating.value, max(rating.margin / 2, _LEAST_JITTER))

    waiting = sorted((each for each in members(plan, state, index) if each.can_play), key=place)
    resting = []
    if len(waiting) % 2:
        # An anchor gives up its place, though not every round: ratings need games against one.
        houses = [each for each in waiting if each.house]
        pool = houses if len(houses) > 1 else waiting
        resting = [min(reversed(pool), key=lambda each: (met[frozenset((each.id, None))], not each.house))]
        waiting.remove(resting[0])
    pairs: list[tuple[int, int | None]] = []
    while waiting:
        one = waiting.pop(0)
        other = min(
            waiting[:_NEIGHBOURS],
            key=lambda each: (bool(one.house and each.house), met[frozenset((one.id, each.id))]),
        )
        waiting.remove(other)
        if not (one.house and other.house):
            pairs.append((one.id, other.id) if whites[one.id] <= whites[other.id] else (other.id, one.id))
    return pairs + [(each.id, None) for each in resting]
