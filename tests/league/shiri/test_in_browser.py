import re

import pytest
from playwright.sync_api import expect

from tests.browser import chromium, open_tab, photograph
from tests.league.factories import PASSWORD

# The first game on a machine waits for her to be compiled.
PATIENCE_MS = 400_000


@pytest.mark.slow
def test_choose_start_watch_and_stop(site, tmp_path):
    site.run("make_version(make_user('ada'), 'breakthrough')")
    with chromium() as browser, open_tab(browser) as tab:
        tab.goto(site.url)
        tab.get_by_role("link", name="Play against ShiRi").click()
        tab.locator("[name=login]").fill("ada")
        tab.locator("[name=password]").fill(PASSWORD)
        tab.locator("[name=password]").press("Enter")

        advice = tab.locator("#advice")
        expect(advice).to_contain_text("ada-bot, version 1", timeout=PATIENCE_MS)
        tab.get_by_label("Chess").check()
        expect(advice).to_contain_text("You have no Chess agent yet", timeout=PATIENCE_MS)
        tab.screenshot(path=tmp_path / "refused.png", full_page=True)
        tab.get_by_label("Breakthrough").check()
        expect(advice).to_contain_text("ada-bot, version 1", timeout=PATIENCE_MS)
        tab.get_by_label("White").check()
        tab.locator("[name=level][value='6']").check()
        expect(tab.locator("#strength")).to_contain_text("Level 6 is rated", timeout=PATIENCE_MS)
        photograph(tab, tmp_path / "level")
        tab.get_by_role("button", name="Start game").click()

        expect(tab.locator(".moves button").nth(2)).to_be_visible(timeout=PATIENCE_MS)
        expect(tab.locator(".moves button").nth(2)).to_contain_text(re.compile(r"\d[KM]? · \d+%"))
        expect(tab.locator("main")).to_contain_text("house:shiri-6")
        tab.locator(".moves button").first.click()
        expect(tab.locator("main")).to_contain_text("simulations", ignore_case=True)
        photograph(tab, tmp_path / "playing")
        tab.get_by_role("button", name="Stop").click()
        expect(tab.locator(".outcome")).to_contain_text("stopped", timeout=PATIENCE_MS)
        expect(tab.get_by_role("link", name="Play ShiRi again")).to_be_visible()
        tab.screenshot(path=tmp_path / "stopped.png", full_page=True)
