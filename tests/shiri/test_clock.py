import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.games import Colour
from tiltyard.players.base import Request
from tiltyard.players.house.shiri import guard_time, search_time


def seconds(clock_s, increment_s=0, thinking_s=None, move_limit_s=30, plan=search_time):
    clock_ms = None if clock_s is None else int(clock_s * 1000)
    limit_s = min(clock_s or move_limit_s, move_limit_s)
    return plan(
        Request("", Colour.WHITE, [], clock_ms, clock_ms, int(increment_s * 1000), thinking_s, limit_s)
    )


@pytest.mark.parametrize("chosen", [3, 5, 8, 12, 15])
def test_she_thinks_for_the_chosen_time_and_less_when_her_clock_is_low(chosen):
    assert seconds(180, 1, chosen) == seconds(None, 0, chosen) == chosen
    assert seconds(10, 1, chosen) < 2


@given(
    clock_s=st.none() | st.floats(0.001, 86_400),
    increment_s=st.floats(0, 86_400),
    thinking_s=st.none() | st.floats(0.1, 100),
    move_limit_s=st.floats(0.01, 100),
    plan=st.sampled_from([search_time, guard_time]),
)
def test_she_never_plans_to_use_all_that_she_has(clock_s, increment_s, thinking_s, move_limit_s, plan):
    planned = seconds(clock_s, increment_s, thinking_s, move_limit_s, plan)
    assert 0 <= planned <= 0.9 * min(clock_s or move_limit_s, move_limit_s)


def test_a_level_is_not_hurried_by_a_thinking_time_or_the_lack_of_a_clock():
    assert seconds(None, plan=guard_time) > 25
    assert seconds(180, 1, 3, plan=guard_time) == seconds(180, 1, plan=guard_time) > 2 * seconds(180, 1)


@pytest.mark.parametrize(("thinking_s", "plan"), [(None, search_time), (15, search_time), (None, guard_time)])
def test_a_minute_lasts_the_longest_game_with_no_increment(thinking_s, plan):
    clock_s, overhead_s = 60, 0.005
    for _ in range(150):
        clock_s -= seconds(clock_s, 0, thinking_s, plan=plan) + overhead_s
        assert clock_s > 0
