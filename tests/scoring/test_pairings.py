from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scoring.simulated import empty_table, with_round
from tests.support import shared_case
from tiltyard.files import MB, read_text
from tiltyard.games import Colour
from tiltyard.scoring.crosstable import Kind
from tiltyard.scoring.schedules import first_knockout_round, pair_round_robin, round_robin_length
from tiltyard.scoring.swiss import pair_swiss
from tiltyard.scoring.trf import parse_trf


@pytest.mark.parametrize("players", [9, 16, 41])
def test_every_round_equals_bbp_pairings(players):
    whole = parse_trf(read_text(shared_case(f"swiss/{players}-players.trf"), MB), "case")
    for done in range(whole.rounds):
        before = replace(whole, rows=tuple(replace(row, cells=row.cells[:done]) for row in whole.rows))
        cells = {row.number: row.cells[done] for row in whole.rows}
        absent = {number for number, cell in cells.items() if cell.kind is Kind.ABSENT}
        expected = {
            (number, cell.opponent)
            for number, cell in cells.items()
            if cell.kind is Kind.BYE or cell.colour is Colour.WHITE
        }
        pairs = pair_swiss(before, whole.rounds, absent=absent, first_colour=whole.rows[0].cells[0].colour)
        assert set(pairs) == expected, f"round {done + 1}"


def test_the_top_half_meets_the_bottom_half_with_the_first_colour_as_set():
    assert pair_swiss(empty_table(5), 3) == [(1, 3), (4, 2), (5, None)]
    assert pair_swiss(empty_table(4), 3, first_colour=Colour.BLACK) == [(3, 1), (2, 4)]


def test_no_legal_pairing_is_an_ordinary_outcome():
    table = with_round(empty_table(2), [(1, 2)], lambda *_: "draw")
    assert pair_swiss(table, 2) is None
    assert pair_swiss(empty_table(3), 2, absent={1, 2}) is None


@settings(max_examples=60)
@given(st.integers(2, 14), st.integers(1, 8), st.randoms(use_true_random=False))
def test_no_rematch_no_second_bye_and_points_add_up(players, rounds, chance):
    table, absent, met, byes, handed_out = empty_table(players), set(), Counter(), Counter(), 0
    for _ in range(rounds):
        if (pairs := pair_swiss(table, rounds, absent=absent)) is None:
            break
        seated = sorted(number for pair in pairs for number in pair if number)
        assert seated == sorted(set(range(1, players + 1)) - absent)
        results = {pair: chance.choice(["1-0", "0-1", "draw", "void"]) for pair in pairs}
        table = with_round(table, pairs, lambda *pair, results=results: results[pair])
        met.update(frozenset(pair) for pair in pairs if pair[1])
        byes.update(white for white, black in pairs if black is None)
        handed_out += sum(pair[1] is None or result != "void" for pair, result in results.items())
        if chance.random() < 0.2:
            absent.add(chance.randint(1, players))
    assert table.rounds >= 1
    assert set(met.values()) <= {1} and set(byes.values()) <= {1}
    assert sum(row.points for row in table.rows) == handed_out


def test_round_robin_follows_the_berger_table():
    assert [pair_round_robin(6, number) for number in (1, 2, 3)] == [
        [(1, 6), (2, 5), (3, 4)],
        [(6, 4), (5, 3), (1, 2)],
        [(2, 6), (3, 1), (4, 5)],
    ]


@pytest.mark.parametrize("players", range(2, 12))
def test_two_cycles_give_every_pair_both_colours(players):
    rounds = range(1, 2 * round_robin_length(players) + 1)
    games = [pair for number in rounds for pair in pair_round_robin(players, number) if pair[1]]
    pairs = list(combinations(range(1, players + 1), 2))
    assert sorted(games) == sorted(pairs + [pair[::-1] for pair in pairs])


def test_top_seeds_get_the_byes_and_opposite_halves():
    assert first_knockout_round(6) == [(1, None), (4, 5), (2, None), (3, 6)]
