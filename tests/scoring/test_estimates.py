"""The lab's statistics, against players whose true strength is known."""

import random
from statistics import mean

import pytest

from tiltyard.scoring.elo import score_from_elo
from tiltyard.scoring.performance import Performance
from tiltyard.scoring.sprt import Sprt
from tiltyard.scoring.sprt_length import games_left
from tiltyard.scoring.spsa import Spsa


def pair(chance, lead, draws=0.25):
    """The share of the points from two games. `draws` is the rate between equals."""
    expected = score_from_elo(lead)
    drawn = min(4 * draws * expected * (1 - expected), 2 * expected, 2 * (1 - expected))
    weights = (1 - expected - drawn / 2, drawn, expected - drawn / 2)
    return mean(chance.choices((0, 0.5, 1), weights, k=2))


@pytest.mark.slow
def test_a_ratings_interval_covers_the_truth_95_times_in_100():
    chance, covered = random.Random(1), 0
    for _ in range(1000):
        truth, performance = chance.uniform(1400, 2800), Performance()
        for _ in range(25):
            level = min(max(round(performance.next_opponent(1800), -1), 1350), 2850)
            performance.add(level, pair(chance, truth - level))
        low, _, high = performance.estimate()
        covered += low <= truth <= high
    assert 930 <= covered <= 970


def test_the_length_of_a_test_is_foreseen_within_a_factor_of_two_for_most_runs():
    chance, test, at_start, halfway = random.Random(1), Sprt(0, 30), [], []
    for _ in range(60):
        lead, pairs, llrs = chance.gauss(10, 30), [[0] * 5], [0]
        while not test.verdict(llrs[-1]):
            pairs.append(list(pairs[-1]))
            pairs[-1][int(4 * pair(chance, lead))] += 1
            llrs.append(test.llr(pairs[-1]))
        for at, hits in ((0, at_start), (len(pairs) // 2, halfway)):
            hits.append(0.5 <= (2 * at + games_left(test, pairs[at], llrs[at])) / (2 * len(pairs)) <= 2)
    assert mean(at_start) > 0.5
    assert mean(halfway) > 0.7
    assert games_left(test, [0, 0, 0, 0, 5], test.llr([0, 0, 0, 0, 5])) < games_left(test) / 2


@pytest.mark.parametrize("seed", range(5))
def test_spsa_climbs_most_of_the_way_from_a_bad_start(seed):
    def elo(point):
        return -sum(400 * (each - best) ** 2 for each, best in zip(point, (0.7, 0.4, 0.9), strict=True))

    chance, search = random.Random(seed), Spsa([0, 1, 0], 150)
    for _ in range(150):
        one, other = search.players(chance, [0] * 3)
        search.learn(one, other, 2 * pair(chance, elo(one) - elo(other)) - 1)
    assert elo(search.path[0]) < -600
    assert elo(search.best) > -60
