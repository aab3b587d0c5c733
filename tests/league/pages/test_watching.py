import io
import json
import re

import chess.pgn
import pytest
from asgiref.sync import async_to_sync
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.league.factories import finish, make_game, make_user, make_version
from tiltyard.league.entries.models import Entry
from tiltyard.league.play.models import Game
from tiltyard.league.watch import exports, lists, queries

pytestmark = pytest.mark.django_db


@pytest.fixture
def ada():
    return make_version(make_user("ada", agent_name="Quiescent"))


@pytest.fixture
def bob():
    return make_version(make_user("bob", agent_name='Null "<b>Move'))


def frames(response):
    data = re.search(r'<script type="application/json">(.*?)</script>', response.text)[1]
    return json.loads(data)["frames"]


def downloaded(response):
    async def read():
        return b"".join([chunk async for chunk in response])

    text = io.StringIO((async_to_sync(read)() if response.streaming else response.content).decode())
    return list(iter(lambda: chess.pgn.read_game(text), None))


def test_output_is_shown_beside_its_move_to_the_owner_and_organisers_only(client, ada, bob):
    game = finish(make_game(ada, bob))

    def printed(user):
        client.force_login(user) if user else client.logout()
        return [frame["san"] for frame in frames(client.get(f"/games/{game.pk}/")) if "output" in frame]

    assert printed(None) == printed(make_user()) == []
    assert printed(ada.entry.entrant.user) == ["f3", "g4"]
    assert printed(bob.entry.entrant.user) == ["e5", "Qh4#"]
    assert len(printed(make_user(organiser=True))) == 4


def test_blacks_owner_sees_the_board_from_blacks_side(client, ada, bob):
    url = finish(make_game(ada, bob)).get_absolute_url()
    assert "viewer flipped" not in client.get(url).text
    client.force_login(bob.entry.entrant.user)
    assert "viewer flipped" in client.get(url).text


def test_a_cancelled_game_says_whose_fault_it_was_not(client):
    game = finish(make_game(), "*", "cancelled")
    assert "not either agent&#39;s fault" in client.get(game.get_absolute_url()).text


def test_a_waiting_game_says_so_and_has_a_pgn(client):
    game = make_game()
    assert "Waiting for a free core" in client.get(game.get_absolute_url()).text
    assert downloaded(client.get(f"/games/{game.pk}.pgn"))[0].headers["Result"] == "*"


def test_a_practice_game_is_on_no_list_and_no_board(client, ada, bob):
    over, running = (make_game(ada, bob, kind=Game.Kind.PRACTICE) for _ in range(2))
    finish(over)
    for path in ("/", "/games/", f"/games/?kind=practice&entry={ada.entry_id}", "/@/ada/", "/@/ada/games/"):
        assert not re.search(r"/games/\d", client.get(path).text), path
    assert client.get(f"/games/boards?ids={over.pk},{running.pk}").json() == {}
    assert downloaded(client.get("/games.pgn")) == []


def test_names_stay_text(client, ada, bob):
    game = finish(make_game(ada, bob))
    make_game(bob, ada)
    for path in ("/", "/games/", game.get_absolute_url(), "/leaderboard/", "/@/bob/", "/@/ada/opponents/"):
        page = client.get(path).text
        assert "&lt;b&gt;Move" in page and "<b>" not in page, path


def test_a_place_is_on_the_whole_leaderboard_and_ties_share_it(client):
    for name, rating in {"ann": 2500, "ben": 2499, "cat": 2499, "dan": 1199}.items():
        Entry.objects.filter(pk=make_version(make_user(name)).entry_id).update(rating=rating)
    make_version(make_user("visitor", guest=True))

    def places(query=""):
        return [
            (rank, entry.name[:3]) for rank, entry in client.get(f"/leaderboard/?{query}").context["rows"]
        ]

    assert places() == [(1, "ann"), (2, "ben"), (2, "cat"), (4, "dan")]
    assert places("q=+DAN+") == places("title=Beginner") == [(4, "dan")]
    assert places("title=Intl.+Master&q=cat") == [(2, "cat")]
    assert places("game=breakthrough") == places("q=%25") == []


def test_a_profile_has_the_rating_history_and_the_score_against_each_opponent(client, ada, bob):
    other = make_version()
    finish(make_game(ada, bob), "1-0")
    finish(make_game(bob, ada), "1/2-1/2")
    finish(make_game(other, ada), "1-0")
    finish(make_game(ada, other), "*", "cancelled")

    assert [rating for _, rating in queries.rating_history(ada.entry)] == [1200, 1220, 1218, 1197]
    assert 'aria-label="Rating"' in client.get("/@/ADA/").text
    scores = client.get("/@/ada/opponents/").context["scores"]
    assert [(score.opponent, score.wins, score.draws, score.losses, score.percent) for score in scores] == [
        (bob.entry, 1, 1, 0, 75),
        (other.entry, 0, 0, 1, 0),
    ]


def test_paging_shows_each_game_once_while_new_ones_finish(client, ada, bob, monkeypatch):
    monkeypatch.setattr(lists, "GAMES_PER_PAGE", 2)
    played = [finish(make_game(ada, bob)).pk for _ in range(4)]
    first = client.get("/games/").context["page"]
    finish(make_game(ada, bob))
    second = client.get(f"/games/?before={first.older}").context["page"]
    assert [game.pk for game in first.games + second.games] == played[::-1]
    assert second.older is None


def test_no_page_asks_more_of_the_database_as_rows_are_added(client, ada):
    def counts():
        finish(make_game(ada))
        make_game(ada)
        found = {}
        for path in ("/", "/games/", "/leaderboard/", "/@/ada/", "/@/ada/games/", "/@/ada/opponents/"):
            cache.clear()
            with CaptureQueriesContext(connection) as asked:
                client.get(path)
            found[path] = len(asked)
        return found

    assert counts() == counts() == counts()


def test_an_export_holds_the_persons_games_with_ratings_and_no_output(client, ada, bob, monkeypatch):
    finish(make_game())
    played = [finish(make_game(ada, bob)) for _ in range(3)]
    monkeypatch.setattr(exports, "MOST_GAMES", 2)
    client.force_login(ada.entry.entrant.user)

    response = client.get("/@/ada/games.pgn")
    games = downloaded(response) + downloaded(client.get(re.match("<(.*)>", response["Link"])[1]))
    assert [game.headers["Site"] for game in games] == [
        f"http://testserver/games/{game.pk}/" for game in reversed(played)
    ]
    assert (games[-1].headers["WhiteElo"], games[-1].headers["WhiteRatingDiff"]) == ("1200", "-20")
    assert games[0].end().board().is_checkmate()
    assert "output of" not in str(games[0])


@pytest.mark.parametrize("value", ["", "-1", "0", "x", "²", "9" * 30, "%00", "1,2"])
def test_a_nonsensical_query_is_ignored(client, ada, bob, value):
    game = finish(make_game(ada, bob))
    names = ("before", "entry", "opponent", "game", "kind", "page", "q", "title", "ids", "ply", "start")
    query = "&".join(f"{name}={value}" for name in names)
    for path in ("/games/", "/games/boards", game.get_absolute_url(), "/leaderboard/", "/@/ada/opponents/"):
        assert client.get(f"{path}?{query}").status_code == 200, path
