"""docs/course.md, followed on a real site."""

import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.browser import chromium, open_tab, photograph
from tests.league.factories import zip_bytes
from tests.league.providers import open_id_server
from tests.league.server import Site
from tests.league.test_any_game import FILES
from tests.support import eventually

AGENT = "def choose_move(turn):\n    return turn.legal_moves[{}]\n"
ROSTER = (
    "\ufeffName;E-Mail;Student ID\r\nAda L;Ada@example.org;007\r\n"
    "=Bo;bo@example.org;008\r\nCy;cy@example.org;9\r\n"
)
# The site's clock cannot be moved, so the competition's dates are.
LET_TIME_PASS = """
from django.utils import timezone
from tiltyard.league.events.models import Event
from tiltyard.league.events.waking import changed
event, now = Event.objects.get(), timezone.now().isoformat()
event.values["entry"] |= {"uploads_close": now, "lock": now}
event.save()
changed(event)
"""
PATIENT = {"timeout": 240_000}


@pytest.fixture
def provider():
    with open_id_server() as server:
        yield server


@pytest.fixture
def site(provider, tmp_path):
    settings = {f"TILTYARD_OIDC_{key.upper()}": value for key, value in provider.settings.items()}
    with Site(tmp_path, settings | {"TILTYARD_SIGN_ON_ONLY": "true"}) as running:
        yield running


def sign_on(tab, provider, name):
    provider.add(name)
    tab.get_by_role("link", name="Continue with single sign-on").click()
    tab.locator("input[name=sub]").fill(name)
    tab.keyboard.press("Enter")
    expect(tab.locator(".user-button")).to_have_text(name, **PATIENT)


def follow_kit(tab, site, language, folder):
    """Runs the commands in its README."""
    with tab.expect_download() as download:
        tab.locator("#kits").get_by_role("link", name=language, exact=True).click()
    zipfile.ZipFile(download.value.path()).extractall(folder)
    (readme,) = folder.glob("*/README.md")
    tab.goto(f"{site.url}/settings/tokens/")
    tab.fill("[name=name]", "laptop")
    tab.keyboard.press("Enter")
    env = os.environ | {"TILTYARD_TOKEN": tab.locator("[data-copy]").get_attribute("data-copy")}
    commands = re.findall(r"(?m)^tiltyard .*", readme.read_text())
    assert [command.split()[1] for command in commands] == ["check", "match", "submit"]
    for command in commands:
        words = [sys.executable, "-m", *shlex.split(command), *["--games", "2"] * ("match" in command)]
        done = subprocess.run(words, cwd=readme.parent, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def upload(tab, source):
    content = zip_bytes({"agent.py": source})
    tab.set_input_files(
        "[name=file]", {"name": "agent.zip", "mimeType": "application/zip", "buffer": content}
    )
    tab.get_by_role("button", name="Upload").click()


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_course_from_nothing_to_grades(site, provider, tmp_path):
    (site.data / "games").mkdir()
    shutil.copy(FILES / "dots.py", site.data / "games")
    course = f"{site.url}/competitions/agents-101/"
    with chromium() as browser, open_tab(browser) as teacher, open_tab(browser) as student:
        teacher.goto(site.organiser_link)
        photograph(teacher, tmp_path / "sign-on")
        sign_on(teacher, provider, "teacher")
        eventually(lambda: teacher.request.get(f"{site.url}/games/about/dots/").ok, 60)
        teacher.goto(f"{site.url}/competitions/new/")
        teacher.get_by_label("Name", exact=True).fill("Agents 101")
        teacher.get_by_label("Game", exact=True).select_option("dots")
        teacher.get_by_label("C", exact=True).check()
        teacher.get_by_label("Play begins").fill(f"{datetime.now(UTC):%Y-%m-%dT%H:%M}")
        teacher.get_by_label("Games against each").fill("2")
        teacher.get_by_label("Pass mark").fill("50")
        teacher.get_by_label("Opponents").fill("easy, hard")
        expect(teacher.locator("#preview")).to_contain_text("to upload next: easy, hard", **PATIENT)
        expect(teacher.get_by_label("Rounds of the Swiss")).to_be_hidden()
        photograph(teacher, tmp_path / "form")
        teacher.get_by_role("button", name="Edit as text").click()
        assert 'opponents = ["easy", "hard"]' in teacher.get_by_label("Competition file").input_value()
        photograph(teacher, tmp_path / "text")
        teacher.get_by_role("button", name="Back to the form").click()
        teacher.get_by_role("button", name="Create").dblclick()
        teacher.wait_for_url(f"{course}manage/")
        photograph(teacher, tmp_path / "manage")

        teacher.get_by_role("link", name="Roster").click()
        teacher.set_input_files(
            "[name=file]", {"name": "class.csv", "mimeType": "text/csv", "buffer": ROSTER.encode()}
        )
        teacher.get_by_role("button", name="Save the roster").click()
        teacher.get_by_role("link", name="Reference agents").click()
        for move in (0, -1):
            upload(teacher, AGENT.format(move))
        expect(teacher.locator("#references .badge.good")).to_have_count(2, **PATIENT)
        photograph(teacher, tmp_path / "references")
        teacher.get_by_role("link", name="Rehearsal").click()
        teacher.get_by_role("button", name="Rehearse").click()
        expect(teacher.locator("#report")).to_be_visible(**PATIENT)
        expect(teacher.locator("#report")).not_to_contain_text("fail")
        photograph(teacher, tmp_path / "rehearsal")

        for name, language in (("bo", "C"), ("ada", "Python")):
            student.context.clear_cookies()
            assert student.goto(course).status == 404
            student.locator("main").get_by_role("link", name="sign in").click()
            sign_on(student, provider, name)
            student.get_by_label("Team name").fill(f"Team {name}")
            student.get_by_label("I have read the rules").check()
            student.get_by_role("button", name="Join").click()
            follow_kit(student, site, language, tmp_path / name)
        student.goto(f"{course}team/")
        expect(student.locator("#trial")).to_contain_text("4 of 4 games played", **PATIENT)
        photograph(student, tmp_path / "trial")
        student.get_by_role("link", name="Practice").click()
        student.get_by_role("button", name="Play version 1").click()
        expect(student.locator(".outcome")).to_contain_text("won", **PATIENT)
        student.goto(f"{course}practice/")
        photograph(student, tmp_path / "practice")

        teacher.goto(f"{course}projector/")
        expect(teacher.locator(".countdown")).to_contain_text(re.compile(r"Uploads close in\s+1\d d"))
        teacher.goto(f"{course}entrants/")
        teacher.locator("td").get_by_role("link", name="Manage").first.click()
        teacher.get_by_role("link", name="Change its deadline").click()
        photograph(teacher, tmp_path / "deadline")
        site.run(LET_TIME_PASS)
        teacher.goto(course)
        expect(teacher.locator("#phase")).to_contain_text("Provisional", **PATIENT)
        for page in ("", "stages/1/results/", "stages/1/rounds/", "manage/roster/", "manage/grades/"):
            teacher.goto(course + page)
            photograph(teacher, tmp_path / ["overview", *page.split("/")][-2])
        with teacher.expect_download() as download:
            teacher.get_by_role("link", name="Download grades.csv").click()
        rows = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
        games = teacher.request.get(f"{course}stages/1/export.jsonl").text().splitlines()
        teacher.get_by_role("link", name="Similar source").click()
        teacher.get_by_role("button", name="Compare").click()
        expect(teacher.locator("#compared")).to_contain_text("No two have more in common", **PATIENT)

    points = Counter()
    for game in map(json.loads, games):
        white = {"1-0": 1, "1/2-1/2": 0.5, "0-1": 0}[game["result"]]
        points.update({game["white"]: white, game["black"]: 1 - white})
    assert len(games) == 8
    assert [(row["id"], row["name"], float(row["score"]), row["pass"]) for row in rows] == [
        (roster_id, name, points[team], "yes" if points[team] >= 2 else "no")
        for roster_id, name, team in (
            ("007", "Ada L", "Team ada"),
            ("008", "'=Bo", "Team bo"),
            ("9", "Cy", ""),
        )
    ]
