import re
from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiltyard.games import Colour, get_game
from tiltyard.reports.board import board
from tiltyard.reports.graphs import evaluation_graph, rating_graph, time_graph
from tiltyard.reports.painter import paint, scene_of

START = datetime(2026, 1, 1, tzinfo=UTC)


def outline(graph, kind):
    return ElementTree.fromstring(graph).find(f".//path[@class='{kind}']").get("d")


def points(graph):
    return [tuple(map(float, point.split())) for point in outline(graph, "line")[1:].split("L")]


def test_breakthroughs_b_is_a_black_pawn_and_chesss_a_white_bishop():
    assert '"bP x2 y2"' in board(paint(scene_of(get_game("breakthrough"), "8/8/2B5/8/3W4/8/8/8 w")), "")
    assert '"wB x2 y2"' in board(paint(scene_of(get_game("chess"), "k7/8/2B5/8/8/8/8/K7 b - - 0 1")), "")


@pytest.mark.parametrize(("first", "white", "black"), [(Colour.WHITE, -48, 24), (Colour.BLACK, -24, 48)])
def test_whites_time_rises_and_blacks_hangs(first, white, black):
    graph = time_graph([2000, 1000], [first, first.other])
    heights = [float(re.search(r"v([-\d.]+)", outline(graph, f"fill-{colour}"))[1]) for colour in Colour]
    assert heights == [white, black]


def test_a_lead_for_white_is_higher_and_a_mate_stays_in_the_frame():
    level, ahead, mating, mated = (y for _, y in points(evaluation_graph([0, 100, 10_000, -10_000])))
    assert 0 <= mating < ahead < level == 50 < mated <= 100


@given(st.lists(st.integers(-500, 4000), min_size=2, max_size=40), st.integers(1, 30))
def test_a_rating_graph_spans_its_frame_and_is_bounded(ratings, repeats):
    history = [(START + timedelta(hours=hour), rating) for hour, rating in enumerate(ratings * repeats)]
    line = points(rating_graph(history))
    assert (line[0][0], line[-1][0]) == (0, 100)
    assert all(0 <= y <= 100 for _, y in line)
    assert len(line) <= 401


def test_too_little_to_draw_is_no_graph():
    assert time_graph([], []) == evaluation_graph([0]) == rating_graph([(START, 1200)]) == ""
