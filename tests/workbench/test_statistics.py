import math
import random

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.workbench.games import record_of
from tiltyard.faults import InputError
from tiltyard.scoring.elo import estimate_games, estimate_pairs, score_from_elo
from tiltyard.scoring.sprt import Sprt, Verdict
from tiltyard.scoring.tally import Tally

counts = st.integers(0, 3) | st.integers(0, 500_000)


# What fastchess 1.8.2 computes: Elo, its margin, and the logistic and normalized log-likelihood ratios.
@pytest.mark.parametrize(
    ("pairs", "bounds", "theirs"),
    [
        ([3, 10, 20, 14, 6], (0, 30), (32.874702, 49.758978, 0.838087, 0.757311)),
        ([12, 80, 210, 101, 20], (0, 10), (15.204873, 14.109657, 1.966624, 1.414318)),
        ([223, 9863, 21279, 10037, 246], (0, 2), (0.917643, 1.20637, -0.434285, 1.096834)),
        ([40, 61, 70, 33, 9], (-10, 0), (-74.52417, 26.618374, -3.604403, -2.97847)),
        ([0, 2, 30, 9, 0], (0, 30), (29.731497, 26.245154, 2.255386, 1.232206)),
        ([0, 0, 3, 7, 25], (0, 50), (395.944147, 121.963389, 4.675259, 5.703878)),
    ],
)
def test_figures_agree_with_fastchess(pairs, bounds, theirs):
    estimate = estimate_pairs(pairs)
    ours = (
        estimate.elo,
        estimate.margin,
        Sprt(*bounds).llr(pairs),
        Sprt(*bounds, normalized=True).llr(pairs),
    )
    assert ours == pytest.approx(theirs, abs=0.001)


def test_single_games_agree_with_fastchess():
    estimate = estimate_games(101, 210, 80)
    assert (estimate.elo, estimate.margin) == pytest.approx((18.678197, 23.46104), abs=0.001)


@given(counts, counts, counts)
@example(10, 0, 0)
@example(1, 0, 1)
@example(0, 10, 0)
@example(0, 0, 0)
def test_every_score_has_a_finite_interval_around_it(wins, draws, losses):
    estimate, reverse = estimate_games(wins, draws, losses), estimate_games(losses, draws, wins)
    assert -math.inf < estimate.low < estimate.elo < estimate.high < math.inf
    assert reverse.high == pytest.approx(-estimate.low, abs=0.001)
    assert "95% interval" in str(estimate)


@given(st.lists(counts, min_size=5, max_size=5), st.integers(-200, 199), st.integers(1, 400), st.booleans())
def test_the_ratio_is_finite_and_the_same_from_the_other_side(pairs, elo0, width, normalized):
    elo1 = min(200, elo0 + width)
    llr = Sprt(elo0, elo1, normalized=normalized).llr(pairs)
    assert -Sprt(-elo1, -elo0, normalized=normalized).llr(pairs[::-1]) == pytest.approx(
        llr, rel=1e-3, abs=1e-3
    )


@pytest.mark.parametrize("bounds", [(5, 5), (0, math.nan), (0, 1e9), (0, 5, 0), (0, 5, 0.05, 0.7)])
def test_senseless_bounds_are_refused(bounds):
    with pytest.raises(InputError):
        Sprt(*bounds)


def share_accepting_elo1(test, true_elo, runs):
    """Three games in ten are drawn, and each opening favours one colour."""
    chance, passed = random.Random(1), 0
    for _ in range(runs):
        pairs, verdict = [0] * 5, None
        while verdict is None:
            bias = chance.uniform(-0.15, 0.15)
            wins = [score_from_elo(true_elo) + side * bias - 0.15 for side in (1, -1)]
            pairs[sum(chance.choices((2, 1, 0), (win, 0.3, 0.7 - win))[0] for win in wins)] += 1
            verdict = test.verdict(test.llr(pairs))
        passed += verdict is Verdict.ELO1
    return passed / runs


@pytest.mark.parametrize(
    ("test", "runs"),
    [(Sprt(0, 60, alpha=0.05, beta=0.15), 300), pytest.param(Sprt(0, 30), 2000, marks=pytest.mark.slow)],
)
def test_simulated_comparisons_err_at_the_stated_rates(test, runs):
    errors = (share_accepting_elo1(test, test.elo0, runs), 1 - share_accepting_elo1(test, test.elo1, runs))
    print(f"False passes {errors[0]:.2%}, false failures {errors[1]:.2%}")
    for seen, stated in zip(errors, (test.alpha, test.beta), strict=True):
        assert seen == pytest.approx(stated, abs=3 * math.sqrt(stated * (1 - stated) / runs))


@given(st.permutations(range(1, 9)))
def test_the_tally_is_the_same_in_whatever_order_games_end(order):
    results = ["1-0", "0-1", "1/2-1/2", "1-0", "*", "0-1", "1-0", "1-0"]
    tally = Tally()
    for number in order:
        tally.add(record_of(number=number, result=results[number - 1]))
    assert (tally.wins, tally.draws, tally.losses, tally.void) == (4, 1, 2, 1)
    assert tally.pairs == [0, 1, 1, 0, 1]
