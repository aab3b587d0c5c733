"""Private competitions, their staff and their rosters. test_routes.py walks every route as an outsider."""

import pytest
from allauth.account.models import EmailAddress
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from tests.league.events.running import LEAGUE, SWISS, Run
from tests.league.factories import make_user, make_version
from tiltyard.faults import InputError, RefusedError
from tiltyard.league.accounts.personal_data import delete_account
from tiltyard.league.api import tokens
from tiltyard.league.events import registration, roles, roster
from tiltyard.rulesets import load_rules

PRIVATE = 'visibility = "private"\n'
ROSTER = "email,name,id\nADA@Example.org,Ada,007\nbo@example.org,=Bo,008\n"


def as_user(user):
    client = Client()
    client.force_login(user)
    return client


def sees(user):
    client = as_user(user)
    opens = client.get("/competitions/cup/").status_code == 200
    assert opens == ("The Cup" in client.get("/competitions/").text)
    return opens


@pytest.fixture
def run(organiser):
    return Run(organiser, PRIVATE + "[entry]\nteam_size = 2" + SWISS)


@pytest.mark.parametrize("role", roles.ROLES)
def test_a_role_opens_it_until_it_is_taken_away(run, organiser, role):
    user = make_user()
    for has_it in (True, False):
        roles.set_role(run.event, organiser, role, user.username, has_it, run.now)
        assert sees(user) == has_it


def test_the_roster_and_a_teams_invitation_open_it_and_whoever_joined_stays(run, organiser):
    ada, bo, cy = map(make_user, ("ada", "bo", "cy"))
    roster.replace(run.event, organiser, ROSTER, run.now)
    assert [sees(each) for each in (ada, bo, cy)] == [True, True, False]
    run.join(ada)
    registration.invite(run.event, ada, "cy", run.now)
    roster.replace(run.event, organiser, "email", run.now)
    assert [sees(each) for each in (ada, bo, cy)] == [True, False, True]


def test_amending_the_file_opens_and_closes_it(run):
    user = make_user()
    run.amend('"private"', '"public"')
    assert sees(user)
    run.amend('"public"', '"private"')
    assert not sees(user) and run.event.rules_version == 1


def test_with_mail_only_a_verified_address_matches(run, organiser, configure):
    ada = make_user("ada")
    roster.replace(run.event, organiser, ROSTER, run.now)
    page = as_user(organiser).get("/competitions/cup/manage/roster/").text
    assert "cannot verify addresses" in page and "not verified" in page
    configure(smtp={"host": "localhost"})
    assert not sees(ada) and roster.claims(run.event)[0].user is None
    address = EmailAddress.objects.create(user=ada, email=ada.email, verified=True)
    assert sees(ada)
    run.join(ada)
    address.delete()
    roster.replace(run.event, organiser, ROSTER, run.now)
    answer = as_user(organiser).get("/api/competitions/cup/roster").json()
    assert answer["warning"] is None
    assert [(row["id"], row["username"], row["joined"]) for row in answer["rows"]] == [
        ("007", "ada", True),
        ("008", None, False),
    ]


def test_a_row_stays_with_whoever_joined_when_someone_takes_their_old_address(run, organiser):
    roster.replace(run.event, organiser, ROSTER, run.now)
    ada, eve = make_user("ada"), make_user("eve")
    run.join(ada)
    for user, email in ((ada, "new@example.org"), (eve, "ada@example.org")):
        user.email = email
        user.save()
    run.join(eve)
    assert roster.claims(run.event)[0].user == ada


def test_a_bad_roster_changes_nothing_and_an_upload_replaces_the_text(run, organiser):
    roster.replace(run.event, organiser, ROSTER, run.now)
    with pytest.raises(InputError, match="Row 3"):
        roster.replace(run.event, organiser, "email\ncy@example.org\nnonsense", run.now)
    assert run.event.roster.count() == 2
    file = SimpleUploadedFile("class.txt", "Name\tE-Mail\r\nÉmile\te@example.org\r\n".encode("utf-16"))
    as_user(organiser).post("/competitions/cup/manage/roster/", {"text": ROSTER, "file": file})
    assert roster.as_text(run.event) == "email,name,id\ne@example.org,Émile,\n"


def test_a_deleted_account_leaves_the_roster(run, organiser):
    roster.replace(run.event, organiser, ROSTER, run.now)
    delete_account(make_user("ada"))
    assert [row.email for row in run.event.roster.all()] == ["bo@example.org"]


def test_an_organiser_of_one_competition_has_no_powers_outside_it(run, organiser):
    teacher, other = make_user("teacher"), Run(organiser, SWISS, slug="other")
    roles.set_role(run.event, organiser, "organiser", "teacher", True, run.now)
    (own, _), (foreign,) = run.enter(2), other.enter(1)
    (fixture,) = run.begin()
    run.finish(fixture, "0-1")
    client = as_user(teacher)
    statuses = {
        "/competitions/cup/manage/": 200,
        "/competitions/cup/flags/": 200,
        f"/agents/versions/{own.entry.versions.get().pk}/files/agent.py": 200,
        "/competitions/other/manage/": 403,
        f"/agents/versions/{foreign.entry.versions.get().pk}/": 404,
        f"/agents/versions/{make_version().pk}/": 404,
        "/competitions/new/": 403,
        "/people/": 403,
    }
    assert {path: client.get(path).status_code for path in statuses} == statuses
    assert "output of f2f3" in client.get(f"/api/games/{fixture.game_id}/moves").text
    assert [client.post(f"/api/competitions/{slug}/pause").status_code for slug in ("cup", "other")] == [
        204,
        403,
    ]
    assert "cannot take part" in registration.why_not_join(run.event, teacher, run.now)
    with pytest.raises(RefusedError, match="reads rivals' code"):
        roles.set_role(run.event, teacher, "organiser", run.users[0].username, True, run.now)


def test_a_private_tournament_of_league_agents_leaves_no_public_trace(client, organiser):
    run = Run(organiser, PRIVATE + LEAGUE + SWISS)
    first, _ = run.enter(2)
    run.play_out()
    name = run.users[0].username
    assert client.get(f"/api/games?user={name}").json()["games"] == []
    assert [
        client.get(f"/api/entries/{first.entry_id}/{what}").json() for what in ("ratings", "opponents")
    ] == [[], []]
    assert len(as_user(run.users[1]).get(f"/api/games?user={name}").json()["games"]) == 1


def test_its_rules_are_fetched_with_a_token_that_goes_only_to_its_own_site(live_server, monkeypatch):
    run = Run(make_user(organiser=True), PRIVATE + SWISS)
    address = f"{live_server.url}/competitions/cup/"
    monkeypatch.setenv("TILTYARD_TOKEN", tokens.create_token(run.organiser, "laptop"))
    monkeypatch.setenv("TILTYARD_SITE", "https://other.example.org")
    with pytest.raises(InputError, match="For a private one"):
        load_rules(address)
    monkeypatch.setenv("TILTYARD_SITE", live_server.url)
    assert load_rules(address) == run.event.plan.rules
