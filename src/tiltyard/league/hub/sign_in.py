"""Continue with Hugging Face: OpenID Connect through allauth, cut down to making guests."""

from collections.abc import Callable
from typing import Any

import requests
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.openid_connect import views as allauth_views
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from tiltyard.league.accounts.limits import spend, spend_for_request
from tiltyard.league.accounts.models import User
from tiltyard.league.hub import guests

SIGN_INS_PER_HOUR = 20
_FAILED = "Signing in with Hugging Face did not work. Nothing was saved. Try again in a moment."


class GuestAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(self, request: HttpRequest, provider: str | None = None, **_: Any) -> list[SocialApp]:
        if not guests.are_welcome() or provider not in (None, "openid_connect", guests.PROVIDER):
            return []
        config = settings.SITE.hub
        options = {"server_url": config.endpoint, "scope": ["openid", "profile"], "oauth_pkce_enabled": True}
        app = SocialApp(
            provider="openid_connect",
            provider_id=guests.PROVIDER,
            name="Hugging Face",
            client_id=config.client_id,
            secret=config.client_secret.get_secret_value(),
            settings=options,
        )
        return [app]

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        """Runs before allauth saves anything, for a returning guest too, so the profile is dropped here."""
        name = str(data.get("username") or "")
        if not name:
            raise ImmediateHttpResponse(_give_up(request))
        sociallogin.account.extra_data = {"sub": sociallogin.account.uid, "preferred_username": name}
        sociallogin.email_addresses = []
        user: User = sociallogin.user
        user.is_guest = True
        return user

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        # allauth can also attach the identity to whoever is signed in. A full account has no use for one.
        if sociallogin.state.get("process", "login") != "login":
            raise ImmediateHttpResponse(_give_up(request))
        spend("sign-ins", f"hub-{sociallogin.account.uid}", SIGN_INS_PER_HOUR, 3600)
        if not sociallogin.get_redirect_url(request) and not _has_champion(sociallogin):
            sociallogin.state["next"] = reverse("hub:mine")

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return guests.are_welcome()

    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: object = None) -> User:
        user: User = sociallogin.user
        user.username, user.agent_name = guests.free_names(
            sociallogin.account.extra_data["preferred_username"]
        )
        sociallogin.save(request)
        return user

    def on_authentication_error(self, request: HttpRequest, *_: Any, error: str = "", **__: Any) -> None:
        raise ImmediateHttpResponse(redirect("account_login") if error == "cancelled" else _give_up(request))


def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    if request.method == "POST":
        spend_for_request(request, "sign-ins", SIGN_INS_PER_HOUR, 3600)
    return _through(allauth_views.login, request, provider_id)


def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    return _through(allauth_views.callback, request, provider_id)


def not_for_guests(view: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """A guest gets an address and a password only by upgrading."""

    def checked(request: HttpRequest) -> HttpResponse:
        is_guest = request.user.is_authenticated and request.user.is_guest
        return redirect("hub:upgrade") if is_guest else view(request)

    return checked


def _through(view: Any, request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = view(request, provider_id)
    except requests.RequestException:
        # allauth lets a failure to read the Hub's discovery document through.
        return _give_up(request)
    return response


def _give_up(request: HttpRequest) -> HttpResponse:
    messages.error(request, _FAILED)
    return redirect("account_login")


def _has_champion(sociallogin: SocialLogin) -> bool:
    users = User.objects.filter(pk=sociallogin.user.pk, entrant__entries__current__isnull=False)
    return bool(sociallogin.is_existing and users.exists())
