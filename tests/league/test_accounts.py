import json
import logging
import re
from datetime import timedelta

import pytest
from django.core import mail
from django.core.cache import cache
from django.core.files.storage import default_storage
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.league.factories import PASSWORD, finish, make_game, make_user, make_version
from tiltyard.league.accounts import invitations
from tiltyard.league.accounts.limits import TooFastError, spend
from tiltyard.league.accounts.models import Letter, User
from tiltyard.league.accounts.personal_data import delete_account
from tiltyard.league.entries.bundles import local_store
from tiltyard.league.entries.models import Competition, Entry
from tiltyard.league.jobs import Queue
from tiltyard.league.jobs.running import run_due_jobs
from tiltyard.league.play.models import Attempt, Game
from tiltyard.league.play.ratings import recompute
from tiltyard.league.play.records import view_of
from tiltyard.league.security import OneLineFormatter

pytestmark = pytest.mark.django_db
DAY = timedelta(days=1)


def register(client, name="ada", **changes):
    fields = {"username": name, "agent_name": f"{name} bot", "country": "GB", "email": f"{name}@example.org"}
    return client.post(reverse("account_signup"), fields | {"password1": PASSWORD} | changes)


def sign_in(name, password=PASSWORD):
    return Client().post(reverse("account_login"), {"login": name, "password": password})


def choose_password(link, password):
    client = Client()
    form = client.get(link, follow=True)
    return client.post(form.request["PATH_INFO"], {"password1": password, "password2": password})


def mailed_link():
    run_due_jobs(queues=[Queue.CHORES])
    return re.search(r"http://\S+", mail.outbox[-1].body)[0]


@pytest.fixture
def smtp(configure, settings):
    configure(smtp={"host": "localhost"}, site_name="Jousts")
    settings.ACCOUNT_EMAIL_VERIFICATION = "mandatory"


def test_without_smtp_a_new_user_is_signed_in_at_once(client):
    assert register(client).url == reverse("entries:mine")
    user = User.objects.get()
    assert (user.agent_name, user.country, user.is_organiser) == ("ada bot", "GB", False)
    assert list(User.objects.online(timezone.now())) == [user]
    assert not User.objects.online(timezone.now() + timedelta(minutes=4))


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        ("username", "TAKEN", "already exists"),
        ("username", "a/b", "letters, digits"),
        ("username", "Guest-ada", "the site's own"),
        ("username", "guest_ada", "the site's own"),
        ("agent_name", "guest-ada", "the site's own"),
        ("agent_name", "Taken-Bot", "Another agent has this name"),
        ("agent_name", "house:greedy", "the site's own"),
        ("agent_name", "Deleted agent 4", "the site's own"),
        ("agent_name", "=1+1", "Start with a letter"),
        ("agent_name", "ad\u202ea", "invisible"),
        ("country", "ZZ", "valid choice"),
        ("password1", "password", "too common"),
    ],
)
def test_a_bad_field_is_answered_in_place(client, field, value, advice):
    make_user("taken")
    assert advice in register(client, **{field: value}).context["form"].errors[field][0]


def test_a_longer_word_than_guest_is_a_name_like_any_other(client):
    register(client, username="guestwork", agent_name="Guesthouse")
    assert User.objects.get().username == "guestwork"


def test_a_name_taken_at_the_last_moment_is_answered_in_place(client, monkeypatch):
    make_user("taken")
    monkeypatch.setattr(
        "tiltyard.league.accounts.forms.SignupForm.clean_agent_name", lambda form: "taken-bot"
    )
    assert "just taken" in register(client).text


def test_with_smtp_the_address_is_confirmed_first(client, smtp):
    register(client)
    assert sign_in("ada").url == reverse("account_email_verification_sent")
    client.post(mailed_link())
    assert sign_in("ada@example.org").url == "/lobby/"
    assert "Jousts" in mail.outbox[0].body


def test_a_mail_waits_out_a_failing_server(client, smtp, settings):
    working, settings.EMAIL_BACKEND = settings.EMAIL_BACKEND, "no.such.Backend"
    assert register(client).status_code == 302
    run_due_jobs()
    settings.EMAIL_BACKEND = working
    run_due_jobs(timezone.now() + timedelta(minutes=1))
    assert (len(mail.outbox), Letter.objects.count()) == (1, 0)


def test_a_password_is_reset_by_mail(client, smtp):
    user = make_user("ada")
    client.post(reverse("account_reset_password"), {"email": user.email})
    choose_password(mailed_link(), "a-new-lance-please")
    user.refresh_from_db()
    assert user.check_password("a-new-lance-please")


def test_without_smtp_an_organiser_hands_out_a_reset_link_that_works_once(client):
    make_user("ada")
    assert "sends no email" in client.get(reverse("account_reset_password")).text
    client.force_login(make_user(organiser=True))
    link = client.post(reverse("accounts:people"), {"action": "reset", "user": "ADA"}).context["link"]
    choose_password(link, "a-new-lance-please")
    choose_password(link, "a-second-new-lance")
    assert sign_in("ada", "a-new-lance-please").status_code == 302


def test_the_first_link_makes_one_organiser_even_if_mail_is_broken(client, smtp):
    stale = invitations.organiser_link(timezone.now())
    link = invitations.organiser_link(timezone.now())
    late = Client()
    assert late.get(stale).status_code == 404
    for visitor in (client, late):
        visitor.get(link)
    assert register(client).url == reverse("entries:mine")
    register(late, "bob")
    assert [user.username for user in User.objects.organisers()] == ["ada"]
    assert invitations.organiser_link(timezone.now()) is None


def test_by_invitation_only_as_many_register_as_were_invited(configure):
    configure(registration="invitation")
    link = invitations.invite(make_user("host", organiser=True), timezone.now(), lasts=DAY, uses=2)
    assert "by invitation" in register(Client(), "gatecrasher").text
    clients = [Client() for _ in range(3)]
    for client in clients:
        client.get(link)
    assert [register(client, f"pupil{n}").status_code for n, client in enumerate(clients)] == [302, 302, 200]
    assert User.objects.filter(is_staff=False).count() == 2


def test_an_invitation_expires(client):
    assert client.get(invitations.invite(None, timezone.now() - 2 * DAY, lasts=DAY)).status_code == 404


def test_guessing_locks_one_account_and_not_its_neighbours():
    make_user("ada"), make_user("bob")
    for _ in range(5):
        sign_in("ada", "wrong")
    assert "Too many failed" in sign_in("ada").text
    assert sign_in("bob").status_code == 302


@pytest.mark.slow
def test_200_people_behind_one_address_register_mistype_and_sign_in():
    for number in range(200):
        assert register(Client(), f"pupil{number}").status_code == 302
        sign_in(f"pupil{number}", "mistyped")
        assert sign_in(f"pupil{number}").status_code == 302


def test_writes_are_limited_per_user(client, configure):
    configure(limits={"writes_per_minute": 2})
    client.force_login(make_user())
    answers = [client.post("/lobby/") for _ in range(3)]
    assert [answer.status_code for answer in answers] == [200, 200, 429]
    assert 0 < int(answers[2]["Retry-After"]) <= 60
    client.force_login(make_user())
    assert client.post("/lobby/").status_code == 200


def test_a_limit_lifts_when_its_window_ends():
    spend("uploads", 1, 1, 3600, now_s=0)
    with pytest.raises(TooFastError, match=r"Too many uploads\. Try again in 10 minutes"):
        spend("uploads", 1, 1, 3600, now_s=3000)
    spend("uploads", 1, 1, 3600, now_s=3600)


def test_a_limit_lifts_when_the_clock_is_set_far_back():
    spend("uploads", 1, 1, 60, now_s=4000)
    spend("uploads", 1, 1, 60, now_s=400)
    with pytest.raises(TooFastError):
        spend("uploads", 1, 1, 60, now_s=401)


def test_another_web_process_allows_no_more_guesses():
    make_user("ada")
    for _ in range(5):
        assert sign_in("ada").status_code == 302
        sign_in("ADA", "wrong")
        # All that a process has of its own.
        cache.clear()
    assert "Too many failed" in sign_in("ada").text


def test_a_new_password_unlocks_the_account(client):
    ada = make_user("ada")
    for _ in range(5):
        sign_in("ada", "wrong")
    page = client.get(invitations.reset_link(ada))["Location"]
    client.post(page, {"password1": "a-new-password", "password2": "a-new-password"})
    assert sign_in("ada", "a-new-password").status_code == 302


def test_registrations_are_limited_for_each_network(configure):
    configure(limits={"people_per_address": 1})
    answers = [register(Client(REMOTE_ADDR=f"2001:db8::{n}"), f"pupil{n}").status_code for n in range(4)]
    assert answers == [302, 302, 302, 429]
    assert register(Client(REMOTE_ADDR="2001:db8:1::1")).status_code == 302


def test_one_address_gets_only_a_few_reset_mails(client, smtp):
    make_user("ada")
    for _ in range(5):
        assert client.post(reverse("account_reset_password"), {"email": "ada@example.org"}).status_code == 302
    assert Letter.objects.count() == 3


def test_signing_out_ends_being_online(client):
    register(client)
    assert User.objects.online(timezone.now()).count() == 1
    client.post(reverse("account_logout"))
    assert not User.objects.online(timezone.now())


def test_an_organiser_changes_the_country_and_suspends_but_cannot_rename(client):
    user = make_user("ada")
    make_version(user)
    client.force_login(make_user(organiser=True))
    client.post(
        f"/admin/accounts/user/{user.pk}/change/", {"country": "FR", "username": "x", "agent_name": "x"}
    )
    user.refresh_from_db()
    assert (user.country, user.username, user.agent_name, user.is_active) == ("FR", "ada", "ada-bot", False)
    assert not Entry.objects.leaderboard("chess")


def test_the_export_has_my_data_and_nobody_elses(client):
    user = make_user("ada")
    finish(make_game(make_version(user), make_version(make_user("bob"))))
    client.force_login(user)
    text = client.get(reverse("accounts:export")).text
    export = json.loads(text)
    assert export["account"]["email"] == "ada@example.org"
    assert export["entries"][0]["versions"][0]["log"] == "the agent's own log"
    assert [(game["opponent"], game["rating_after"]) for game in export["games"]] == [("bob-bot", 1180)]
    assert "bob@" not in text and user.password not in text


def test_deletion_leaves_the_opponent_whole_and_nothing_personal(client):
    ada, bob = make_user("adalovelace"), make_user("bob")
    own, other = make_version(ada), make_version(bob)
    played, unplayed = finish(make_game(own, other)), make_game(own, other)
    client.force_login(ada)
    form = {"confirmation": "adalovelace", "password": PASSWORD}
    assert "not your password" in client.post(reverse("accounts:delete"), form | {"password": "no"}).text
    assert client.post(reverse("accounts:delete"), form).status_code == 302
    run_due_jobs(queues=[Queue.CHORES])

    assert list(User.objects.all()) == [bob]
    assert [entry.rating for entry in Entry.objects.leaderboard("chess")] == [1220]
    assert recompute(Competition.objects.league(), "chess") == 0
    assert Game.objects.get(pk=unplayed.pk).status == "cancelled"
    played = Game.objects.get(pk=played.pk)
    assert [bool(move.output) for move in view_of(played, make_user(organiser=True)).moves] == [
        False,
        True,
    ] * 2
    assert "adalovelace" not in json.dumps(list(Attempt.objects.values_list("record")))
    assert "Deleted agent" in client.get(played.get_absolute_url()).text
    assert default_storage.listdir("bundles")[1] == [f"{other.code_digest}.zip"]
    assert local_store().digests() == [other.code_digest]


def test_a_tournament_game_that_outlasts_the_account_keeps_none_of_its_output():
    user = make_user()
    game = make_game(make_version(user), kind=Game.Kind.TOURNAMENT)
    delete_account(user)
    run_due_jobs(queues=[Queue.CHORES])
    finish(game)
    run_due_jobs(queues=[Queue.CHORES])
    assert "output of f2f3" not in json.dumps(game.attempts.get().record)


def test_the_only_organiser_cannot_leave(client):
    client.force_login(make_user("ada", organiser=True))
    answer = client.post(reverse("accounts:delete"), {"confirmation": "ada", "password": PASSWORD})
    assert "only organiser" in answer.text and User.objects.exists()


def test_a_name_cannot_forge_a_log_line():
    record = logging.makeLogRecord({"msg": "refused %s", "args": ("a\n2026-01-01 ERROR \x1b[31mb",)})
    assert OneLineFormatter().format(record).endswith("refused a\n    2026-01-01 ERROR b")


def test_downloading_games_does_not_use_up_the_export_of_my_data(client):
    client.force_login(make_user())
    assert {client.get(reverse("watch:export")).status_code for _ in range(10)} == {200}
    assert client.get(reverse("accounts:export")).status_code == 200


@pytest.mark.parametrize(
    "path",
    [
        "/@/a%00/",
        "/@/a%00/games.pgn",
        "/api/users/a%00",
        "/api/games?user=a%00",
        "/api/forum/categories/a%00/topics",
    ],
)
def test_a_name_with_a_nul_is_not_found(client, path):
    """PostgreSQL refuses even to compare one."""
    response = client.get(path)
    assert response.status_code == 404
    assert ("json" in response["Content-Type"]) == path.startswith("/api/")
