"""The viewer, in a real browser, from a self-contained file."""

import random

import pytest
from markupsafe import Markup
from playwright.sync_api import expect

from tests.browser import chromium, open_tab, shown_pieces
from tests.support import pieces_in
from tiltyard.games import DrawRules, GameFacts, get_game
from tiltyard.games.picture import Picture, Scene, Shown
from tiltyard.records.game import Failure, GameRecord, MoveRecord
from tiltyard.reports.graphs import time_graph
from tiltyard.reports.page import page
from tiltyard.reports.replay import Panel, replay_of, viewer

# En passant, a promotion with capture, and both kinds of castling.
TRICKY = "e2e4 d7d5 e4e5 f7f5 e5f6 b8c6 f6g7 c8e6 g7h8q d8d7 g1f3 e8c8 f1e2 a7a6 e1g1"
HOSTILE = '</script><img src=x onerror="document.title=1"><b>'


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def show(browser, tmp_path):
    with open_tab(browser) as tab:

        def load(body):
            (tmp_path / "report.html").write_text(page("Report", body), encoding="utf-8")
            tab.goto((tmp_path / "report.html").as_uri())
            expect(tab.locator(".panels header").first).to_be_visible()
            return tab

        yield load


def record(moves, game="chess", **fields):
    moves = [MoveRecord(uci=uci) for uci in moves.split()] if isinstance(moves, str) else moves
    usual = {"white": "A", "black": "B", "start_fen": get_game(game).start_fen, "reason": "Black resigned."}
    return GameRecord(game=game, moves=moves, result="1-0", termination="resignation", **usual | fields)


def random_game(game, plies):
    position, chooser, moves = get_game(game).start(), random.Random(5), []
    while len(moves) < plies and not position.ending(DrawRules()):
        moves.append(chooser.choice(position.legal_moves()))
        position.push(moves[-1])
    return " ".join(moves)


@pytest.mark.parametrize(
    ("game", "moves"), [("chess", TRICKY), ("breakthrough", random_game("breakthrough", 24))]
)
def test_every_step_draws_the_true_position(show, game, moves):
    names = {"W": "wP", "B": "bP"} if game == "breakthrough" else {}
    position = get_game(game).start()

    def truth():
        return {
            square: names.get(letter) or ("w" if letter.isupper() else "b") + letter.upper()
            for square, letter in pieces_in(position.fen()).items()
        }

    tab = show(viewer(replay_of(record(moves, game))))
    tab.keyboard.press("Home")
    assert shown_pieces(tab.locator(".board")) == truth()
    for move in moves.split():
        tab.keyboard.press("ArrowRight")
        position.push(move)
        assert shown_pieces(tab.locator(".board")) == truth()


def test_flipping_moves_the_pieces_and_the_names(show):
    tab = show(viewer(replay_of(record("e2e4"))))

    def white_is_below():
        heights = [
            tab.locator(part).bounding_box()["y"] for part in (".wK", ".bK", ".seat.white", ".seat.black")
        ]
        return heights[0] > heights[1], heights[2] > heights[3]

    tab.emulate_media(reduced_motion="reduce")
    assert white_is_below() == (True, True)
    tab.keyboard.press("f")
    assert white_is_below() == (False, False)


def test_clocks_numbers_and_panels_follow_the_move_when_black_starts(show):
    notes = {"simulations": 145_200, "estimate": 0.63}
    moves = [
        MoveRecord(uci="e7e5", ms=1500, clock_ms=61_000, output="first"),
        MoveRecord(uci="g1f3", ms=20, clock_ms=9_450, substituted=True, notes=notes),
    ]
    fen = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 12"
    failure = Failure(colour="white", kind="crash", ply=1, fen=fen, reason="It raised KeyError.")
    tab = show(viewer(replay_of(record(moves, start_fen=fen, failures=[failure]))))

    expect(tab.locator(".clock")).to_have_text(["1:01", "0:09.4"])
    expect(tab.locator(".moves .badge")).to_have_count(1)
    expect(tab.locator(".moves .glance")).to_have_text("145K · 63%")
    for text in ("13. Nf3", "Substituted move", "It raised KeyError.", "63%"):
        expect(tab.locator(".panels")).to_contain_text(text)
    tab.get_by_role("button", name="e5").click()
    expect(tab.locator(".panels")).to_have_text("12… e51.5 sOutputfirst")


def test_entrants_text_stays_text(show):
    move = MoveRecord(uci="e2e4", output=HOSTILE, notes={HOSTILE: [{"reply": HOSTILE}]})
    replay = replay_of(record([move], white=HOSTILE, reason=HOSTILE))
    replay.frames[0].panels.append(Panel(HOSTILE, HOSTILE))
    tab = show(viewer(replay))

    expect(tab.locator(".seat.white .seat-name")).to_have_text(HOSTILE)
    expect(tab.locator(".panels > .panel > pre")).to_have_text(HOSTILE)
    expect(tab.locator("img, b")).to_have_count(0)


def test_a_graph_and_a_link_steer_only_their_own_viewer(show):
    replay = replay_of(record(TRICKY))
    first = viewer(replay, graphs=[time_graph([100] * 15, replay.movers)])
    body = Markup('<a href="#second" data-ply="5">Go</a>{}<details id="second">{}</details>')
    tab = show(body.format(first, viewer(replay)))
    titles = tab.locator(".panels header strong")

    graph = tab.locator("svg[data-plies]")
    graph.click(position={"x": graph.bounding_box()["width"] * 3 / 15, "y": 10})
    tab.get_by_text("Go").click()
    expect(titles).to_have_text(["2. e5", "3. exf6"])


def plugin_record(movers, scene, **facts):
    shown = Shown(to_move=0, spectator=scene)
    moves = [
        MoveRecord(uci=HOSTILE, seat=seat, shown=shown, clock_ms=1000 * ply)
        for ply, seat in enumerate(movers)
    ]
    played = record(moves, start_fen="", start=shown, plugin=GameFacts(**{"title": "Gone"} | facts))
    return played.model_copy(update={"game": "gone"})


def test_a_seat_that_moves_again_gets_a_new_row_and_keeps_its_clock(show):
    tab = show(viewer(replay_of(plugin_record([1, 1, 0, 0, 1, 1], Scene(view="a\n b")))))

    expect(tab.locator(".moves > span")).to_have_text(["1", "2", "3", "4", "5"])
    expect(tab.locator(".clock")).to_have_text(["0:05.0", "0:03.0"])
    assert tab.locator(".board pre").inner_text() == "a\n b"


def test_a_plugins_words_stay_text_on_a_grid_of_any_size(show):
    word = "</text><b>"
    picture = Picture(grid=[[word], "", "." * 11 + "x"], columns=[word], rows=[word], caption=HOSTILE)
    scene = Scene(view=HOSTILE, picture=picture)
    tab = show(viewer(replay_of(plugin_record([0], scene, title=HOSTILE, seats=(HOSTILE, HOSTILE)))))

    expect(tab.locator(".board .face")).to_have_text([word, "x"])
    expect(tab.locator(".caption")).to_have_text(HOSTILE)
    expect(tab.locator("img, b")).to_have_count(0)
    whole, corner = tab.locator(".board").bounding_box(), tab.locator(".board i").last.bounding_box()
    assert whole["width"] == pytest.approx(4 * whole["height"], abs=1)
    for start, size in (("x", "width"), ("y", "height")):
        assert corner[start] + corner[size] == pytest.approx(whole[start] + whole[size], abs=1)
