import pytest
from allauth.socialaccount.models import SocialAccount, SocialToken
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests.hub_standin import PLATFORM_ACCOUNT
from tests.league.events.running import LEAGUE, SWISS, Run
from tests.league.factories import PASSWORD, make_user, make_version
from tests.league.hub.people import MODEL, Owner, continue_with_hugging_face, do_chores, on_disk
from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.api.tokens import create_token, user_of
from tiltyard.league.entries.entering import playable_version
from tiltyard.league.entries.models import Entry
from tiltyard.league.gladiator import linking
from tiltyard.league.hub import sign_in
from tiltyard.league.hub.client import ownership_code
from tiltyard.league.hub.guests import IDLE_FOR, idle
from tiltyard.league.lobby.challenges import Terms, create_challenge, join_challenge
from tiltyard.league.lobby.models import Challenge, Standing
from tiltyard.league.lobby.standing import queue_games, set_open

START = reverse("openid_connect_login", args=["huggingface"])
DETAILS = {"username": "ada", "agent_name": "Engine", "country": "GB", "email": "ada@example.org"}


def test_only_the_username_and_subject_are_kept_and_the_subject_is_the_key(hub):
    hub.visitor |= {"email": "ada@example.org", "email_verified": True}
    assert continue_with_hugging_face(Client())["Location"] == reverse("hub:mine")
    hub.visitor["preferred_username"] = "lovelace"
    continue_with_hugging_face(Client())
    user = User.objects.get()
    assert (user.username, user.email, user.is_guest) == ("guest-ada", "", True)
    assert not (user.has_usable_password() or user.emailaddress_set.exists() or SocialToken.objects.exists())
    assert SocialAccount.objects.get().extra_data == {"sub": "64ab0001", "preferred_username": "lovelace"}
    hub.visitor = {"sub": "somebody-else", "preferred_username": "ada"}
    continue_with_hugging_face(Client())
    assert User.objects.latest("pk").username == "guest-ada-2"


@pytest.mark.parametrize("where", ["/.well-known/", "/oauth/token", "/oauth/userinfo"])
def test_a_hub_that_fails_during_sign_in_gets_a_plain_message(hub, client, where):
    hub.on(where, 500)
    response = client.post(START) if "known" in where else continue_with_hugging_face(client)
    assert "did not work" in client.get(response["Location"]).text
    assert not User.objects.exists()


def test_a_full_account_cannot_take_on_a_hub_identity(hub, client):
    client.force_login(make_user())
    continue_with_hugging_face(client, process="connect")
    assert not SocialAccount.objects.exists()


@pytest.mark.parametrize("changes", [{"hub": {"client_id": ""}}, {"registration": "invitation"}])
def test_some_sites_take_no_guests(hub, client, configure, changes):
    assert "Hugging Face" in client.get(reverse("account_login")).text
    configure(**changes)
    assert "Hugging Face" not in client.get(reverse("account_login")).text
    assert client.post(START).status_code == 404


@pytest.mark.parametrize("page", ["account_email", "account_set_password"])
def test_a_guest_gets_an_address_or_a_password_only_by_upgrading(hub, page):
    assert Owner(hub, guest=True).client.post(reverse(page))["Location"] == reverse("hub:upgrade")


def test_sign_ins_and_connections_are_rate_limited(hub, monkeypatch):
    monkeypatch.setattr(sign_in, "SIGN_INS_PER_HOUR", 1)
    monkeypatch.setattr(linking, "CONNECTIONS_PER_HOUR", 1)
    guest = Owner(hub, guest=True)
    guest.connect("ada/absent")
    form = {"action": "connect", "model_repo": "ada/absent"}
    assert guest.client.post(reverse("hub:gladiator", args=["guest-ada"]), form).status_code == 429
    assert continue_with_hugging_face(Client()).status_code == 429


def test_a_guests_repo_is_their_own_public_and_small(hub):
    guest = Owner(hub, guest=True)
    hub.add("bob/bot", MODEL)
    hub.add("ada/gated", MODEL, gated="manual", approved={PLATFORM_ACCOUNT})
    hub.add("ada/many", MODEL | dict.fromkeys(map(str, range(198)), ""))
    for repo, message in [
        ("bob/bot", "bob/bot is not yours"),
        ("ada/a--b", 'cannot contain "--"'),
        ("ada/gated", "A guest's repo must be public"),
        ("ada/many", "more than 200 files"),
    ]:
        assert message in guest.connect(repo)
    assert not hub.downloads()
    assert {token for _, path, token in hub.requests if "/api/" in path} == {None}


def test_a_guest_waits_for_the_check_and_needs_no_platform_account(hub, configure):
    configure(hub={"token": ""})
    guest = Owner(hub, guest=True)
    assert "Preparing your model..." in guest.make_repos().connect()
    do_chores()
    with pytest.raises(RefusedError, match="Preparing your model"):
        playable_version(guest.user, "chess")
    assert guest.recheck() == playable_version(guest.user, "chess")
    assert "Preparing" not in guest.page()


def test_guests_play_only_each_other_unrated_and_within_their_limits(hub):
    ada, bob = (Owner(hub, name, guest=True).set_up() for name in ("ada", "bob"))
    member = make_version().entry.entrant.user
    challenge = create_challenge(ada.user, Terms())
    with pytest.raises(RefusedError, match="uest"):
        join_challenge(member, challenge, None)
    game = join_challenge(bob.user, challenge, None)
    assert (game.rated, game.white.rules.rule_set.memory_mb) == (False, 256)
    assert [entry.entrant.user for entry in Entry.objects.leaderboard("chess")] == [member]
    with pytest.raises(RefusedError, match="uest"):
        Run(make_user(organiser=True), LEAGUE + SWISS).join(ada.user)


def test_an_upgraded_guest_has_a_password_and_must_meet_the_full_rules(hub):
    guest = Owner(hub, guest=True).set_up()
    digest = guest.entry.current.code_digest
    make_user("taken")
    for clash in ({"username": "Taken"}, {"email": "taken@example.org"}):
        guest.client.post(reverse("hub:upgrade"), DETAILS | clash | {"password1": PASSWORD})
        assert guest.user.is_guest
    guest.client.post(reverse("hub:upgrade"), DETAILS | {"password1": PASSWORD})
    do_chores()
    assert (guest.user.is_guest, guest.entry.name, on_disk(digest)) == (False, "Engine", [])
    assert Client().login(username="ada", password=PASSWORD)
    assert guest.recheck() is None
    assert "anyone can copy your code" in guest.page()
    guest.model.gated, guest.model.approved = "manual", {PLATFORM_ACCOUNT}
    guest.model.push({"AGL_VERIFY.txt": ownership_code(guest.user)})
    assert guest.recheck()
    assert (guest.why_not_play, guest.entry.listed) == (None, True)


def test_what_a_guest_offered_unrated_does_not_become_rated_on_upgrading(hub):
    guest = Owner(hub, guest=True).set_up()
    set_open(guest.user, Terms(), True)
    queue_games(guest.user, Terms(), 5)
    create_challenge(guest.user, Terms())
    guest.client.post(reverse("hub:upgrade"), DETAILS | {"password1": PASSWORD})
    assert not (guest.user.is_guest or Standing.objects.exists() or Challenge.objects.exists())


def test_a_guest_who_uses_only_the_api_is_not_idle(hub):
    now = timezone.now()
    busy, absent = (make_user(guest=True, last_seen_at=now - 2 * IDLE_FOR) for _ in range(2))
    for user in (busy, busy, absent):
        secret = create_token(user, "script")
        user_of(secret, now - 2 * IDLE_FOR)
    user_of(create_token(busy, "today's"), now)
    assert list(User.objects.filter(idle(now))) == [absent]
