import math
import tracemalloc

import numpy as np
import pytest

from tiltyard.scoring import bradley_terry
from tiltyard.scoring.bradley_terry import UNANCHORED_MEAN, fit_ratings


def test_three_to_one_is_191_points_above_the_anchor():
    ratings = fit_ratings([("a", "house", 1)] * 3000 + [("a", "house", 0)] * 1000, {"house": 1000})
    assert ratings["a"].value == pytest.approx(1000 + 400 * math.log10(3), abs=0.5)
    assert ratings["a"].margin == pytest.approx(
        1.96 * 400 / math.log(10) / math.sqrt(4000 * 3 / 16), rel=0.01
    )
    assert (ratings["house"].value, ratings["house"].margin, ratings["house"].games) == (1000, 0, 4000)


@pytest.mark.parametrize("points", [[1] * 10, [1, 0], [0.5] * 10, [1] * 5000])
@pytest.mark.parametrize("anchors", [{}, {"b": 800}, {"elsewhere": 800}])
def test_extreme_scores_give_finite_ratings_and_real_intervals(points, anchors):
    rating = fit_ratings([("a", "b", each) for each in points], anchors)["a"]
    assert math.isfinite(rating.value) and 1 < rating.margin < 5000


def test_without_anchors_the_mean_is_fixed():
    ratings = fit_ratings([("a", "b", 1), ("b", "c", 1), ("a", "c", 0.5)], {})
    assert np.mean([each.value for each in ratings.values()]) == pytest.approx(UNANCHORED_MEAN)
    assert fit_ratings([], {}) == {}


@pytest.mark.parametrize("draws", [0, 0.6])
def test_the_intervals_hold_the_true_rating_about_95_times_in_100(draws):
    chance, held = np.random.default_rng(5), []
    for _ in range(100):
        truth = chance.normal(1500, 250, 20)
        first = chance.integers(0, 20, 500)
        second = (first + chance.integers(1, 20, 500)) % 20
        expected = 1 / (1 + 10 ** ((truth[second] - truth[first]) / 400))
        half, roll = draws * np.minimum(expected, 1 - expected), chance.random(500)
        points = (roll < expected - half) / 2 + (roll < expected + half) / 2
        ratings = fit_ratings(list(zip(first, second, points, strict=True)), {0: truth[0], 1: truth[1]})
        held += [abs(ratings[at].value - truth[at]) <= ratings[at].margin for at in range(2, 20)]
    assert 0.93 <= np.mean(held) <= 0.97


def test_a_new_version_starts_near_the_one_before():
    field = [(f"weak{n}", "house", points) for n in range(10) for points in (0, 1) * 10]
    games = field + [("old", "house", 1)] * 95 + [("old", "house", 0)] * 5 + [("new", "house", 1)]
    apart, linked = fit_ratings(games, {"house": 1000}), fit_ratings(games, {"house": 1000}, [("old", "new")])
    assert apart["new"].value < 1200 and linked["new"].value == pytest.approx(linked["old"].value, abs=50)
    assert linked["new"].margin > linked["old"].margin


def ladder_games(players, rounds):
    chance, games = np.random.default_rng(2), []
    truth = chance.normal(1300, 300, players)
    for _ in range(rounds):
        first, second = np.argsort(truth + chance.normal(0, 150, players)).reshape(-1, 2).T
        won = chance.random(len(first)) < 1 / (1 + 10 ** ((truth[second] - truth[first]) / 400))
        games += zip(first.tolist(), second.tolist(), won.astype(float).tolist(), strict=True)
    return games


@pytest.mark.parametrize("anchors", [{}, {0: 1000}])
@pytest.mark.parametrize("rounds", [1, 12])
def test_shared_probes_give_the_intervals_of_the_whole_inverse(monkeypatch, anchors, rounds):
    games, successions = ladder_games(500, rounds), [(each, each + 1) for each in range(1, 200, 2)]
    # With one pass, both have the same prior.
    monkeypatch.setattr(bradley_terry, "_PASSES", 1)
    exact = fit_ratings(games, anchors, successions)
    monkeypatch.setattr(bradley_terry, "_EXACT_UP_TO", 0)
    probed = fit_ratings(games, anchors, successions)
    errors = [abs(probed[at].margin / each.margin - 1) for at, each in exact.items() if each.margin]
    assert np.median(errors) < 0.015 and max(errors) < 0.12


def test_a_fit_holds_no_table_of_everyone_against_everyone():
    games = ladder_games(4000, 4)
    tracemalloc.start()
    fit_ratings(games, {0: 1000})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 8 / 2
