"""What follows from a ruling, a withdrawal or an amendment is the same wherever it is read."""

import html
import re
from importlib import import_module

import pytest
from django.apps import apps

from tests.league.events.accounts import pgn_headers, rows_of
from tests.league.events.running import KNOCKOUT, LEAGUE, SWISS, Run
from tests.league.factories import make_user
from tiltyard.faults import InputError, RefusedError
from tiltyard.games import Result
from tiltyard.league.events import arbitrating, organising, registration
from tiltyard.league.events.models import Event

HOME = "/competitions/cup/"


def rule(run, action, team):
    organising.STATUS_CHANGES[action](run.event, run.organiser, team, "Ruled.", run.now)


def reached(client):
    lines = client.get(f"/api{HOME}stages/1").json()["standings"]
    return [(line["entrant"], line["rank"], line["reached"]) for line in lines]


def overview(client, user):
    client.force_login(user)
    return client.get(HOME).text


@pytest.mark.parametrize("faults", [0, 3])
def test_a_game_scored_by_hand_has_that_result_everywhere(client, organiser, faults):
    run = Run(organiser, LEAGUE + SWISS)
    run.enter(2)
    (fixture,) = run.begin()
    for _ in range(faults):
        run.fault(fixture)
        run.advance(seconds=60)
    arbitrating.score(run.event, organiser, fixture, Result.WHITE_WINS, "Agreed.", run.now)
    fixture.refresh_from_db()
    game = client.get(f"/api/games/{fixture.game_id}").json()
    assert (game["status"], game["result"], game["rated"], fixture.faults) == (
        "finished",
        "1-0",
        False,
        faults,
    )
    assert "<strong>1–0</strong>" in client.get(fixture.game.get_absolute_url()).text
    (headers,) = pgn_headers(client.get(f"{HOME}stages/1/export.pgn"))
    assert (headers["Result"], headers["Termination"]) == ("1-0", "adjudication")


def test_withdrawing_does_not_undo_a_disqualification(organiser):
    run = Run(organiser, SWISS)
    first, _ = run.enter(2)
    run.play_out()
    rule(run, "disqualify", first)
    with pytest.raises(RefusedError, match="already disqualified"):
        rule(run, "withdraw", first)
    assert run.table()[-1][:2] == (first.pk, None)


def test_a_disqualified_player_is_neither_still_in_nor_the_winner(client, organiser):
    run = Run(organiser, KNOCKOUT)
    first, second, *_ = run.enter(4)
    for fixture in run.begin():
        run.finish(fixture)
    rule(run, "disqualify", first)
    assert reached(client)[-1] == (first.pk, None, "Final")
    rule(run, "withdraw", second)
    run.advance()
    assert reached(client)[0] == (second.pk, 1, "Final") and reached(client)[-1] == (first.pk, None, "Final")
    assert client.get(f"{HOME}stages/1/results/").text.count('class="through"') == 1


@pytest.mark.parametrize("is_over", [False, True])
def test_a_correction_strikes_out_the_armageddon_that_it_makes_needless(client, organiser, is_over):
    run = Run(organiser, KNOCKOUT)
    first, second = run.enter(2)
    (drawn,) = run.begin()
    run.finish(drawn, "1/2-1/2")
    (decider,) = run.advance()
    if is_over:
        run.finish(decider)
    arbitrating.score(run.event, organiser, drawn, Result.WHITE_WINS, "It was won.", run.now)
    run.advance()
    decider.game.refresh_from_db()
    assert run.table() == [(first.pk, 1, 1), (second.pk, 2, 0)] and run.event.phase == "provisional"
    assert decider.game.is_over and decider.game.result == "*"


@pytest.mark.parametrize("mode", ["", LEAGUE])
def test_whoever_an_organiser_withdrew_cannot_join_again(client, organiser, mode):
    run = Run(organiser, mode + SWISS)
    (team,), (user,) = run.enter(1), run.users
    rule(run, "withdraw", team)
    assert "Dismiss" not in overview(client, user)
    client.post(f"{HOME}leave/")
    with pytest.raises(RefusedError, match="Only an organiser"):
        run.join(user, team_name="Another")


def test_leaving_first_is_no_way_round_a_disqualification(organiser):
    run = Run(organiser, LEAGUE + SWISS)
    (team,), (user,) = run.enter(1), run.users
    registration.leave(run.event, user, run.now)
    rule(run, "disqualify", team)
    with pytest.raises(RefusedError, match="is disqualified"):
        run.join(user)


@pytest.mark.parametrize(("has_uploaded", "name"), [(False, "Rooks"), (False, "Pawns"), (True, "Rooks")])
def test_leaving_and_joining_again_lists_a_team_once(client, organiser, has_uploaded, name):
    run, user = Run(organiser, SWISS), make_user()
    team = run.join(user, team_name="Rooks")
    if has_uploaded:
        run.add_version(team)
    registration.leave(run.event, user, run.now)
    assert (run.join(user, team_name=name) == team) == (name == "Rooks")
    assert [(row[0], row[-1]) for row in rows_of(client.get(f"{HOME}entrants/").text)] == [(name, "Entered")]


def test_reinstating_needs_a_free_place_and_asks_for_no_rules_that_were_accepted(client, organiser):
    run = Run(organiser, LEAGUE + "capacity = 2" + SWISS)
    run.amend("capacity = 2", "capacity = 2\nqualifying_games = 0\ncloses = '+0s'")
    first, _ = run.enter(2)
    registration.leave(run.event, run.users[0], run.now)
    (third,) = run.enter(1)
    with pytest.raises(RefusedError, match="All 2 places are taken"):
        rule(run, "reinstate", first)
    with pytest.raises(InputError, match="capacity = 1, but 2 have entered"):
        organising.amend(run.event, organiser, run.text.replace("capacity = 2", "capacity = 1"), "", run.now)
    rule(run, "withdraw", third)
    rule(run, "reinstate", first)
    page = overview(client, run.users[0])
    assert "You are in" in page and "rules have changed" not in page


def test_whoever_is_reinstated_after_a_swiss_began_is_paired_in_its_next_round(organiser):
    run = Run(organiser, SWISS)
    late, *_ = run.enter(6)
    rule(run, "disqualify", late)
    playing = run.begin()
    rule(run, "reinstate", late)
    for fixture in playing:
        run.finish(fixture)
    assert any(late in (fixture.white, fixture.black) for fixture in run.advance())


def test_a_bracket_that_is_drawn_takes_nobody_back(organiser):
    run = Run(organiser, KNOCKOUT)
    late, *_ = run.enter(3)
    rule(run, "withdraw", late)
    run.begin()
    with pytest.raises(RefusedError, match="began without"):
        rule(run, "reinstate", late)


def test_a_stale_amendment_is_refused_and_kept(client, organiser):
    run = Run(organiser, "[entry]\ncapacity = 8" + SWISS)
    client.force_login(organiser)
    opened = re.search(r'name="base" value="(\w+)"', client.get(f"{HOME}manage/file/").text)[1]
    assert opened == client.get("/api/competitions/cup").json()["file_digest"]
    mine = run.text.replace("The Cup", "The Big Cup")
    run.amend("capacity = 8", "capacity = 9")
    page = html.unescape(client.post(f"{HOME}manage/file/", {"text": mine, "base": opened}).text)
    assert "entry.capacity: 8 → 9" in page and "The Big Cup" in page
    refused = client.post(f"/api{HOME}amend", {"text": mine, "base": opened}, "application/json")
    assert refused.status_code == 409 and run.event.plan.entry.capacity == 9
    fresh = {"text": mine, "base": run.event.file_digest}
    assert client.post(f"/api{HOME}amend", fresh, "application/json").status_code == 204


def test_a_cut_that_has_been_made_cannot_be_amended(organiser):
    run = Run(organiser, SWISS + "advance = 2" + KNOCKOUT)
    run.enter(3)
    run.play_out()
    with pytest.raises(InputError, match="advance cannot change now that the next stage has begun"):
        run.amend("advance = 2", "advance = 3")


def test_a_stored_competition_that_could_not_run_still_opens_and_is_amended(client, organiser):
    run = Run(organiser, SWISS)
    values = run.event.values
    values["entry"]["contracts"] = ["llm"]
    run.text = run.text.replace("[[stages]]", '[entry]\ncontracts = ["llm"]\n[[stages]]')
    Event.objects.update(values=values, source=run.text)
    run.amend("The Cup", "The Old Cup")
    assert "The Old Cup" in client.get(HOME).text


def test_only_those_with_games_ahead_are_told_that_they_are_in(client, organiser):
    run = Run(organiser, KNOCKOUT)
    run.enter(4)
    run.join()
    winner, *_, beaten, unseeded = run.users
    run.finish(run.begin()[0])
    assert "You are in" in overview(client, winner) and "Version 1 plays" in overview(client, winner)
    told = [(overview(client, beaten), "knocked out"), (overview(client, unseeded), "not in this stage")]
    organising.cancel(run.event, organiser, "Off.", run.now)
    for page, truth in [*told, (overview(client, winner), "is cancelled")]:
        assert truth in page and "You are in" not in page and "Version 1 plays" not in page
    assert "plays</span>" not in client.get(f"{HOME}team/").text


def test_the_version_that_is_playing_is_named_as_such(client, organiser):
    run = Run(organiser, SWISS)
    team, *_ = run.enter(4)
    playing = run.begin()
    run.add_version(team, {"agent.py": b"NEW = 1"})
    assert "Version 1 plays this round, and version 2 any later one." in overview(client, run.users[0])
    own = client.get(f"/api{HOME}me").json()["entrant"]
    assert (own["playing"], own["version"]) == (1, 2)
    for fixture in playing:
        run.finish(fixture)
    run.advance()
    assert pgn_headers(client.get(f"{HOME}stages/1/export.pgn"))[0]["WhiteVersion"] == "1"
    for number in (1, 2):
        assert any(
            f"{team} v{number}" in row for row in rows_of(client.get(f"{HOME}stages/1/rounds/{number}/").text)
        )
    assert not re.search(r'class="rating">\s*1200', client.get(playing[0].game.get_absolute_url()).text)


def test_the_upgrade_gives_a_game_the_result_that_was_ruled_on_its_fixture(client, organiser):
    run = Run(organiser, LEAGUE + SWISS)
    *_, leaver = run.enter(3)
    registration.leave(run.event, run.users[-1], run.now)
    (fixture,) = run.begin()
    run.fault(fixture)
    run.event.fixtures.update(progress="done", result="0-1")
    run.event.registrations.update(left_freely=False)
    import_module("tiltyard.league.events.migrations.0005_agree_on_rulings").agree(apps, None)
    game = client.get(f"/api/games/{fixture.game_id}").json()
    assert (game["status"], game["result"], game["rated"]) == ("finished", "0-1", False)
    assert pgn_headers(client.get(f"{HOME}stages/1/export.pgn"))[0]["Ending"] == "stopped"
    assert run.event.registrations.get(left_freely=True) == leaver
