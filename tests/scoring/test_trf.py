"""The records are as in FIDE's TRF-2026 (as gacrux reads it), JaVaFo's manual and bbpPairings' README."""

import pytest

from tiltyard.faults import InputError
from tiltyard.scoring.tiebreaks import Tiebreak, rank
from tiltyard.scoring.trf import parse_trf

# Ann draws three times. Bo wins, draws and loses, so he passes her only when a win is worth more.
RESULTS = {
    "Ann": "   2 w =     3 b =     4 w =",
    "Bo": "   1 b =     4 w 1     3 w 0",
    "Cy": "   4 w =     1 w =     2 b 1",
    "Di": "   3 b =     2 b 0     1 b =",
}
BYE = {"Ann": "   2 w 1", "Bo": "   1 b 0", "Cy": "0000 - U"}


def trf(records="", column=(), results=RESULTS):
    lines = ["012 Test", records]
    for number, (name, rounds) in enumerate(results.items(), 1):
        lines.append(f"001 {number:4}      {name:66}{column[number - 1] if column else '':>4}       {rounds}")
    return "\n".join(lines)


def read(text):
    notes = []
    return [row.points for row in parse_trf(text, "test.trf", notes.append).rows], notes


@pytest.mark.parametrize(
    ("records", "points"),
    [
        ("XXS WW=1 BW=1 WD=0.5 BD=.5 WL=0 BL=0", [1.5, 1.5, 2, 1]),
        ("XXS W=3\nXXS D=1", [3, 4, 5, 2]),
        ("XXS D=0.4 BD=0.6", [1.4, 1.6, 1.8, 1.2]),
        ("BBW  3.0\nBBD  1.0", [3, 4, 5, 2]),
        ("162  W 3.0    D 2.0    L 1.0", [6, 6, 7, 5]),
        ("299     0.0  -1.0  999    3", [1.5, 1.5, 1, 1]),
        ("299 D   0.0   0.0    1    1    2", [1, 1, 2, 1]),
    ],
)
def test_the_points_are_those_that_the_file_states(records, points):
    assert read(trf(records)) == read(trf(records, points)) == (points, [])


@pytest.mark.parametrize(
    ("records", "bye"),
    [("", 1), ("XXS W=3", 1), ("XXS PAB=.5", 0.5), ("BBW  3.0", 3), ("BBU  0.5\nBBW  3.0", 0.5),
     ("162  W 3.0", 3), ("162  W 3.0    P 1.0", 1)],
)  # fmt: skip
def test_each_program_has_its_own_default_for_a_bye(records, bye):
    assert read(trf(records, results=BYE))[0][2] == bye


def test_a_bye_may_stand_in_a_record_of_its_own():
    assert read(trf("240 H 001    3", results=BYE | {"Cy": ""}))[0] == [1, 0, 0.5]


@pytest.mark.parametrize(("results", "column"), [(BYE, [1, 0, 0.5]), (RESULTS, [3, 4, 5, 2])])
def test_the_points_column_shows_a_system_that_is_not_stated(results, column):
    points, [note] = read(trf(column=column, results=results))
    assert points == column and "by its points column" in note


def test_a_column_that_names_another_winner_is_refused():
    with pytest.raises(InputError, match=r"line 3: .* disagree.* 'Ann' has 2.5 in the column and 1.5 from"):
        read(trf(column=[2.5, 1.5, 2, 1]))


def test_a_column_that_differs_lower_down_is_noted():
    points, [note] = read(trf(column=[1.5, 1.5, 2, 0]))
    assert points == [1.5, 1.5, 2, 1] and "'Di' has 0 in the column" in note


def test_a_column_may_be_unused_or_count_a_bye_to_come():
    assert read(trf(column=[0] * 4)) == ([1.5, 1.5, 2, 1], [])
    assert read(trf(column=[1, 0.5, 1], results=BYE | {"Bo": "   1 b 0  0000 - H"})) == ([1, 0, 1], [])


def test_tie_breaks_count_a_win_as_the_file_does():
    ranked = rank(parse_trf(trf("XXS W=3 D=1"), "test.trf"), [Tiebreak.WINS])
    assert [(each.row.name, each.tiebreaks[Tiebreak.WINS].value) for each in ranked] == [
        ("Cy", 1), ("Bo", 1), ("Ann", 0), ("Di", 0),
    ]  # fmt: skip


@pytest.mark.parametrize("name", ["Müller, Jan", "Иванов Пётр"])
def test_a_name_may_be_padded_in_bytes(name):
    text = trf(column=[1.5, 1.5, 2, 1]).replace("Ann".ljust(len(name.encode())), name)
    assert (parse_trf(text, "test.trf").rows[0].name, read(text)) == (name, ([1.5, 1.5, 2, 1], []))
