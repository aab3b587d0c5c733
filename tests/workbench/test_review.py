import os

import pytest
from playwright.sync_api import expect

from tests.browser import chromium, open_tab, shown_pieces
from tests.workbench.commands import run
from tests.workbench.games import BREAKTHROUGH, record_of
from tiltyard.analysis import Evaluation
from tiltyard.records import jsonl
from tiltyard.reports.review import page as review
from tiltyard.reports.review.findings import GameReview, positions_of
from tiltyard.reports.review.summary import Summary

HOSTILE = '</script><img src=x onerror="alert(1)">'
SCHOLARS_MATE = "1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7#"
PGN = """[White "one"]\n[Black "two"]\n\n1. e4 e5 2. Ke3 1-0

[White "queen"]\n[Black "king"]\n[FEN "4k3/8/8/8/8/8/8/Q3K3 w - - 0 1"]

1. Qa2 Ke7 2. Qa1 Ke8 3. Qa2 Ke7 4. Qa1 Ke8 1/2-1/2

[White "quick"]\n[Black "slow"]\n[TimeControl "60"]\n[Termination "Time forfeit"]

1. e4 {[%clk 0:01:00]} e5 {[%clk 0:01:00]} 2. Nf3 {[%clk 0:00:59]} Nc6 {[%clk 0:00:02]} 3. Bb5 1-0
"""


def test_the_page_finds_each_kind_of_trouble_and_needs_nothing_else(here):
    moves = [
        {"uci": move.uci, "ms": 5, "output": f"{HOSTILE} {move.uci}"}
        for move in record_of(SCHOLARS_MATE).moves
    ]
    jsonl.append(here / "ours.jsonl", record_of(moves=moves, black=HOSTILE))
    (here / "theirs.pgn").write_text(PGN)
    said = run("review", "ours.jsonl", "theirs.pgn", "--depth", 8)
    assert "theirs.pgn, line 4: game 1 (one vs two): ply 3, 'Ke3', is not a legal move" in said
    assert "Reviewed 3 games." in said
    assert "1 won position drawn by repetition" in said

    with chromium() as browser, open_tab(browser) as tab:
        fetched = []
        tab.on("request", lambda request: fetched.append(request.url))
        tab.goto((here / "ours.review.html").as_uri())

        def rows(title):
            return tab.locator("section.card", has=tab.get_by_role("heading", name=title)).locator("tbody tr")

        expect(rows("Losing moves")).to_contain_text(["3… Nf6??"])
        expect(rows("Won positions drawn")).to_contain_text(["queen"])
        expect(rows("Time trouble")).to_contain_text(["2… Nc6"])
        expect(rows("Failures by cause")).to_contain_text(["flag"])
        expect(tab.locator(".notice")).to_contain_text("Ke3")
        rows("Losing moves").get_by_role("link").click()
        game = tab.locator("#game-1")
        expect(game.locator(".panels")).to_contain_text("The losing move")
        expect(game.locator(".panels")).to_contain_text(f"{HOSTILE} g8f6")
        assert shown_pieces(game.locator(".board"))["f6"] == "bN"
        expect(game.locator("figcaption")).to_have_text(["Evaluation", "Time per move"])
        rows("Time trouble").get_by_role("link").click()
        expect(tab.locator("#game-3 .seat.black .clock")).to_have_text("0:02.0")
        assert tab.locator("img").count() == 0
        assert [url for url in fetched if not url.startswith("data:")] == [tab.url.partition("#")[0]]


def test_breakthrough_needs_no_stockfish_and_chess_says_how_to_get_it(here):
    without = {"env": os.environ | {"TILTYARD_STOCKFISH": str(here / "missing")}}
    jsonl.append(
        here / "g.jsonl",
        record_of(game="breakthrough", start_fen=BREAKTHROUGH.start_fen, moves=[{"uci": "a2a3"}]),
    )
    jsonl.append(here / "g.jsonl", record_of("1. e4", number=2, result="0-1"))
    assert "Reviewed 1 game." in run("review", "g.jsonl", "--lost-by", "b", **without)
    assert "a2-a3" in (here / "g.review.html").read_text()
    assert "TILTYARD_STOCKFISH" in run("review", "g.jsonl", "--number", 2, status=2, **without)


def reviewed(values, **fields):
    record = record_of(SCHOLARS_MATE, **fields)
    return GameReview(record, dict(zip(positions_of(record), map(Evaluation, values), strict=True)))


@pytest.mark.parametrize(
    ("values", "label"),
    [
        ([0, 0, 900, 0, 0, 0, 400, 900], "3… Nf6"),  # The first blunder was forgiven.
        ([0, 0, 500, 500, 600, 600, 900, 900], "1… e5"),
        ([0, 0, 0, 0, 150, 400, 400, 900], "2… Nc6"),  # Stockfish saw the cost a ply late.
        ([0, 0, 900, 0, 0, 0, 0, 0], None),  # Lost on time, say.
        ([900] * 8, None),
    ],
)
def test_the_losing_move_is_the_one_with_no_way_back(values, label):
    move = reviewed(values).losing_move
    assert (move and move.label) == label


def test_a_win_that_was_gone_before_the_draw_was_not_drawn_away():
    drawn = {"result": "1/2-1/2", "termination": "stalemate"}
    assert reviewed([0, 0, 900, 0, 0, 0, 0, 0], **drawn).missed_win is None
    assert reviewed([0, 0, 0, 0, 0, 0, 900, 0], **drawn).missed_win == ("white", 6)


def test_a_long_match_keeps_the_boards_that_its_summary_links_to(monkeypatch):
    monkeypatch.setattr(review, "MOST_BOARDS", 2)
    games = [reviewed([0] * 8) for _ in range(4)] + [reviewed([0] * 6 + [900, 900])]
    html = review.review_page(Summary(games), "Review", "an engine")
    assert html.count('<section class="viewer') == 2
    assert 'href="#game-5"' in html and 'id="game-5"' in html
