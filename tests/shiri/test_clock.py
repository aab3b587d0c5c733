import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.games import Colour
from tiltyard.players.base import Request
from tiltyard.players.house.shiri import search_time


def seconds(clock_s, increment_s=0, thinking_s=None, move_limit_s=30):
    clock_ms = None if clock_s is None else int(clock_s * 1000)
    limit_s = min(clock_s or move_limit_s, move_limit_s)
    return search_time(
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
)
def test_she_never_plans_to_use_all_that_she_has(clock_s, increment_s, thinking_s, move_limit_s):
    planned = seconds(clock_s, increment_s, thinking_s, move_limit_s)
    assert 0 <= planned <= 0.9 * min(clock_s or move_limit_s, move_limit_s)


@pytest.mark.parametrize("thinking_s", [None, 15])
def test_a_minute_lasts_the_longest_game_with_no_increment(thinking_s):
    clock_s, overhead_s = 60, 0.005
    for _ in range(150):
        clock_s -= seconds(clock_s, 0, thinking_s) + overhead_s
        assert clock_s > 0
