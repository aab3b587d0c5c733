import random
from datetime import timedelta
from itertools import count, product

import pytest
from django.core.exceptions import PermissionDenied
from django.urls import reverse
from django.utils import timezone

from tests.league.factories import finish, make_user, make_version
from tiltyard.faults import RefusedError
from tiltyard.league.entries import hooks
from tiltyard.league.entries.entering import house_version
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.jobs.models import Job, Worker
from tiltyard.league.lobby import choices
from tiltyard.league.lobby.challenges import (
    Terms,
    cancel_challenge,
    create_challenge,
    join_challenge,
    rematch,
)
from tiltyard.league.lobby.models import Challenge, Standing
from tiltyard.league.lobby.standing import pair_queued, queue_games, set_open
from tiltyard.league.play.models import Game

pytestmark = pytest.mark.django_db
FORM = {"game_type": "chess", "minutes": 3, "increment_s": 1, "thinking_s": 0, "rated": "on"}


def player(rating=1200, **options):
    user = make_user(**options)
    Entry.objects.filter(pk=make_version(user).entry_id).update(rating=rating)
    user.entry = Entry.objects.get(entrant__user=user)
    return user


def test_the_flag_move_equals_a_played_out_clock():
    for minutes, increment, pace in product(choices.MINUTES, choices.INCREMENTS_S, choices.THINKING_TIMES_S):
        clock, expected = 60 * minutes, None
        for move in count(1) if pace > increment else ():
            if clock <= pace:
                expected = move
                break
            clock += increment - pace
        assert choices.flag_move(minutes, increment, pace) == expected


def test_a_pace_that_flags_before_move_40_is_warned_of(client):
    assert "on move 26 " in client.get(reverse("lobby:pace"), FORM | {"thinking_s": 8}).text
    assert not client.get(reverse("lobby:pace"), FORM | {"thinking_s": 5}).text.strip()
    client.force_login(player())
    assert "on move 26 " in client.post("/lobby/", FORM | {"thinking_s": 8}, follow=True).text


@pytest.mark.parametrize(
    "terms", [{"minutes": 4}, {"increment_s": 4}, {"thinking_s": 4}, {"game_type": "go"}]
)
def test_only_the_listed_terms_are_offered(terms):
    with pytest.raises(RefusedError, match="must be one of"):
        Terms(**terms)


def test_a_joined_challenge_is_a_game_on_its_clock_with_each_players_pace():
    ada, bob = player(), player()
    challenge = create_challenge(ada, Terms(minutes=5, increment_s=2, thinking_s=3, colour="black"))
    game = join_challenge(bob, challenge, 8)
    assert (game.rated, str(game.rules.rule_set.clock)) == (True, "300+2")
    assert [(seat.entry, seat.thinking_s) for seat in (game.white, game.black)] == [
        (bob.entry, 8),
        (ada.entry, 3),
    ]
    with pytest.raises(RefusedError, match="just been taken"):
        join_challenge(player(), challenge)
    with pytest.raises(RefusedError, match="just been taken"):
        cancel_challenge(ada, challenge)


def test_the_challenger_is_taken_to_the_game_which_says_that_it_waits(client):
    ada = player()
    client.force_login(ada)
    since = client.post("/lobby/", FORM, follow=True).context["refresh_stamp"]
    game = join_challenge(player(), Challenge.objects.get())
    assert client.get(reverse("lobby:live"), {"since": since}).json()["game"] == game.get_absolute_url()
    assert client.get("/lobby/", headers={"X-Refresh": since})["Location"] == game.get_absolute_url()
    assert client.get("/lobby/", headers={"X-Refresh": ""}).status_code == 200
    assert "Waiting for a core" in client.get("/lobby/").text


def test_each_refusal_says_why(monkeypatch):
    ada = player()
    challenge = create_challenge(ada, Terms())
    for joiner, why in ((ada, "cannot play itself"), (make_user(), "no Chess agent yet")):
        with pytest.raises(RefusedError, match=why):
            join_challenge(joiner, challenge)
    monkeypatch.setattr(
        hooks.why_not_play, "listeners", [lambda entry: "Verify it." if entry == ada.entry else None]
    )
    with pytest.raises(RefusedError, match="cannot play at the moment"):
        join_challenge(player(), challenge)
    with pytest.raises(RefusedError, match="Verify it"):
        create_challenge(ada, Terms())


def test_a_direct_challenge_is_for_its_opponent_alone():
    ada, bob, eve = player(), player(), player()
    challenge = create_challenge(ada, Terms(), bob.entry)
    assert [Challenge.objects.open_to(user).count() for user in (ada, bob, eve)] == [1, 1, 0]
    for act in (join_challenge, cancel_challenge):
        with pytest.raises(PermissionDenied):
            act(eve, challenge)
    cancel_challenge(bob, challenge)
    assert not Challenge.objects.exists()


def test_challenges_and_games_at_once_are_limited(configure):
    configure(limits={"open_challenges": 2, "games_at_once": 1})
    ada = player()
    first, second = (create_challenge(ada, Terms(minutes=minutes)) for minutes in (1, 2))
    assert create_challenge(ada, Terms(minutes=1)) == first
    with pytest.raises(RefusedError, match="Cancel one first"):
        create_challenge(ada, Terms())
    join_challenge(player(), first)
    with pytest.raises(RefusedError, match="is already in 1"):
        join_challenge(player(), second)


def test_guests_meet_only_guests_unrated_and_with_their_own_limits():
    guest = player(guest=True)
    challenge = create_challenge(guest, Terms(minutes=10))
    with pytest.raises(RefusedError, match="Guests play only"):
        join_challenge(player(), challenge)
    game = join_challenge(player(guest=True), challenge)
    rules = game.white.rules.rule_set
    assert (game.rated, rules.memory_mb, rules.cpu_share, str(rules.clock)) == (False, 256, 0.5, "600+1")


def test_after_a_failed_check_a_failed_move_forfeits():
    ada = player()
    make_version(ada, status=Version.Status.FAILED)
    game = join_challenge(player(), create_challenge(ada, Terms(colour="white")))
    assert [seat.rules.rule_set.failed_move for seat in (game.white, game.black)] == ["lose", "substitute"]


def test_the_house_plays_at_once_and_unrated():
    game = create_challenge(player(), Terms(), house_version("greedy", "chess").entry).game
    assert (game.kind, game.rated) == ("lobby", False)


def test_a_rematch_swaps_colours_once_both_have_asked():
    ada, bob = player(), player()
    game = finish(join_challenge(bob, create_challenge(ada, Terms(minutes=1, colour="white", thinking_s=3))))
    assert rematch(ada, game).game is None
    again = rematch(bob, game).game
    assert (again.black.entry, again.black.thinking_s, again.rules) == (ada.entry, 3, game.rules)


def test_an_open_agent_plays_at_once_but_only_on_its_owners_clock():
    ada, bob = player(), player()
    set_open(ada, Terms(minutes=10, thinking_s=5), True)
    assert create_challenge(bob, Terms(minutes=1), ada.entry).game is None
    assert create_challenge(bob, Terms(minutes=10, colour="white"), ada.entry).game.black.thinking_s == 5
    set_open(ada, Terms(), False)
    assert create_challenge(bob, Terms(minutes=10), ada.entry).game is None


def test_a_queued_agent_plays_its_games_one_by_one_against_near_rated_agents():
    Worker.objects.create(name="test", cores=8)
    ada, near, next_nearest, far, other_clock = (player(rating) for rating in (1500, 1490, 1560, 2400, 1500))
    for user in (near, next_nearest, far):
        set_open(user, Terms(), True)
    set_open(other_clock, Terms(minutes=60), True)
    queue_games(ada, Terms(), 2)
    seats = []
    for _ in range(2):
        (game,) = pair_queued(timezone.now())
        assert not pair_queued(timezone.now())
        seats.append(finish(game, "1/2-1/2", "stalemate").seats.get(entry=ada.entry))
    assert not pair_queued(timezone.now())
    assert [seat.opponent for seat in seats] == [near.entry, next_nearest.entry]
    assert {seat.colour for seat in seats} == {"white", "black"}
    assert Game.objects.filter(rated=True).count() == 2


def test_staying_open_and_queueing_each_keep_their_own_terms(client):
    ada, rated_rival, unrated_rival = player(), player(), player(2000)
    client.force_login(ada)
    client.post("/lobby/", FORM | {"action": "queue", "count": 3})
    unrated = {name: value for name, value in FORM.items() if name != "rated"}
    page = client.post("/lobby/", unrated | {"action": "open", "minutes": 1}, follow=True).text
    page = " ".join(page.split())
    assert "3 more games at 3+1, rated" in page and "challenges at 1+1, unrated" in page
    assert create_challenge(rated_rival, Terms(minutes=1), ada.entry).game is None
    queue_games(rated_rival, Terms(minutes=1), 1)
    assert not pair_queued(timezone.now())
    queue_games(unrated_rival, Terms(minutes=1, rated=False), 1)
    (game,) = pair_queued(timezone.now())
    assert not game.rated and {game.white.entry, game.black.entry} == {ada.entry, unrated_rival.entry}
    set_open(ada, Terms(), False)
    assert "3 more games at 3+1, rated" in " ".join(client.get("/lobby/").text.split())


@pytest.mark.parametrize("seed", range(5))
def test_an_offer_changes_only_when_it_is_asked_to(seed):
    chance, ada, wanted = random.Random(seed), player(), {"open": None, "queue": None}
    for _ in range(30):
        terms = Terms(minutes=chance.choice((1, 3)), rated=chance.random() < 0.5)
        which, amount = chance.choice(list(wanted)), chance.choice((0, 1, 1))
        set_open(ada, terms, bool(amount)) if which == "open" else queue_games(ada, terms, amount)
        wanted[which] = (terms.minutes, terms.rated) if amount else None
        rows = ada.entry.standings.values_list("minutes", "rated")
        assert list(rows.filter(is_open=True)) == list(filter(None, [wanted["open"]]))
        assert list(rows.filter(games_left=1)) == list(filter(None, [wanted["queue"]]))
        assert rows.count() <= 2


def test_the_forfeit_after_a_failed_check_is_said_before_and_after_the_game(client):
    ada, bob = player(), player()
    failed = make_version(ada, status=Version.Status.FAILED)
    challenge = create_challenge(bob, Terms(colour="white"))
    client.force_login(ada)
    for url in (
        failed.get_absolute_url(),
        reverse("entries:mine"),
        reverse("lobby:home"),
        reverse("lobby:join", args=[challenge.pk]),
        reverse("lobby:challenge", args=[bob.entry.pk]),
    ):
        assert "first failed move forfeits" in client.get(url).text
    lost = finish(join_challenge(ada, challenge), "1-0", "crash", moves=["e2e4"])
    assert "newest version had failed its check" in client.get(lost.get_absolute_url()).text
    mated = finish(join_challenge(bob, create_challenge(ada, Terms(colour="white"))))
    assert "had failed its check" not in client.get(mated.get_absolute_url()).text
    make_version(ada)
    assert "forfeits" not in client.get("/lobby/").text


def games_left(*users):
    return [Standing.objects.get(entry=user.entry).games_left for user in users]


def test_a_cancelled_game_is_given_back_to_whoever_was_queued():
    ada, bob, only_open = player(), player(), player(2400)
    queue_games(ada, Terms(), 1)
    queue_games(bob, Terms(), 3)
    set_open(only_open, Terms(), True)
    finish(*pair_queued(timezone.now()), "*", "cancelled")
    assert games_left(ada, bob) == [1, 3]
    finish(*pair_queued(timezone.now() + timedelta(minutes=1)))
    assert games_left(ada, bob) == [0, 2]
    finish(*pair_queued(timezone.now()), "*", "cancelled")
    assert games_left(ada, bob, only_open) == [0, 2, 0]


@pytest.mark.parametrize("count", [0, 5])
def test_a_cancelled_game_is_not_added_to_a_later_request(count):
    ada = player()
    set_open(player(), Terms(), True)
    queue_games(ada, Terms(), 2)
    (game,) = pair_queued(timezone.now())
    queue_games(ada, Terms(), count)
    finish(game, "*", "cancelled")
    assert games_left(ada) == [count]


def test_a_queue_whose_games_keep_being_cancelled_slows_down():
    set_open(player(), Terms(), True)
    queue_games(player(), Terms(), 1)
    now = timezone.now()
    for minutes in (1, 2, 4, 8, 16, 32, 60, 60):
        (game,) = pair_queued(now)
        finish(game, "*", "cancelled", now=now)
        now += timedelta(minutes=minutes)
        assert not pair_queued(now - timedelta(seconds=1))


def test_queued_agents_do_not_flood_the_cores_and_a_waiting_player_goes_first():
    for _ in range(4):
        queue_games(player(), Terms(), 5)
    (queued,) = pair_queued(timezone.now())
    assert not pair_queued(timezone.now())
    live = join_challenge(player(), create_challenge(player(), Terms()))
    order = Job.objects.filter(queue="games").order_by("priority", "pk")
    assert [job.arguments[0] for job in order] == [live.pk, queued.pk]


def test_a_challenge_lasts_a_day():
    challenge = create_challenge(player(), Terms())
    Challenge.objects.update(created_at=timezone.now() - timedelta(hours=25))
    with pytest.raises(RefusedError):
        join_challenge(player(), challenge)


def test_names_stay_text_in_the_lobby(client):
    create_challenge(player(agent_name="x<img src=x>"), Terms())
    for text in (
        client.get("/lobby/").text,
        client.get(reverse("lobby:live"), {"since": "nan"}).json()["html"],
    ):
        assert "x&lt;img" in text and "<img src=x>" not in text
