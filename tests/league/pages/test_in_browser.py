"""The whole path, as two people take it: a real server, real sandboxes and Chromium."""

import contextlib

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser import chromium, open_tab, shown_pieces
from tests.league.factories import BREAKTHROUGH_CHAMPION, PASSWORD, zip_bytes

# Légal's mate, a little slowly. Anywhere else, as in the check, any legal move.
LEGALS_MATE = "e4 e5 Nf3 d6 Bc4 Bg4 Nc3 g6 Nxe5 Bxd1 Bxf7+ Ke7 Nd5#"
CHESS_AGENT = f"""
    import time
    import chess

    board, book = chess.Board(), {{}}
    for san in "{LEGALS_MATE}".split():
        fen = board.fen()
        book[fen] = board.push_san(san).uci()

    def get_move(fen, time_left_ms):
        if fen not in book:
            return next(iter(chess.Board(fen).legal_moves)).uci()
        time.sleep(0.6 if time_left_ms > 150_000 else 0)
        print("NAME knows", book[fen])
        return book[fen]
"""
# It passes its check, whose positions are all others, and then fails its first move as Black.
STUMBLING_CHAMPION = f"""{BREAKTHROUGH_CHAMPION}
    import time
    choose = get_move

    def get_move(state, fen, player):
        time.sleep(0.25)
        if player == "b" and fen.startswith("BBBBBBBB/BBBBBBBB/8/8/8/") and "/8/WWWWWWWW/" not in fen:
            raise KeyError("stumbled")
        return choose(state, fen, player)
"""
# Notes each length of the move list that the page shows while the game is still running.
COUNT_LIVE_MOVES = """
    window.seenLive = new Set();
    new MutationObserver(() => {
      if (document.querySelector("#live")) seenLive.add(document.querySelectorAll(".moves button").length);
    }).observe(document, { childList: true, subtree: true });
"""


@pytest.fixture
def tabs():
    expect.set_options(timeout=120_000)
    with chromium() as browser, open_tab(browser) as ada, open_tab(browser) as bob:
        for tab in (ada, bob):
            tab.add_init_script(COUNT_LIVE_MOVES)
        yield ada, bob
    expect.set_options(timeout=None)


def register(tab, site, name):
    tab.goto(site.url)
    tab.get_by_role("link", name="Enter your agent").click()
    tab.get_by_label("Username").fill(name.lower())
    tab.get_by_label("Agent name").fill(f"{name} Bot")
    tab.get_by_label("Country").select_option(label="New Zealand")
    tab.get_by_label("Email").fill(f"{name}@example.org")
    tab.get_by_label("Password").fill(PASSWORD)
    tab.locator("main").get_by_role("button").click()
    expect(tab.get_by_role("button", name=name.lower())).to_be_visible()


def upload(tab, site, game, files):
    tab.goto(f"{site.url}/agents/{game}/upload/")
    tab.set_input_files(
        "[type=file]", {"name": "a.zip", "mimeType": "application/zip", "buffer": zip_bytes(files)}
    )
    tab.get_by_role("button", name="Upload").click()
    expect(tab.get_by_text("It passed its check")).to_be_visible()


@contextlib.contextmanager
def worker_paused(site):
    """So that no move is made before both pages are open, however slow this machine is."""
    [worker] = psutil.Process(site.process.pid).children()
    worker.suspend()
    try:
        yield
    finally:
        worker.resume()


def start_game(white, black, site, game):
    white.goto(f"{site.url}/lobby/?game={game}")
    white.get_by_label("White").check()
    white.get_by_role("button", name="Create a challenge").click()
    black.goto(f"{site.url}/lobby/")
    black.get_by_role("link", name="Join").click()
    with worker_paused(site):
        black.get_by_role("button", name="Start the game").click()
        for tab in (black, white):
            expect(tab.locator(".outcome")).to_contain_text("Waiting for a free core")


def leaderboard(tab, site, game):
    tab.goto(f"{site.url}/leaderboard/?game={game}")
    names, ratings = (tab.locator(f"tbody {cell}").all_inner_texts() for cell in (".player", "strong"))
    return list(zip(names, map(int, ratings), strict=True))


def drop_the_connection(tab):
    """Going offline refuses new connections, and stop() ends the open one."""
    tab.context.set_offline(True)
    tab.evaluate("window.stop()")
    expect(tab.locator("#connection")).to_be_visible()
    tab.wait_for_timeout(700)
    tab.context.set_offline(False)


@pytest.mark.one_database
@pytest.mark.slow
def test_two_people_register_upload_play_both_games_live_and_are_rated(site, tabs):
    ada, bob = tabs
    for tab, name in ((ada, "Ada"), (bob, "Bob")):
        register(tab, site, name)
        upload(tab, site, "chess", {"agent.py": CHESS_AGENT.replace("NAME", name)})
        upload(
            tab,
            site,
            "breakthrough",
            {"bot.py": STUMBLING_CHAMPION, "config_model.json": '{"entrypoint": "bot.py"}'},
        )
    assert leaderboard(ada, site, "chess") == [("Ada Bot", 1200), ("Bob Bot", 1200)]

    start_game(ada, bob, site, "chess")
    expect(bob.locator(".clock.running")).to_have_count(1)
    expect(bob.locator(".moves button").first).to_have_text("e4")
    drop_the_connection(bob)
    before_resuming = bob.evaluate("Math.max(...seenLive)")
    expect(bob.locator("#connection")).to_be_hidden()
    for tab in tabs:
        expect(tab.locator(".outcome")).to_contain_text("1–0")
        assert tab.locator(".moves button").all_inner_texts() == LEGALS_MATE.split()
        assert shown_pieces(tab.locator(".board"))["d5"] == "wN"
        expect(tab.locator(".seat .rating")).to_have_text(["1200 −20", "1200 +20"])
    assert ada.evaluate("seenLive.size") > 3
    assert before_resuming < bob.evaluate("Math.max(...seenLive)") == 13
    expect(ada.locator(".panels")).to_contain_text("Ada knows c3d5")
    assert "Bob knows" not in ada.content()
    assert leaderboard(ada, site, "chess") == [("Ada Bot", 1220), ("Bob Bot", 1180)]

    start_game(ada, bob, site, "breakthrough")
    expect(bob.locator(".outcome")).to_contain_text("reached the far rank")
    assert bob.evaluate("seenLive.size") > 3
    bob.locator(".moves button", has_text="sub").click()
    expect(bob.locator(".panels")).to_contain_text("stumbled")
    winner, loser = ("Ada Bot", "Bob Bot")[:: 1 if "1–0" in bob.locator(".outcome").inner_text() else -1]
    assert leaderboard(bob, site, "breakthrough") == [(winner, 1220), (loser, 1180)]
