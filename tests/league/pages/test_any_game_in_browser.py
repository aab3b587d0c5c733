"""Competitions on games that we do not ship, on a real site."""

import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser import chromium, open_tab
from tests.league.test_any_game import FILES
from tests.support import eventually

SLOW_AGENT = """
import random, time
def choose_move(turn):
    time.sleep(1.5 if "North" in turn.view else 0.6)
    return random.choice(turn.legal_moves)
"""
HOLD_A_CUP = """
from datetime import timedelta
from django.utils import timezone
from tiltyard.league.events import organising, registration, submissions
from tests.support import eventually
now, organiser = timezone.now(), make_user(organiser=True)
later = (now + timedelta(hours=1)).isoformat()
text = f'''name = "The Cup"
game = "{name}"
start = {later}
[[stages]]
format = "round-robin"
games_per_pairing = 2
'''
event = organising.create_event(organiser, "cup", text, now)
for user in (make_user(), make_user()):
    registration.join(event, user, now, rules_version=1)
    submissions.upload(event, user, zip_upload({"agent.py": source}), now)
eventually(lambda: Version.objects.filter(status="passed").count() == 2, 300)
now = timezone.now()
organising.amend(event, organiser, text.replace(later, now.isoformat()), "", now)
"""


@pytest.mark.slow
@pytest.mark.parametrize(("name", "plies", "seat"), [("dots", 24, "Blue"), ("tricks", 10, "South")])
def test_a_competition_is_watched_live_and_replayed(site, tmp_path, name, plies, seat):
    (site.data / "games").mkdir()
    shutil.copy(FILES / f"{name}.py", site.data / "games")
    with site.client() as client, chromium() as browser, open_tab(browser) as tab:
        eventually(lambda: client.get(f"/games/about/{name}/").status_code == 200, 60)
        site.run(f"name, source = {name!r}, {SLOW_AGENT!r}\n{HOLD_A_CUP}")
        first = eventually(lambda: client.get("/api/games/live").json(), 120)[0]["id"]

        tab.goto(f"{site.url}/games/{first}/")
        expect(tab.locator(".moves button").nth(2)).to_be_visible(timeout=60_000)
        expect(tab.locator(".badge.live")).to_be_visible()
        expect(tab.locator(".seat.black")).to_contain_text(seat)
        expect(tab.locator(".board i svg").first).to_be_visible()
        expect(tab.locator(".moves button").first).to_have_text(
            re.compile(r"\d \d" if name == "dots" else "…")
        )
        tab.screenshot(path=tmp_path / "live.png")
        (site.data / "games" / f"{name}.py").unlink()

        expect(tab.locator(".outcome")).to_contain_text("won", timeout=60_000)
        expect(tab.locator(".moves button")).to_have_count(plies)
        eventually(lambda: not client.get("/api/games/live").json(), 120)
        if name == "tricks":
            tab.get_by_label("Whose view").select_option(label="As South saw it")
            tab.get_by_role("button", name="First position").click()
            expect(tab.locator(".board .face")).to_have_count(5)
        tab.screenshot(path=tmp_path / "replay.png")
        tab.goto(site.url)
        tab.screenshot(path=tmp_path / "home.png", full_page=True)

        (tmp_path / "cup.jsonl").write_text(client.get("/competitions/cup/stages/1/export.jsonl").text)
        subprocess.run([sys.executable, "-m", "tiltyard", "review", tmp_path / "cup.jsonl"], check=True)
        tab.goto((tmp_path / "cup.review.html").as_uri())
        expect(tab.locator(".viewer")).to_have_count(2)
        tab.locator(".viewer").first.scroll_into_view_if_needed()
        expect(tab.locator(".viewer").first.locator(".moves button")).to_have_count(plies)
