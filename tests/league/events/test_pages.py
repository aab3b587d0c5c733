import csv
import html
import io
import re

import chess.pgn
import pytest
from asgiref.sync import async_to_sync

from tests.league.events.running import KNOCKOUT, LEAGUE, SWISS, Run
from tests.league.factories import make_user, make_version
from tiltyard.competitions.loading import preset_names, preset_text
from tiltyard.games import Result
from tiltyard.league.events import arbitrating, snapshots
from tiltyard.league.events.models import Event
from tiltyard.league.events.plan_form import PRESETS
from tiltyard.scoring.tiebreaks import rank
from tiltyard.scoring.trf import parse_trf


@pytest.mark.parametrize("preset", preset_names())
def test_each_preset_is_created_as_the_form_offers_it(client, organiser, preset):
    client.force_login(organiser)
    page = client.get(f"/competitions/new/?preset={preset}").text
    text = html.unescape(re.search(r"<textarea[^>]*>(.*?)</textarea>", page, re.S)[1]).replace("\n", "\r\n")
    checked = client.post("/competitions/new/", {"text": text, "check": "", "entrants": 100}).text
    assert "The file is sound" in checked and "No worker is running" in checked and not Event.objects.exists()
    assert client.post("/competitions/new/", {"text": text, "slug": "cup"}, follow=True).status_code == 200
    assert preset in PRESETS and Event.objects.get().plan.name in preset_text(preset)
    assert "Rules, version 1" in client.get("/docs/competitions/cup/").text


@pytest.mark.parametrize(
    ("text", "slug", "message"),
    [
        ('extends = "agl"\nstart = 2150-01-01\nattemps = 2', "cup", "Did you mean 'attempts'?"),
        ('extends = "agl"\nstart = 2020-01-01', "cup", "start is in the past"),
        ('extends = "agl"', "cup", "registration would already be closed"),
        ('extends = "chessathon"', "My Cup", "small letters"),
    ],
)
def test_a_bad_file_is_answered_in_place_and_kept(client, organiser, text, slug, message):
    client.force_login(organiser)
    page = html.unescape(client.post("/competitions/new/", {"text": text, "slug": slug}).text)
    assert message in page and text in page and not Event.objects.exists()


def test_the_overview_says_why_someone_cannot_join(client, organiser):
    Run(organiser, 'extends = "agl"')
    client.force_login(make_version().entry.entrant.user)
    assert "0 of the 30 rated chess games" in client.get("/competitions/cup/").text


def test_nobody_joins_without_accepting_the_rules(client, organiser):
    run = Run(organiser, SWISS)
    client.force_login(make_user())
    page = client.post("/competitions/cup/", {"do": "join", "rules_version": 1, "team_name": "Hasty"}).text
    assert "Accept the rules to go on" in page and not run.event.registrations.exists()


def test_earlier_rules_stay_readable(client, organiser):
    run = Run(organiser, 'rules_text = "No <b>books</b>."' + SWISS)
    run.amend("No <b>books</b>.", "Books are *fine*.")
    assert "<em>fine</em>" in client.get("/docs/competitions/cup/").text
    old = client.get("/docs/competitions/cup/?version=1").text
    assert "No &lt;b&gt;books" in old and "no longer in force" in old


def test_a_live_page_is_sent_again_only_after_a_change(client, organiser, monkeypatch):
    monkeypatch.setattr("tiltyard.league.design.refreshing._STAMP_LASTS_S", 10**12)
    run = Run(organiser, SWISS)
    run.enter(4)
    fixture, _ = run.begin()
    page = "/competitions/cup/stages/1/"
    seen = {"X-Refresh": client.get(page).context["refresh_stamp"]}
    assert client.get(page, headers=seen).status_code == 204
    run.finish(fixture)
    assert "<strong>1</strong>" in client.get(page, headers=seen).text


@pytest.mark.parametrize(
    "stage",
    [SWISS, KNOCKOUT, '[[stages]]\nformat = "round-robin"', '[[stages]]\nformat = "ladder"\nrounds = 2'],
)
@pytest.mark.parametrize("teams", [0, 3])
def test_every_page_of_every_format_shows_names_as_text(client, organiser, stage, teams):
    run = Run(organiser, stage)
    entered = run.enter(teams)
    for team in entered:
        team.entrant.name = f"a<script>{team.pk}"
        team.entrant.save()
    run.play_out()
    for page in ("", "results/", "rounds/", *(f"entrants/{team.pk}/" for team in entered)):
        response = client.get(f"/competitions/cup/stages/1/{page}")
        assert response.status_code == 200 and "a<script>" not in response.text
        assert ("a&lt;script&gt;" in response.text) == bool(teams)


def test_the_exports_agree_and_hold_each_counted_game_once(client, organiser):
    run = Run(organiser, LEAGUE + SWISS)
    first, *_ = run.enter(5)
    run.fault(run.begin()[0])
    run.advance(seconds=60)
    run.play_out()
    arbitrating.replay(run.event, organiser, run.event.fixtures.first(), "Again.", run.now)
    run.play_out()

    def export(extension):
        return client.get(f"/competitions/cup/stages/1/export.{extension}")

    async def read(response):
        return b"".join([part async for part in response]).decode()

    lines = export("json").json()["stages"][0]["standings"]
    expected = [(line["name"], line["points"]) for line in lines]
    rows = csv.DictReader(io.StringIO(export("csv").content.decode("utf-8-sig")))
    assert [(row["Name"], float(row["Points"])) for row in rows] == expected
    ranked = rank(
        parse_trf(export("trf").text.replace("\r", ""), "export"), run.event.plan.stages[0].tiebreaks
    )
    assert [(each.row.name, each.row.points) for each in ranked] == expected
    pgn = io.StringIO(async_to_sync(read)(export("pgn")))
    assert len(list(iter(lambda: chess.pgn.read_game(pgn), None))) == 6
    page = client.get(f"/competitions/cup/stages/1/entrants/{first.pk}/").text
    assert all(html.escape(term) in page for term in lines[0]["working"]["BH"])


def test_a_large_season_shows_results_late_but_an_organisers_act_at_once(organiser, monkeypatch):
    monkeypatch.setattr(snapshots, "_LARGE", 0)
    monkeypatch.setattr(snapshots, "_REST_PER_WORK", 10**9)
    run = Run(organiser, SWISS)
    run.enter(4)
    fixture, other = run.begin()
    before = run.table()
    run.finish(fixture)
    assert run.table() == before
    arbitrating.score(run.event, organiser, other, Result.DRAW, "Agreed.", run.now)
    assert [row[2] for row in run.table()] == [1, 0.5, 0.5, 0]
