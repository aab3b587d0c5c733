"""The gauntlet stage, with scripted results."""

from collections import Counter
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.competitions.driving import Driver, plan_of
from tiltyard.competitions import export, local, steps
from tiltyard.competitions.forecast import forecast
from tiltyard.competitions.gauntlet import score_card, trial_legs
from tiltyard.competitions.stages import Gauntlet
from tiltyard.competitions.state import Competitor, Status
from tiltyard.faults import InputError
from tiltyard.games import Result
from tiltyard.reports.tournament import tournament_report

FILE = 'openings = "balanced"\n[[stages]]\nformat = "gauntlet"\nopponents = ["house:greedy", "Staff"]\n'
GREEDY, STAFF = 101, 102


def gauntlet(text, players):
    driver = Driver(FILE + text, players)
    for number, name in ((GREEDY, "greedy"), (STAFF, "Staff")):
        driver.state.competitors[number] = Competitor(number, name, number, house=name)
    return driver


def only_the_first_beats_staff(fixture):
    entrant, opponent = sorted((fixture.white, fixture.black))
    winner = entrant if entrant == 1 or opponent == GREEDY else opponent
    return Result.WHITE_WINS if winner == fixture.white else Result.BLACK_WINS


@pytest.mark.parametrize(("players", "games"), [(1, 1), (3, 5), (2, 120)])
def test_every_entrant_plays_the_same_games_and_no_other_entrant(players, games):
    driver = gauntlet(f"games = {games}", players).play_out()
    played = [fixture for each in driver.stage.rounds for fixture in each.fixtures]
    runs = [
        Counter(
            (max(game.white, game.black), game.white == entrant, game.opening)
            for game in played
            if entrant in (game.white, game.black)
        )
        for entrant in range(1, players + 1)
    ]
    assert all(run == runs[0] for run in runs)
    assert len(runs[0]) == 2 * games
    assert len(played) == players * 2 * games == forecast(driver.plan, players, 2).games


def test_standings_give_pass_and_rank_and_only_those_who_pass_go_on():
    text = 'games = 4\npass_mark = { greedy = "75%", Staff = 0.25 }\n[[stages]]\nformat = "round-robin"'
    driver = gauntlet(text, 3).play_out(only_the_first_beats_staff)
    assert export.standings_table(driver.plan.stages[0], driver.lines(0)) == (
        ["Rank", "Name", "Points", "Games", "vs greedy", "vs Staff", "Passed", "Status"],
        [
            [1, "P1", 8, 8, 4, 4, "yes", "active"],
            [2, "P2", 4, 8, 4, 0, "no", "active"],
            [2, "P3", 4, 8, 4, 0, "no", "active"],
        ],
    )
    assert driver.stage.seeds == [1]
    assert "Needed 1 more point against Staff" in tournament_report(driver.plan, driver.state, [], [])
    driver.state.competitors[1].status = Status.DISQUALIFIED
    assert [(line.rank, line.card.passed) for line in driver.lines(0)] == [(1, False)] * 2 + [(None, False)]


def test_a_lone_entrant_has_many_games_at_once_and_keeps_its_version():
    driver = gauntlet("games = 300", 1)
    first = driver.games()
    assert len(first) == 200
    for fixture in first[1:]:
        local.finish(fixture, Result.DRAW)
    driver.state.competitors[1].version = 7
    driver.play_round()
    local.finish(first[0], Result.DRAW)
    driver.play_out()
    assert {pairing.versions[1] for each in driver.stage.rounds for pairing in each.pairings} == {1}
    assert driver.lines()[0].games == 600


def test_it_waits_for_a_missing_opponent_and_ends_without_entrants():
    driver = gauntlet("", 1)
    del driver.state.competitors[STAFF]
    assert driver.step() == steps.Wait("Waiting for an agent for the opponent Staff.")
    assert gauntlet("", 0).play_out().stage.note == "No entrant could play."


@given(st.integers(0, 100), st.lists(st.sampled_from([0, 0.5, 1]), max_size=20))
def test_what_is_needed_is_just_enough(percent, results):
    rules = Gauntlet(format="gauntlet", opponents=("a",), games=20, pass_mark=f"{percent}%")
    card = score_card(rules, [("a", each) for each in results])
    wanted, got = Fraction(percent, 5), sum(results)
    assert card.passed == (True if got >= wanted else None if got + 20 - len(results) >= wanted else False)
    for need in card.needs:
        assert got + need.points - 0.5 < wanted <= got + need.points


def test_each_trial_has_seeds_of_its_own_and_a_pair_shares_its_deal():
    plan = plan_of(FILE + "games = 6")
    one, other = trial_legs(plan, 0, "one"), trial_legs(plan, 0, "other")
    assert one == trial_legs(plan, 0, "one")
    assert len({leg.seed for leg in one + other}) == 24
    assert set(Counter(leg.deal for leg in one + other).values()) == {2}
    assert {leg.opening for leg in one} != {leg.opening for leg in other}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FILE + "pass_mark = 60", "from 0 to 1"),
        (FILE + "pass_mark = { staf = 0.5 }", "Did you mean 'Staff'"),
        (FILE.replace("Staff", "greedy"), "once"),
        (FILE.replace("Staff", "house:best"), "the house agents are"),
        (FILE.replace("Staff", "house:shiri-9"), "house:shiri-1 to house:shiri-8"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(InputError, match=message):
        plan_of(text)
