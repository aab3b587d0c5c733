import os
import re

import pytest
from django.test import Client

from tests.league.factories import finish, make_game, make_user, make_version, zip_upload
from tiltyard.files import MB
from tiltyard.league.api.models import Token
from tiltyard.league.api.tokens import MOST_TOKENS, create_token
from tiltyard.league.community.models import Category
from tiltyard.league.play.models import Game

pytestmark = pytest.mark.django_db
JSON = "application/json"


def script_of(user):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {create_token(user, 'test')}"})


@pytest.fixture
def ada():
    return make_user("ada")


def test_a_token_is_shown_once_stored_hashed_and_dead_once_revoked(client, ada):
    client.force_login(ada)
    secret = re.search(r'id="secret">(.*?)<', client.post("/settings/tokens/", {"name": "CI"}).text)[1]
    script = Client(headers={"Authorization": f"Bearer {secret}"})

    assert script.get("/api/me").json()["username"] == "ada"
    assert secret not in client.get("/settings/tokens/").text + str(Token.objects.values().get())
    assert script.get("/settings/tokens/").status_code == 302
    client.post(f"/settings/tokens/{Token.objects.get().pk}/revoke/")
    assert script.get("/api/me").status_code == script.get("/api/games").status_code == 401


def test_tokens_are_limited_and_die_with_their_account(client, ada):
    scripts = [script_of(ada) for _ in range(MOST_TOKENS)]
    client.force_login(ada)
    assert "Revoke one first" in client.post("/settings/tokens/", {"name": "more"}).text
    ada.is_active = False
    ada.save()
    assert scripts[0].get("/api/me").status_code == 401


def test_a_session_needs_its_csrf_token_and_a_stranger_is_told_to_get_a_token(ada):
    browser = Client(enforce_csrf_checks=True)
    response = browser.post("/api/agents/chess/upload", {"file": zip_upload()})
    assert (response.status_code, "personal token" in response.json()["detail"]) == (401, True)
    browser.force_login(ada)
    assert browser.post("/api/agents/chess/upload", {"file": zip_upload()}).status_code == 403


def test_an_upload_becomes_a_version_that_only_its_owner_reads(ada):
    script = script_of(ada)
    response = script.post("/api/agents/chess/upload", {"file": zip_upload()})
    version = response.json()

    assert (response.status_code, version["number"], version["status"]) == (202, 1, "pending")
    assert script.get("/api/agents/chess/versions").json() == [version]
    assert "still being checked" in script.get("/api/agents").json()[0]["cannot_play"]
    assert script.get(f"/api/versions/{version['id']}").json()["progress"] == []
    assert script_of(make_user()).get(f"/api/versions/{version['id']}").status_code == 404


def test_a_token_reads_its_own_agents_output_and_no_other(client, ada):
    game = finish(make_game(make_version(ada)))

    def outputs(caller):
        return [move["output"] for move in caller.get(f"/api/games/{game.pk}/moves").json()["moves"]]

    assert outputs(script_of(ada)) == ["output of f2f3", "", "output of g2g4", ""]
    assert outputs(client) == [""] * 4


def test_games_ratings_and_the_leaderboard_are_public(client, ada):
    version = make_version(ada)
    game = finish(make_game(version), "1-0")
    finish(make_game())
    waiting = make_game()

    [listed] = client.get("/api/games?user=ada&game=chess").json()["games"]
    assert listed == client.get(f"/api/games/{game.pk}").json()
    assert (listed["clock"], listed["white"]["rating_after"]) == ("180+1", 1220)
    assert [live["id"] for live in client.get("/api/games/live").json()] == [waiting.pk]
    [place] = client.get("/api/leaderboard/chess?q=ada").json()["places"]
    assert (place["rank"], [place["entry"]]) == (1, client.get("/api/users/ada").json()["entries"])
    assert [point["rating"] for point in client.get(f"/api/entries/{version.entry_id}/ratings").json()] == [
        1200,
        1220,
    ]
    assert client.get(f"/api/entries/{version.entry_id}/opponents").json()[0]["wins"] == 1
    assert "example.org" not in client.get("/api/users/ada").text


def test_writes_are_limited_for_each_user(ada, configure):
    configure(limits={"writes_per_minute": 1})
    Category.objects.create(slug="tests", name="Tests")

    def post(script):
        return script.post("/api/forum/categories/tests/topics", {"title": "a", "body": "b"}, JSON)

    assert post(script_of(ada)).status_code == post(script_of(make_user())).status_code == 201
    refused = post(script_of(ada))
    assert (refused.status_code, 0 < int(refused["Retry-After"]) <= 60) == (429, True)


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "words"),
    [
        ("get", "/leaderboard/go", None, 400, "Choose from: chess"),
        ("get", "/leaderboard/chess?title=King", None, 400, "Super GM"),
        ("get", "/games?limit=1000", None, 422, "limit: "),
        ("get", f"/games?before={10**30}", None, 422, "before: "),
        ("get", f"/games/{10**30}", None, 422, "id: "),
        ("get", "/games?user=nobody", None, 404, "does not exist"),
        ("post", "/challenges", {"minutes": 3}, 409, "no Chess agent"),
        ("post", "/challenges", {"minutes": 4}, 409, "60"),
        ("post", "/challenges", {"minuets": 3}, 422, "minuets: "),
        ("post", "/challenges", {"opponent": "bob"}, 422, "opponent: "),
        ("post", "/nothing", None, 404, "openapi.json"),
        ("post", "/agents/chess/upload", None, 422, "file: "),
        ("post", "/forum/categories/tests/topics", "{", 400, "parse"),
        (
            "post",
            "/forum/categories/tests/topics",
            {"title": " ", "body": "b"},
            422,
            "title: Give it a title",
        ),
    ],
)
def test_a_refusal_is_one_sentence_that_names_the_cause(ada, method, path, body, status, words):
    Category.objects.create(slug="tests", name="Tests")
    response = getattr(script_of(ada), method)(f"/api{path}", *([body, JSON] if body else []))
    assert response.status_code == status
    assert words in response.json()["detail"]


def test_the_docs_page_lists_every_route_of_the_openapi_description(client):
    page = client.get("/docs/api/").text
    paths = client.get("/api/openapi.json").json()["paths"]
    assert "/api/agents/{game}/upload" in paths
    assert [path for path in paths if f"<code>{path}</code>" not in page] == []


def test_a_script_can_challenge_join_and_ask_for_a_rematch(client, ada):
    bob = make_user("bob")
    make_version(ada), make_version(bob)
    adas, bobs = script_of(ada), script_of(bob)
    made = adas.post("/api/challenges", {"minutes": 1, "thinking_s": 15, "colour": "black"}, JSON).json()
    assert made["warning"] and made["game_id"] is None
    assert client.get("/api/challenges").json() == [made]
    assert bobs.delete(f"/api/challenges/{made['id']}").status_code == 403

    game = bobs.post(f"/api/challenges/{made['id']}/join", "", JSON).json()
    assert (game["clock"], game["white"]["name"], game["black"]["thinking_s"]) == ("60+1", "bob-bot", 15)
    assert adas.get(f"/api/challenges/{made['id']}").json()["game_id"] == game["id"]
    assert adas.post(f"/api/games/{game['id']}/stop").status_code == 403

    finish(Game.objects.get())
    offer = adas.post(f"/api/games/{game['id']}/rematch").json()
    assert (offer["colour"], offer["opponent"]["username"]) == ("white", "bob")
    assert bobs.delete(f"/api/challenges/{offer['id']}").status_code == 204


def test_an_open_agent_and_the_house_play_at_once(client, ada):
    bob = make_user("bob")
    make_version(ada), make_version(bob)
    adas, bobs = script_of(ada), script_of(bob)
    bobs.put("/api/agents/chess/open", {"open": True, "minutes": 5}, JSON)
    [offer] = client.get("/api/lobby/open").json()
    assert adas.post("/api/challenges", {"minutes": 5, "opponent": offer["entry"]["id"]}, JSON).json()[
        "game_id"
    ]

    for house in ("house:random", "house:greedy", "house:search"):
        game_id = adas.post("/api/challenges", {"opponent": house}, JSON).json()["game_id"]
        assert adas.post(f"/api/games/{game_id}/stop").json()["termination"] == "stopped"
    assert bobs.put("/api/agents/chess/queue", {"games": 3}, JSON).json()["games_left"] == 3


def test_an_upload_just_over_the_limit_is_413_and_one_with_no_room_is_507(ada, configure):
    configure(limits={"upload_mb": 1})
    answer = script_of(ada).post("/api/agents/chess/upload", {"file": zip_upload({"w": os.urandom(MB)})})
    assert (answer.status_code, "the limit is 1 MB" in answer.json()["detail"]) == (413, True)
    configure(limits={"free_disk_mb": 10**9})
    assert script_of(ada).post("/api/agents/chess/upload", {"file": zip_upload()}).status_code == 507
