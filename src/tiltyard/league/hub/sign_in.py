"""Continue with Hugging Face: OpenID Connect through allauth, cut down to making guests."""

from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.openid_connect import views as allauth_views
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from tiltyard.league.accounts import sign_on
from tiltyard.league.accounts.access import View
from tiltyard.league.accounts.limits import spend, spend_for_request
from tiltyard.league.accounts.models import User
from tiltyard.league.hub import guests

SIGN_INS_PER_HOUR = 20
_FAILED = "Signing in with Hugging Face did not work. Nothing was saved. Try again in a moment."


class GuestAdapter(sign_on.SignOnAdapter):
    """allauth takes one adapter, so this hands every other provider's sign-ins on."""

    def configured_apps(self) -> list[SocialApp]:
        if not guests.are_welcome():
            return super().configured_apps()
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
        return [*super().configured_apps(), app]

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        """Runs before allauth saves anything, for a returning guest too, so the profile is dropped here."""
        if not _is_guests(sociallogin):
            return super().populate_user(request, sociallogin, data)
        name = str(data.get("username") or "")
        if not name:
            raise ImmediateHttpResponse(sign_on.give_up(request, _FAILED))
        sociallogin.account.extra_data = {"sub": sociallogin.account.uid, "preferred_username": name}
        sociallogin.email_addresses = []
        user: User = sociallogin.user
        user.is_guest = True
        return user

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        super().pre_social_login(request, sociallogin)
        if not _is_guests(sociallogin):
            return
        spend("sign-ins", f"hub-{sociallogin.account.uid}", SIGN_INS_PER_HOUR, 3600)
        if not sociallogin.get_redirect_url(request) and not _has_champion(sociallogin):
            sociallogin.state["next"] = reverse("hub:mine")

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return _is_guests(sociallogin) or super().is_open_for_signup(request, sociallogin)

    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: object = None) -> User:
        if not _is_guests(sociallogin):
            return super().save_user(request, sociallogin, form)
        user: User = sociallogin.user
        user.username, user.agent_name = guests.free_names(
            sociallogin.account.extra_data["preferred_username"]
        )
        sociallogin.save(request)
        return user

    def apology_for(self, provider: Any) -> str:
        return _FAILED if provider.sub_id == guests.PROVIDER else super().apology_for(provider)


def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    if provider_id != guests.PROVIDER:
        return sign_on.start(request, provider_id)
    if request.method == "POST":
        spend_for_request(request, "sign-ins", SIGN_INS_PER_HOUR, 3600)
    return sign_on.guarded(request, lambda: allauth_views.login(request, provider_id), _FAILED)


def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    if provider_id != guests.PROVIDER:
        return sign_on.finish(request, provider_id)
    return sign_on.guarded(request, lambda: allauth_views.callback(request, provider_id), _FAILED)


def not_for_guests(view: View) -> View:
    """A guest gets an address and a password only by upgrading."""

    def checked(request: HttpRequest) -> HttpResponseBase:
        is_guest = request.user.is_authenticated and request.user.is_guest
        return redirect("hub:upgrade") if is_guest else view(request)

    return checked


def _is_guests(sociallogin: SocialLogin) -> bool:
    return bool(sociallogin.account.provider == guests.PROVIDER)


def _has_champion(sociallogin: SocialLogin) -> bool:
    users = User.objects.filter(pk=sociallogin.user.pk, entrant__entries__current__isnull=False)
    return bool(sociallogin.is_existing and users.exists())
