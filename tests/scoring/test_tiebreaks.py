import csv
import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from gacrux.tiebreak import tiebreak as gacrux_tiebreak
from gacrux.trf2json import trf2json
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scoring.simulated import RESULTS, empty_table, with_round
from tests.support import shared_case, tiltyard
from tiltyard.faults import InputError
from tiltyard.scoring.schedules import pair_round_robin, round_robin_length
from tiltyard.scoring.tiebreaks import Tiebreak, rank
from tiltyard.scoring.trf import format_trf, parse_trf

DE, BH, SB, WIN, SUB = Tiebreak


@pytest.mark.parametrize("players", [9, 16, 41])
def test_standings_equal_the_reference(players):
    lines = shared_case(f"swiss/{players}-players.standings.tsv").read_text().splitlines()
    expected = {
        int(row[0]): [float(each) for each in row[1:]] for row in csv.reader(lines[1:], delimiter="\t")
    }
    printed = json.loads(tiltyard("standings", shared_case(f"swiss/{players}-players.trf"), "--json").stdout)
    assert {
        row["start_number"]: [row["rank"], row["points"], *row["tiebreaks"].values()] for row in printed
    } == expected
    assert [row["rank"] for row in printed] == sorted(row["rank"] for row in printed)


def random_table(players, rounds, chance, round_robin):
    table = empty_table(players, round_robin=round_robin)
    for number in range(1, (round_robin_length(players) if round_robin else rounds) + 1):
        present = chance.sample(range(1, players + 1), players - chance.randint(0, 2))
        pairs = list(zip(present[::2], [*present[1::2], None], strict=False))
        pairs = pair_round_robin(players, number) if round_robin else pairs
        table = with_round(table, pairs, lambda *_: chance.choice(list(RESULTS)))
    return table


@settings(max_examples=150)
@given(
    st.integers(4, 10),
    st.integers(1, 6),
    st.randoms(use_true_random=False),
    st.booleans(),
    st.permutations([DE, BH, SB, WIN]),
)
def test_gacrux_reads_our_trf_and_ranks_it_as_we_do(players, rounds, chance, round_robin, order):
    table = random_table(players, rounds, chance, round_robin)
    text = format_trf(table, "Random", {}, "Round robin" if round_robin else "Swiss")
    reader = trf2json()
    reader.parse_file(text, 0)
    tournament = reader.get_tournament(1)
    options = {
        "tiebreak": ["PTS", *order],
        "check": False,
        "pre_determined": round_robin,
        "swiss": not round_robin,
    }
    theirs = gacrux_tiebreak(tournament, -1, options).compute_tiebreaks(tournament, options)["competitors"]
    ours = rank(parse_trf(text.replace("\r", ""), "random"), order)
    assert {
        each.row.number: [each.rank, each.row.points, *(score.value for score in each.tiebreaks.values())]
        for each in ours
    } == {each["cid"]: [each["rank"], *map(float, each["tiebreakScore"])] for each in theirs}


@pytest.fixture
def three_rounds():
    """Player 4 leaves after round 1, which makes the byes."""
    table = with_round(empty_table(4), [(1, 4), (2, 3)], lambda *_: "1-0")
    table = with_round(table, [(1, 2), (3, None)], lambda *_: "1-0")
    return with_round(table, [(3, 1), (2, None)], lambda *_: "draw")


def test_the_working_shows_how_unplayed_rounds_count(three_rounds):
    first, second, *_ = rank(three_rounds, [BH, SB])
    assert first.tiebreaks[BH].working == (
        "Round 1, P4 (rounds after leaving count as draws): 1",
        "Round 2, P2: 2",
        "Round 3, P3: 1.5",
    )
    assert second.tiebreaks[SB].value == 3
    assert second.tiebreaks[SB].working[2].endswith("at most a draw in every round): 1 × 1.5 = 1.5")


def test_an_unranked_player_comes_last_and_still_counts_as_an_opponent(three_rounds):
    standings = rank(three_rounds, [BH], unranked={1})
    assert [(each.row.number, each.rank) for each in standings] == [(2, 1), (3, 2), (4, 3), (1, None)]
    assert standings[0].tiebreaks[BH].value == 1.5 + 2.5 + 1.5


def test_the_earlier_submission_wins_a_tie():
    table = with_round(empty_table(2), [(1, 2)], lambda *_: "draw")
    rows = tuple(replace(row, submitted=datetime(2026, 1, 3 - row.number, tzinfo=UTC)) for row in table.rows)
    assert [each.row.number for each in rank(replace(table, rows=rows), [DE, SUB])] == [2, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("   4 w 1", "   9 w 1", "not another player"),
        ("   4 w 1", "   3 w 1", "says otherwise"),
        ("   1 b 0", "   1 b 1", "over a point"),
        ("   4 w 1", "   4 w ?", "line 4, round 1: cannot read"),
        ("001    2", "001    1", "used twice"),
        ("001    2", "001    x", "start number"),
        ("001 ", "002 ", "no player lines"),
        ("XXR", "XXS", "cannot read the points"),
    ],
)
def test_a_damaged_trf_is_refused_with_the_place(three_rounds, old, new, message):
    text = format_trf(three_rounds, "Test", {}, "Swiss").replace("\r", "")
    with pytest.raises(InputError, match=message):
        parse_trf(text.replace(old, new), "test.trf")


def test_a_name_cannot_add_lines_or_move_columns(three_rounds):
    rows = (replace(three_rounds.rows[0], name="a\n001    9 " + "x" * 99), *three_rounds.rows[1:])
    text = format_trf(replace(three_rounds, rows=rows), "b\r\n001", {}, "Swiss")
    assert [row.points for row in parse_trf(text.replace("\r", ""), "test").rows] == [2.5, 2, 1.5, 0]


def test_bare_lines_cannot_multiply_a_long_tournament():
    pair = [
        f"001 {own:4}".ljust(91) + f"{3 - own:4} {colour} =  " * 999 for own, colour in ((1, "w"), (2, "b"))
    ]
    assert parse_trf("\n".join(pair), "long.trf").rounds == 999
    with pytest.raises(InputError, match="2,000 players in 999 rounds are more than the limit"):
        parse_trf("\n".join([*pair, *(f"001 {number:4}" for number in range(3, 2001))]), "long.trf")
