from collections import Counter
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.competitions.driving import START, Driver, higher_seed_wins
from tiltyard.competitions import export, local, steps
from tiltyard.competitions.knockout import armageddon_rules
from tiltyard.competitions.openings import shipped_book
from tiltyard.competitions.state import Competitor, Fixture, Progress, Status
from tiltyard.games import GAMES, DrawRules, Result
from tiltyard.scoring.tiebreaks import rank
from tiltyard.scoring.trf import parse_trf

SWISS = '[[stages]]\nformat = "swiss"\nrounds = 5\n'
KNOCKOUT = '[[stages]]\nformat = "knockout"\n'
ROUND_ROBIN = '[[stages]]\nformat = "round-robin"\n'
LADDER = '[[stages]]\nformat = "ladder"\nevery = "1h"\nend = "+6h"\n'
PAIRED = "games_per_pairing = 2\n"
HOUR = timedelta(hours=1)


@settings(max_examples=120)
@given(
    st.sampled_from([SWISS, KNOCKOUT, ROUND_ROBIN, LADDER]),
    st.sampled_from(["", PAIRED, "concurrency = 2\n"]),
    st.integers(0, 9),
    st.randoms(use_true_random=False),
)
def test_every_format_ends_whoever_leaves_and_points_add_up(stage, options, players, chance):
    driver = Driver(stage + options, players)

    def decide(fixture):
        if chance.random() < 0.1:
            driver.state.competitors[chance.randint(1, players)].status = chance.choice(list(Status)[1:])
        return chance.choice(list(Result))

    driver.play_out(decide)
    pairings = [pairing for each in driver.stage.rounds for pairing in each.pairings]
    decided = sum(game.result is not Result.NONE for pairing in pairings for game in pairing.fixtures)
    byes = Counter(pairing.first for pairing in pairings if pairing.second is None and stage == SWISS)
    assert sum(line.points for line in driver.lines()) == decided + byes.total() * (
        2 if options == PAIRED else 1
    )
    assert set(byes.values()) <= {1}
    for each in driver.stage.rounds:
        seated = [number for pairing in each.pairings for number in (pairing.first, pairing.second) if number]
        assert len(seated) == len(set(seated))
    if stage != LADDER:
        assert set(
            Counter(frozenset((each.first, each.second)) for each in pairings if each.second).values()
        ) <= {1}


def test_five_players_and_five_rounds_give_nobody_a_second_bye():
    driver = Driver(SWISS, 5).play_out()
    byes = [pairing.first for each in driver.stage.rounds for pairing in each.pairings if not pairing.second]
    assert len(byes) == len(set(byes)) == len(driver.stage.rounds) >= 3


def test_a_small_field_plays_fewer_rounds_and_says_so():
    driver = Driver(SWISS, 4).play_out()
    assert driver.stage.note == "4 players can fill only 3 of the 5 rounds."
    assert Driver(SWISS, 1).play_out().stage.note == "Fewer than two entrants could play."


def test_no_legal_pairing_ends_the_stage_with_the_standings_so_far():
    driver = Driver(SWISS, 4)
    driver.play_round()
    for number in (2, 4):
        driver.state.competitors[number].status = Status.WITHDRAWN
    assert driver.play_out().stage.note.startswith("No legal pairing exists for round 2")
    assert driver.lines()[0].points == 1


def test_a_pair_of_games_shares_an_opening_and_swaps_colours():
    driver = Driver('openings = "balanced"\n' + SWISS + PAIRED, 3)
    first, second = driver.play_round()
    assert (first.white, first.black, first.opening) == (second.black, second.white, second.opening)
    assert first.opening in shipped_book("chess") and driver.games()[0].opening != first.opening
    assert {line.competitor.id: line.points for line in driver.lines()}[3] == 2


def test_a_paired_swiss_ranks_the_same_from_its_trf():
    results = iter([Result.DRAW, Result.WHITE_WINS, Result.BLACK_WINS, Result.WHITE_WINS, Result.NONE] * 20)
    driver = Driver(SWISS + PAIRED, 9).play_out(lambda _: next(results))
    text = export.to_trf(driver.plan, driver.state, 0, driver.lines()).replace("\r", "")
    ranked = rank(parse_trf(text, "exported"), driver.plan.stages[0].tiebreaks)
    assert [(each.row.number, each.rank) for each in ranked] == driver.ranks()


def test_rounds_never_overlap():
    driver = Driver(ROUND_ROBIN, 4)
    first, second = driver.games()
    local.finish(first, Result.DRAW)
    assert driver.step() == steps.Wait("Games are being played.")
    local.finish(second, Result.DRAW)
    assert len(driver.games()) == 2


def test_a_cancelled_game_is_replayed_after_a_minute_and_postponed_after_three():
    driver = Driver(SWISS, 2)
    (fixture,) = driver.games()
    for _ in range(2):
        local.cancel(fixture, driver.now)
        driver.now += timedelta(seconds=59)
        assert driver.step().until == driver.now + timedelta(seconds=1)
        driver.now += timedelta(seconds=1)
        assert driver.games() == [fixture]
    local.cancel(fixture, driver.now)
    driver.now += HOUR
    assert driver.step() == steps.Wait("A postponed match holds the next round.")
    assert fixture.progress is Progress.POSTPONED


@pytest.mark.parametrize(("status", "stops"), [(Status.WITHDRAWN, False), (Status.DISQUALIFIED, True)])
def test_leaving_forfeits_what_is_left_of_a_round_robin(status, stops):
    driver = Driver(ROUND_ROBIN, 4)
    games = driver.games()
    driver.state.competitors[1].status = status
    driver.step()
    assert games[0].forfeit is stops
    for fixture in games[stops:]:
        local.finish(fixture, higher_seed_wins(fixture))
    leaver = next(line for line in driver.play_out().lines() if line.competitor.id == 1)
    assert (leaver.points, leaver.rank is None) == (0 if stops else 1, stops)


def test_a_knockout_gives_byes_to_the_top_and_shares_ranks_by_round():
    driver = Driver(KNOCKOUT, 6).play_out()
    assert driver.ranks() == [(1, 1), (2, 2), (3, 3), (4, 3), (5, 5), (6, 5)]
    assert [line.reached for line in driver.lines()][:3] == ["Winner", "Final", "Semi-finals"]


@pytest.mark.parametrize(
    ("decider", "winner"),
    [(Result.WHITE_WINS, 2), (Result.DRAW, 1), (Result.BLACK_WINS, 1), (Result.NONE, 1)],
)
def test_a_draw_goes_to_armageddon_where_black_has_draw_odds(decider, winner):
    driver = Driver(KNOCKOUT, 2)
    driver.play_round(lambda _: Result.DRAW)
    (game,) = driver.play_round(lambda _: decider)
    assert (game.armageddon, game.white, game.black) == (True, 2, 1)
    assert driver.play_out().ranks()[0] == (winner, 1)
    clocks = [str(rules.clock) for rules in armageddon_rules(driver.plan.stages[0], driver.plan.rules)]
    assert clocks == ["120+0.5", "60+0.5"]


def test_after_a_void_game_the_higher_seed_goes_on():
    driver = Driver(KNOCKOUT, 2).play_out(lambda _: Result.NONE)
    assert driver.ranks() == [(1, 1), (2, 2)] and len(driver.stage.rounds[0].fixtures) == 1


def test_a_ladder_keeps_its_beat_and_drops_the_beats_that_a_slow_round_missed():
    driver = Driver(LADDER, 4)
    driver.play_round()
    assert driver.step().until == START + HOUR
    driver.now = START + 3.5 * HOUR
    driver.play_out()
    assert [(each.started_at - START) / HOUR for each in driver.stage.rounds] == [0, 3.5, 4, 5]
    assert driver.now == START + 6 * HOUR


def test_a_ladder_is_anchored_takes_late_entrants_and_seeds_the_swiss():
    ladder = '[[stages]]\nformat = "ladder"\nrounds = 30\nadvance = 3\nanchors = { greedy = 900 }\n'
    driver = Driver(ladder + SWISS, 3)
    driver.state.competitors[9] = Competitor(9, "house", 9, house="greedy")
    driver.play_round()
    driver.state.competitors[0] = Competitor(0, "late", 10)
    driver.play_out()
    assert driver.ranks(0) == [(0, 1), (1, 2), (2, 3), (3, 4), (9, None)]
    ratings = [line.rating.rating.value for line in driver.lines(0)]
    assert ratings[-1] == 900 < ratings[-2]
    assert driver.stage.seeds == [0, 1, 2]


def test_a_new_version_has_a_rating_of_its_own():
    driver = Driver('[[stages]]\nformat = "ladder"\nrounds = 20\nanchors = {}\n', 4)
    for _ in range(10):
        driver.play_round()
    driver.state.competitors[4].version = 44
    assert driver.lines()[-1].rating.carried_over
    driver.play_out(
        lambda game: {game.white: Result.WHITE_WINS, game.black: Result.BLACK_WINS}.get(
            4, higher_seed_wins(game)
        )
    )
    best = driver.lines()[0]
    assert (best.competitor.id, best.rating.rating.games, best.rating.carried_over) == (4, 10, False)


def test_the_final_waits_for_the_lock():
    driver = Driver(
        '[entry]\nlock = "+2d"\n[[stages]]\nformat = "ladder"\nrounds = 1\n' + SWISS, 2
    ).play_out()
    assert driver.stage.started_at == START + 48 * HOUR


def test_a_pause_starts_nothing():
    driver = Driver(SWISS, 4)
    driver.play_round()
    driver.state.paused = True
    assert driver.step() == steps.Wait("Paused.")


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
def test_the_shipped_books_hold_distinct_level_positions(game):
    positions = [game.start(fen) for fen in set(shipped_book(game.name))]
    assert len(positions) == 200
    assert all(each.ending(DrawRules()) is None and abs(each.material_lead()) <= 3 for each in positions)


def test_a_name_is_never_a_formula():
    assert export.to_csv(["Name", "Rating"], [["=1+1", -5], [" @x", 1]]).splitlines()[1:] == [
        "'=1+1,-5",
        "' @x,1",
    ]


def test_a_late_round_costs_no_more_steps_than_an_early_one(monkeypatch):
    driver, looks = Driver('[[stages]]\nformat = "round-robin"', 12), Counter()

    def is_done(fixture):
        looks[len(driver.stage.rounds)] += 1
        return fixture.progress is Progress.DONE

    monkeypatch.setattr(Fixture, "is_done", property(is_done))
    driver.play_out()
    assert looks[10] == looks[2]
