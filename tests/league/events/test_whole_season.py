"""The Chessathon preset from first upload to final standings, on a real site that is killed on the way."""

import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import psycopg
import pytest

from tests.browser import chromium, open_tab
from tests.league.factories import ZIP_AGENT, zip_bytes
from tests.support import tiltyard
from tiltyard.competitions.loading import preset_text
from tiltyard.rulesets import load_rules

API = "/api/competitions/season"
SHORT_CLOCKS = '\n[limits]\nclock = "10+0.1"\nply_cap = 8\nponder = false\n'


def season_file():
    """The preset at speed, in a time zone where it is noon, so that no day ends during the test."""
    zone = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
    text = preset_text("chessathon").replace('every = "1h"', 'every = "8s"')
    return text.replace('timezone = "UTC"', f'timezone = "{zone}"\nreplay_after = "1s"') + SHORT_CLOCKS


def wait_for(condition, timeout_s=600):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.2)
    return value


def rows(site, query):
    if url := site.env["TILTYARD_DATABASE_URL"]:
        with psycopg.connect(url) as database:
            return database.execute(query).fetchall()
    with closing(sqlite3.connect(site.data / "site.sqlite3", timeout=60)) as database:
        return database.execute(query).fetchall()


@pytest.mark.slow
@pytest.mark.timeout(1500)
def test_the_chessathon_runs_to_final_standings_through_a_kill(site, tmp_path):
    tokens = site.run("""
        from tiltyard.league.api.tokens import create_token
        people = [make_user("boss", organiser=True), *(make_user(f"team{n}") for n in range(8))]
        result = [create_token(each, "test") for each in people]
    """)
    boss, *teams = (site.client(headers={"Authorization": f"Bearer {token}"}) for token in tokens)
    text = season_file()
    assert boss.post("/api/competitions/new", json={"slug": "season", "text": text}).status_code == 201
    assert str(load_rules(f"{site.url}/competitions/season/stages/1/").clock) == "10+0.1"

    def upload(team, files):
        return team.post(f"{API}/upload", files={"file": ("agent.zip", zip_bytes(files))})

    def verdict(team, response):
        address = f"/api/versions/{response.raise_for_status().json()['id']}"
        return wait_for(lambda: (found := team.get(address).json())["checked_at"] and found["status"])

    for number, team in enumerate(teams):
        team.post(f"{API}/join", json={"rules_version": 1, "team_name": f"Team {number}"}).raise_for_status()
    sent = [
        upload(team, {"agent.py": f"{ZIP_AGENT}\n    # {number}"}) for number, team in enumerate(teams[1:])
    ]
    (tmp_path / "agent.zip").write_bytes(zip_bytes({"agent.py": ZIP_AGENT}))
    options = ("--site", site.url, "--token", tokens[1], "--competition", "season")
    submitted = tiltyard("submit", tmp_path / "agent.zip", *options)
    assert submitted.returncode == 0 and "5 of 6 uploads left today (Etc/GMT" in submitted.stdout
    assert [verdict(team, response) for team, response in zip(teams[1:], sent, strict=True)] == ["passed"] * 7

    # Failing uploads use up the day's allowance, and leave the good version playing.
    unlucky = teams[0]
    assert verdict(unlucky, upload(unlucky, {"agent.py": "def get_move(fen, ms): return 'e9e9'"})) == "failed"
    for _ in range(4):
        assert verdict(unlucky, upload(unlucky, {"notes.txt": "No agent."})) == "failed"
    assert "its 6 uploads for today" in upload(unlucky, {"agent.py": ZIP_AGENT}).json()["detail"]
    assert unlucky.get(f"{API}/me").json()["entrant"]["version"] == 1

    def ladder():
        return [line for line in boss.get(f"{API}/stages/1").json()["standings"] if line["rank"]]

    wait_for(lambda: len(ladder()) == 8)
    lock = datetime.now(UTC) + timedelta(seconds=1)
    text = text.replace('"+6d 23h"', (lock - timedelta(seconds=2)).isoformat()).replace(
        '"+7d"', lock.isoformat()
    )
    boss.post(f"{API}/amend", json={"text": text}).raise_for_status()
    assert "Uploads closed" in upload(teams[1], {"agent.py": ZIP_AGENT}).json()["detail"]

    mid_round = """
        select count(*) filter (where progress = 'done'), count(*) filter (where progress = 'playing')
        from events_fixture f join events_pairing p on p.id = f.pairing_id
        join events_round r on r.id = p.round_id join events_stage s on s.id = r.stage_id
        where s."index" = 1 group by r.id
    """
    wait_for(lambda: any(done and playing > 2 for done, playing in rows(site, mid_round)))
    site.kill()
    assert any(playing for _, playing in rows(site, mid_round))
    before = set(rows(site, "select id, game_id, result from events_fixture where progress = 'done'"))
    site.start()

    with chromium() as browser, open_tab(browser) as tab:
        tab.goto(f"{site.url}/competitions/season/stages/2/")
        wait_for(lambda: boss.get(API).json()["phase"] == "provisional")
        tab.get_by_text("Provisional results").wait_for()
        shown = tab.locator("main a.entrant").all_inner_texts()
    assert boss.post(f"{API}/confirm").status_code == 204

    final = boss.get(f"{API}/stages/2/export.json").json()
    (swiss,) = final["stages"]
    assert not final["provisional"] and shown == [line["name"] for line in swiss["standings"]]
    pairings = [pairing for each in swiss["rounds"] for pairing in each["pairings"]]
    seeds = [line["entrant"] for line in ladder()]
    assert [{each["first"], each["second"]} for each in pairings[:4]] == [
        {seeds[n], seeds[n + 4]} for n in range(4)
    ]
    rounds = len(swiss["rounds"])
    assert (
        rounds >= 5 and len({frozenset((each["first"], each["second"])) for each in pairings}) == 4 * rounds
    )
    assert {line["games"] for line in swiss["standings"]} == {2 * rounds}
    assert sum(line["points"] for line in swiss["standings"]) == 8 * rounds

    counted = set(rows(site, "select id, game_id, result from events_fixture"))
    finished = rows(site, "select id, result, termination from play_game where status = 'finished'")
    assert before <= counted and sorted(row[1:] for row in counted) == sorted(row[:2] for row in finished)
    assert {row[2] for row in finished} <= {"ply_cap", "checkmate"}
    assert rows(
        site, "select distinct number from entries_version v join play_seat s on s.version_id = v.id"
    ) == [(1,)]
