from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
from allauth.account.models import EmailAddress
from allauth.socialaccount.providers.github.views import GitHubOAuth2Adapter
from django.test import Client
from django.utils import timezone

from tests.league.events.running import SWISS, Run
from tests.league.factories import PASSWORD, make_user
from tests.league.providers import github, open_id_server
from tiltyard.faults import InputError
from tiltyard.league.accounts import invitations
from tiltyard.league.accounts.models import User
from tiltyard.league.config import load_config
from tiltyard.league.events import roster

START = "/accounts/oidc/sso/login/"


@pytest.fixture(scope="module")
def _server():
    with open_id_server() as server:
        yield server


@pytest.fixture
def provider(_server, configure, db):
    configure(oidc=_server.settings)
    return _server


def sign_on(provider, sub, client=None, query="", **claims):
    """Returns the last page. Its `user` is whoever is then signed in."""
    client = client or Client()
    provider.add(sub, **claims)
    back = httpx.post(client.get(START + query).url, data={"sub": sub}).headers["Location"]
    page = client.get(back, follow=True)
    page.user = page.wsgi_request.user
    return page


def test_the_first_sign_in_makes_an_account_with_a_free_name_and_the_next_finds_it(provider):
    make_user("Zoe-Li")
    first = sign_on(provider, "z1", query="?next=/docs/", preferred_username="Zoë Li@example.org")
    assert (first.user.username, first.user.addresses(), first.request["PATH_INFO"]) == (
        "Zoe-Li-2",
        ["z1@example.org"],
        "/docs/",
    )
    assert not (first.user.is_guest or first.user.has_usable_password())
    assert sign_on(provider, "z1", email="new@example.org").user == first.user
    assert sign_on(provider, "z2", preferred_username="house").user.username == "player"


def test_an_address_that_the_provider_has_not_verified_opens_nothing_unless_it_is_trusted(
    provider, configure
):
    ada = make_user("ada")
    page = sign_on(provider, "mallory", email=ada.email, email_verified=False)
    assert page.user != ada and page.user.addresses() == [] and "no verified email" in page.text
    configure(oidc={"trust_addresses": True})
    assert sign_on(provider, "ada", email_verified=False).user == ada


@pytest.mark.parametrize("was_verified", [True, False])
def test_an_addresss_owner_gets_its_account_and_shuts_out_an_unproven_claim(provider, was_verified):
    ada, earlier = make_user("ada"), Client()
    EmailAddress.objects.create(user=ada, email=ada.email, verified=was_verified, primary=True)
    ada.tokens.create(name="script")
    earlier.force_login(ada)
    assert sign_on(provider, "ada", email="ADA@example.org").user == ada
    ada.refresh_from_db()
    kept = (ada.check_password(PASSWORD), ada.tokens.exists(), earlier.get("/settings/").status_code == 200)
    assert kept == (was_verified,) * 3 and EmailAddress.objects.get().verified


def test_a_site_by_invitation_admits_those_on_a_roster_or_with_a_link(provider, configure):
    configure(registration="invitation")
    run = Run(make_user(organiser=True), SWISS)
    roster.replace(run.event, run.organiser, "email\nbo@example.org", run.now)
    assert [sign_on(provider, sub).user.is_authenticated for sub in ("bo", "cy")] == [True, False]
    invited = Client()
    invited.get(invitations.organiser_link(timezone.now(), even_if_one_exists=True))
    assert sign_on(provider, "cy", invited).user.is_organiser


def test_every_other_way_in_can_be_closed(provider, configure, client):
    make_user("ada")
    configure(sign_on_only=True, hub={"client_id": "guests"})
    fields = {"login": "ada", "password": PASSWORD, "username": "new", "agent_name": "New", "country": "NZ"}
    for path in ("/accounts/login/", "/accounts/signup/", "/accounts/password/reset/", "/admin/login/"):
        page = client.post(path, fields | {"email": "new@example.org", "password1": PASSWORD}, follow=True)
        assert "Continue with single sign-on" in page.text and 'type="password"' not in page.text
        assert not page.wsgi_request.user.is_authenticated and "Hugging Face" not in page.text
    assert client.get("/accounts/oidc/huggingface/login/").status_code == 404 and User.objects.count() == 1
    assert sign_on(provider, "bo").user.is_authenticated


def test_a_provider_that_fails_or_an_answer_that_was_not_asked_for_signs_nobody_in(
    provider, configure, client
):
    back = httpx.post(Client().get(START).url, data={"sub": "ada"}).headers["Location"]
    assert "did not work" in client.get(back, follow=True).text
    configure(oidc={"issuer": f"{provider.url}/nothing"})
    assert "did not work" in client.get(START, follow=True).text and not User.objects.exists()


def test_github_gives_every_verified_address_also_one_added_later(db, configure, client, monkeypatch):
    configure(github={"client_id": "tiltyard", "client_secret": "not-secret"})
    emails = [
        {"email": "octo@example.org", "primary": True, "verified": True},
        {"email": "octo@uni.example.org", "primary": False, "verified": False},
    ]
    with github(emails) as url:
        for name, path in (
            ("access_token_url", "token"),
            ("profile_url", "user"),
            ("emails_url", "user/emails"),
        ):
            monkeypatch.setattr(GitHubOAuth2Adapter, name, f"{url}/{path}")
        for count in (1, 2):
            asked = parse_qs(urlsplit(client.get("/accounts/github/login/").url).query)
            client.get("/accounts/github/login/callback/", {"code": "c", "state": asked["state"][0]})
            assert (
                asked["scope"] == ["user:email"]
                and len(set(User.objects.get(username="octo").addresses())) == count
            )
            emails[1]["verified"] = True


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"SIGN_ON_ONLY": "true"}, "nobody could sign in"),
        ({"OIDC_CLIENT_ID": "x"}, "also needs oidc.issuer and oidc.client_secret"),
        ({"OIDC_ISSUER": "http://login.example.org"}, "begins with https"),
    ],
)
def test_settings_that_could_not_work_are_refused(tmp_path, variables, cause):
    with pytest.raises(InputError, match=cause):
        load_config(
            {"TILTYARD_DATA": str(tmp_path)} | {f"TILTYARD_{key}": value for key, value in variables.items()}
        )
