"""The system's Chromium, for tests."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright

from tests.support import require

_QUIET = ["--disable-background-networking", "--disable-component-update"]


@contextlib.contextmanager
def chromium():
    program = require(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_QUIET)


@contextlib.contextmanager
def open_tab(browser, **options):
    """A tab with cookies of its own. A script error or a breach of the content policy fails the test."""
    errors = []
    with browser.new_context(**options) as context:
        context.set_default_timeout(60_000)
        tab = context.new_page()
        tab.on("pageerror", lambda error: errors.append(error.message))
        tab.on("console", lambda line: errors.append(line.text) if "Security Policy" in line.text else None)
        yield tab
    assert errors == []


def shown_pieces(board):
    """What the page draws on each square, such as {"e1": "wK"}."""
    classes = board.locator("i:not(.last, .check)").evaluate_all("all => all.map(piece => piece.className)")
    placed = {f"{chr(97 + int(x[1:]))}{8 - int(y[1:])}": kind for kind, x, y in map(str.split, classes)}
    assert len(placed) == len(classes), "two pieces share a square"
    return placed


def photograph(tab, path):
    for width in (390, 1280):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") <= width, path.name
        tab.screenshot(path=f"{path}-{width}.png", full_page=True)
