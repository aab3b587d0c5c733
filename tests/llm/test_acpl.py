from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.analysis import Evaluation
from tiltyard.analysis.assessment import ENTRANT_TAG, GameAssessment, summarise
from tiltyard.competitions.evaluation import EvaluationStage, Scored, best_of_each_team, qualifiers
from tiltyard.games import CHESS, Colour
from tiltyard.records.game import Failure, GameRecord, MoveRecord
from tiltyard.records.turns import Attempt, Turn
from tiltyard.scoring import acpl

WHITE, BLACK = Colour
MOVES = ["e2e4", "e7e5", "g1f3", "b8c6", "f1c4", "f8c5"]


def game(values, colour=WHITE, result="1/2-1/2", termination="ply_cap", **more):
    fields = {"moves": [MoveRecord(uci=uci) for uci in MOVES[: len(values) - 1]]} | more
    record = GameRecord(
        game="chess",
        white="a",
        black="b",
        start_fen=CHESS.start_fen,
        result=result,
        termination=termination,
        reason="",
        tags={ENTRANT_TAG: colour},
        **fields,
    )
    return GameAssessment(record, [Evaluation(value) for value in values])


def test_evaluations_are_clamped_and_mate_in_n_is_1000_less_n():
    assert [Evaluation.of(value, None, ()).centipawns for value in (1500, -1001, 37)] == [1000, -1000, 37]
    assert [Evaluation.of(None, moves, ()).centipawns for moves in (1, 3, -2)] == [999, 997, -998]


@pytest.mark.parametrize(
    ("before", "after", "colour", "loss"),
    [
        (30, -50, WHITE, 80),
        (30, 90, BLACK, 60),
        (30, 90, WHITE, 0),
        (2500, 1200, WHITE, 0),
        (999, -999, WHITE, 1998),
    ],
)
def test_a_moves_loss_is_the_fall_in_the_movers_evaluation(before, after, colour, loss):
    assert acpl.move_loss(before, after, colour) == loss


def test_a_games_acpl_is_the_mean_over_the_entrants_own_moves():
    values = [20, 10, 60, -40, -45]
    assert game(values, WHITE).acpl == (10 + 100) / 2
    assert game(values, BLACK).acpl == (50 + 0) / 2
    assert [move.ply for move in acpl.game_losses(values, BLACK, WHITE, resigned=False)] == [1, 3]


@pytest.mark.parametrize("termination", ["resignation", "illegal_move", "crash", "flag"])
def test_a_resignation_chosen_or_forced_adds_one_move_that_loses_1000(termination):
    assert game([20, 10, 60], WHITE, "0-1", termination).acpl == (10 + 1000) / 2
    assert game([20], WHITE, "0-1", termination).acpl == 1000


def test_being_mated_or_the_opponents_resignation_adds_nothing():
    assert game([20, 10, 60], WHITE, "0-1", "checkmate").acpl == 10
    assert game([20, 10], WHITE, "1-0", "resignation").acpl == 10


def test_the_score_is_the_mean_over_games_not_over_moves():
    summary = summarise([game([0] * 7, result="1-0"), game([0, -100])])
    assert (summary.acpl.mean, summary.win_rate, summary.draws) == (50, 0.5, 1)


def test_dragging_out_a_lost_game_lowers_only_the_official_number():
    short, dragged = (summarise([game([0, -900, *[-900] * plies])]) for plies in (0, 4))
    assert (short.acpl.mean, dragged.acpl.mean) == (900, 300)
    assert short.undecided_acpl == dragged.undecided_acpl == 900


def test_rates_count_the_turn_that_ended_in_a_resignation():
    good, bad, late = Attempt(), Attempt(flaw="illegal", cut_off=True), Attempt(flaw="timeout")
    notes = [Turn(attempts=[good], explanation="Why").notes(), {}, Turn(attempts=[bad, good]).notes(), {}]
    last = Failure(
        colour=WHITE,
        kind="illegal_move",
        ply=4,
        fen="",
        reason="",
        notes=Turn(attempts=[late, bad, bad, bad]).notes(),
    )
    moves = [MoveRecord(uci=uci, notes=each) for uci, each in zip(MOVES, notes, strict=False)]
    summary = summarise([game([0] * 5, WHITE, "0-1", "resignation", moves=moves, failures=[last])])
    assert (summary.illegal_rate, summary.cut_off_rate) == (4 / 6, 4 / 6)
    assert (summary.retry_rate, summary.unexplained_rate) == (2 / 3, 1 / 2)


def test_worked_intervals():
    # Student's t for 3 degrees of freedom is 3.182, and for 6 it is 2.447. The standard error is 12.91.
    first, second = [70, 90, 110, 130], [170, 190, 210, 230]
    assert str(acpl.mean_interval(first)) == "100.0 (95%: 58.9 to 141.1)"
    assert str(acpl.difference_interval(first, second)) == "-100.0 (95%: -144.7 to -55.3)"


@given(st.lists(st.integers(0, 2000), min_size=1, max_size=20))
def test_an_interval_holds_its_mean_and_is_never_empty(means):
    interval = acpl.mean_interval(means)
    assert 0 <= interval.low <= interval.mean <= interval.high <= 2000
    assert interval.low < interval.high


def test_each_teams_best_counts_win_rate_breaks_ties_and_only_below_the_baseline_qualifies():
    first = Scored("a1", team=1, acpl=80, win_rate=0.1, order=1)
    others = [
        replace(first, item="a2", acpl=90, order=2),
        Scored("b", 2, 80, 0.2, 3),
        Scored("c", 3, 100, 0.9, 4),
    ]
    ranked = best_of_each_team([first, *others])
    assert [each.item for each in ranked] == ["b", "a1", "c"]
    stage = EvaluationStage(format="evaluation", baseline="a/b", qualify="below-baseline")
    assert [each.item for each in qualifiers(stage, ranked, 100)] == ["b", "a1"]


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"games": 10}, "multiple of 4"),
        ({"qualify": "below-baseline"}, "needs a baseline"),
        ({"baseline": "no-owner"}, "not a repo id"),
        ({"baseline": "a/b", "baseline_template": "a\n{% if %}"}, "line 2"),
    ],
)
def test_a_stage_that_could_not_be_run_is_refused(keys, reason):
    with pytest.raises(ValueError, match=reason):
        EvaluationStage(format="evaluation", **keys)
