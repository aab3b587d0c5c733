import html
import threading
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.urls import reverse
from django.utils import timezone

from tests.league.factories import finish, make_user, make_version
from tests.league.hub.conftest import hub  # noqa: F401
from tests.league.hub.people import Owner
from tests.league.routes.shiri import TERMS
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Version
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.context import this_worker
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.play import hooks
from tiltyard.league.play.models import Game
from tiltyard.league.play.playing import spec_of
from tiltyard.league.play.ratings import qualifying_games
from tiltyard.league.play.sweeping import sweep
from tiltyard.league.shiri import listeners
from tiltyard.league.shiri.starting import Terms, start_game
from tiltyard.players.house.levels import LEVELS

pytestmark = pytest.mark.django_db
START = reverse("shiri:start")


@pytest.fixture
def ada(client):
    user = make_user("ada")
    client.force_login(user)
    return user


def start(client, **changes):
    response = client.post(START, TERMS | changes)
    game = Game.objects.latest("pk")
    assert response["Location"] == game.get_absolute_url()
    return game


def refusal(client, **changes):
    """The page's text, which must be the same before Start is pressed."""
    games = Game.objects.count()
    response = client.post(START, TERMS | changes)
    assert (response.status_code, Game.objects.count()) == (400, games)
    notice = response.text.partition('id="advice"')[2].partition("<button")[0]
    assert notice in client.get(START, TERMS | changes, headers={"X-Refresh": ""}).text
    return html.unescape(notice)


def test_the_home_page_and_the_lobby_link_to_it(client):
    assert f'href="{START}">Play against ShiRi' in client.get("/").text
    assert f'href="{START}"' in client.get(reverse("lobby:home")).text


@pytest.mark.parametrize("game_type", ["chess", "breakthrough"])
def test_each_seat_gets_its_own_rules_and_thinking_time(client, ada, game_type):
    version = make_version(ada, game_type)
    terms = {"minutes": 5, "increment_s": 2, "thinking_s": 8, "shiri_thinking_s": 12}
    game = start(client, game_type=game_type, shiri_colour="white", **terms)
    hers, own, rules = game.white.rules.rule_set, game.black.rules.rule_set, game.rules.rule_set
    assert load_agent(game.white.version).options == {"house": "shiri"}
    assert (game.black.version, game.black.thinking_s, game.white.thinking_s) == (version, 8, 12)
    assert (rules.name, rules.ply_cap, rules.ply_cap_result) == ("agl-shiri", 300, "draw")
    assert own == rules
    assert (str(own.clock), own.failed_move, own.ponder, own.move_limit_s) == ("300+2", "lose", False, 30)
    assert (str(hers.clock), hers.warm, hers.ponder) == ("300+2", False, True)


def test_a_level_is_described_and_named_and_has_no_thinking_time(client, ada):
    make_version(ada, "breakthrough")
    terms = {"game_type": "breakthrough", "level": 3}
    rating = LEVELS["shiri-3"].ratings["breakthrough"]
    assert f"Level 3 is rated about {rating}," in client.get(START, terms).text
    game = start(client, shiri_colour="white", **terms)
    assert load_agent(game.white.version).options == {"house": "shiri-3"}
    assert (game.white.thinking_s, game.black.thinking_s) == (None, 3)
    assert "house:shiri-3" in client.get(game.get_absolute_url()).text


def test_a_guest_keeps_the_guest_limits_and_shiri_keeps_hers(client):
    guest = make_user(guest=True)
    make_version(guest)
    client.force_login(guest)
    game = start(client, shiri_colour="black")
    own = game.white.rules.rule_set
    assert (own.memory_mb, own.move_limit_s, own.cpu_share, own.failed_move) == (256, 15, 0.5, "lose")
    assert (game.black.rules.rule_set.memory_mb, game.black.rules.rule_set.cpu_share) == (512, 1)


def test_a_random_colour_is_sometimes_each(ada):
    make_version(ada)
    games = (finish(start_game(ada, Terms(**TERMS))) for _ in range(40))
    first = next(games).white.name
    assert any(game.white.name != first for game in games)


def test_only_ones_own_agent_for_that_game_can_play(client, ada):
    others = make_version()
    make_version(ada, "breakthrough")
    assert "You have no Chess agent yet" in refusal(client, version=others.pk, entry=others.entry.pk)
    assert client.get(START).context["champion"].entry.game_type == "breakthrough"


@pytest.mark.parametrize("passed_before", [False, True])
def test_an_agent_that_failed_its_check_is_refused(client, ada, passed_before):
    if passed_before:
        make_version(ada)
    make_version(ada, status=Version.Status.FAILED)
    assert "Your Chess agent failed its" in refusal(client)


@pytest.mark.parametrize(("guest", "reason"), [(False, "not verified"), (True, "Preparing your model")])
def test_a_repo_must_be_verified_and_checked_first(hub, guest, reason):  # noqa: F811
    owner = Owner(hub, guest=guest).make_repos()
    owner.connect()
    assert reason in refusal(owner.client)
    owner.recheck()
    assert start(owner.client, shiri_colour="black").white.version == owner.entry.current


@pytest.mark.parametrize(
    "change",
    [
        {"minutes": 0},
        {"level": 0},
        {"level": 9},
        {"shiri_thinking_s": 600},
        {"game_type": "go"},
        {"shiri_colour": "<b>"},
    ],
)
def test_only_the_listed_choices_are_taken(client, ada, change):
    make_version(ada)
    response = client.post(START, TERMS | change)
    assert "Select a valid choice" in response.text
    assert "<b>" not in response.text
    assert not Game.objects.exists()


def test_a_pace_that_must_lose_on_time_is_warned_of(client, ada):
    make_version(ada)
    assert "runs out of time" not in client.get(START).text
    assert (
        "runs out of time on move 4"
        in client.get(START, {"minutes": 1, "increment_s": 0, "thinking_s": 15}).text
    )


def test_one_game_at_a_time_and_stop_makes_room(client, ada):
    make_version(ada)
    game = start(client)
    assert game.get_absolute_url() in refusal(client)
    client.post(reverse("play:stop", args=[game.pk]))
    assert "Play ShiRi again" in client.get(game.get_absolute_url()).text
    assert start(client) != game


def test_the_game_counts_for_nothing_and_is_not_kept(client, ada):
    entry = make_version(ada).entry
    game = finish(start(client, shiri_colour="white"))
    rating = entry.rating
    entry.refresh_from_db()
    assert (entry.rating, entry.wins, qualifying_games(entry)) == (rating, 0, 0)
    assert game.get_absolute_url() not in client.get(reverse("watch:history", args=["ada"])).text
    client.force_login(make_user())
    assert client.get(game.get_absolute_url()).status_code == 404
    sweep(timezone.now() + timedelta(hours=1))
    assert not Game.objects.exists()


@pytest.mark.slow
def test_an_illegal_move_forfeits_and_the_page_says_why(worker, client, ada):
    make_version(ada, source="def get_move(fen, time_left_ms):\n    return 'e7e8'\n")
    game = start(client, shiri_colour="white")
    run_due_jobs()
    game.refresh_from_db()
    assert (game.result, game.termination, game.plies) == ("1-0", "illegal_move", 1)
    assert "e7e8" in game.reason
    assert game.reason in html.unescape(client.get(game.get_absolute_url()).text)


@pytest.mark.slow
def test_missing_files_cancel_the_game(worker, client, ada):
    version = make_version(ada)
    game = start(client)
    Version.objects.filter(pk=version.pk).update(code_digest="0" * 64)
    run_due_jobs()
    game.refresh_from_db()
    assert (game.status, game.result) == (Game.Status.CANCELLED, "*")
    assert "platform" in game.reason


def test_opening_the_page_has_a_worker_compile_her_once(client, ada, monkeypatch):
    prepared = []
    monkeypatch.setattr(this_worker, "supervisor", Mock(prepare=lambda seat, game: prepared.append(seat)))
    client.get(START)
    assert not run_due_jobs(queues=[Queue.BACKGROUND])
    make_version(ada)
    for _ in range(2):
        client.get(START)
        run_due_jobs(queues=[Queue.BACKGROUND])
    assert [seat.agent.options for seat in prepared if seat.agent.contract == "house"] == [{"house": "shiri"}]


def test_her_game_says_so_while_she_is_compiled_and_only_then(client, ada, monkeypatch):
    make_version(ada)
    game, compiled, shown = start(client), threading.Event(), []
    append = listeners.events.append

    def watch(*arguments):
        append(*arguments)
        page = client.get(game.get_absolute_url()).text
        shown.append(listeners.COMPILING in page)
        compiled.set()

    monkeypatch.setattr(listeners.events, "append", watch)
    monkeypatch.setattr(this_worker, "supervisor", Mock(prepare=lambda *_: compiled.wait(5)))
    for quiet_s in (0, 60):
        monkeypatch.setattr(listeners, "_QUIET_S", quiet_s)
        hooks.around_game(game, spec_of(game))
        assert shown == [True, False]
