"""Full accounts that sign in through OpenID Connect or GitHub. Only verified addresses are kept."""

import hashlib
import itertools
import logging
import re
import unicodedata
from collections.abc import Callable
from typing import Any

import requests
from allauth.account.models import EmailAddress
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter, get_adapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.github.views import oauth2_callback as github_callback
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.views import callback as oidc_callback
from django.conf import settings
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone

from tiltyard.league.accounts import hooks, invitations
from tiltyard.league.accounts.limits import spend_for_request
from tiltyard.league.accounts.models import User
from tiltyard.league.accounts.names import clean_display_name

log = logging.getLogger(__name__)

OIDC, GITHUB = "sso", "github"
STARTS_PER_HOUR = 20
_FAILED = "Signing in did not work, and nothing was saved. Try again in a moment, or tell an organiser."
_NO_ADDRESS = (
    "Your provider gave no verified email address, so no roster can match this account. Tell an organiser."
)


def start(request: HttpRequest, provider_id: str) -> HttpResponse:
    """By a link, since the content policy would stop a form at any of the provider's hosts."""
    provider = _provider(request, provider_id)
    spend_for_request(request, "sign-ins", STARTS_PER_HOUR, 3600)
    return guarded(request, lambda: provider.redirect_from_request(request))


def finish(request: HttpRequest, provider_id: str) -> HttpResponse:
    _provider(request, provider_id)
    if provider_id == GITHUB:
        return guarded(request, lambda: github_callback(request))
    return guarded(request, lambda: oidc_callback(request, provider_id))


def guarded(request: HttpRequest, view: Callable[[], HttpResponse], apology: str = _FAILED) -> HttpResponse:
    """allauth lets a failure to read the discovery document through, and so a race for one name."""
    try:
        return view()
    except (requests.RequestException, OAuth2Error, IntegrityError) as error:
        log.warning("signing in through a provider failed: %s", error)
        return give_up(request, apology)


def give_up(request: HttpRequest, apology: str = _FAILED) -> HttpResponse:
    messages.error(request, apology)
    return redirect("account_login")


class SignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def list_apps(self, request: HttpRequest, provider: str | None = None, **_: Any) -> list[SocialApp]:
        return [app for app in self.configured_apps() if provider in (None, app.provider, app.provider_id)]

    def configured_apps(self) -> list[SocialApp]:
        oidc, github = settings.SITE.oidc, settings.SITE.github
        shared = {"oauth_pkce_enabled": True, "email_authentication": True}
        own = {"server_url": oidc.issuer, "verified_email": oidc.trust_addresses}
        return [
            SocialApp(
                provider=kind,
                provider_id=provider_id,
                name=name,
                client_id=config.client_id,
                secret=config.client_secret.get_secret_value(),
                settings=options,
            )
            for config, kind, provider_id, name, options in (
                (oidc, "openid_connect", OIDC, oidc.name, shared | own),
                (github, GITHUB, GITHUB, "GitHub", shared),
            )
            if config.client_id
        ]

    def populate_user(self, request: HttpRequest, sociallogin: SocialLogin, data: dict[str, Any]) -> User:
        """Runs before allauth looks anyone up, so the profile is dropped here."""
        account, site = sociallogin.account, settings.SITE
        # Another server may give the same id to someone else.
        server = site.github.url if account.provider == GITHUB else site.oidc.issuer
        account.uid = hashlib.sha256(f"{server} {account.uid}".encode(errors="replace")).hexdigest()
        account.extra_data = {}
        sociallogin.email_addresses = [each for each in sociallogin.email_addresses if each.verified]
        user: User = sociallogin.user
        user.email = next(iter(_addresses(sociallogin)), "")
        user.agent_name = str(data.get("username") or data.get("name") or "").partition("@")[0]
        return user

    def authenticate_by_email(self, sociallogin: SocialLogin) -> tuple[User, str] | None:
        """The address's owner gets its account. Whoever registered it without proof is shut out."""
        found: tuple[User, str] | None = super().authenticate_by_email(sociallogin)
        if found and not EmailAddress.objects.filter(user=found[0], email=found[1], verified=True).exists():
            found[0].set_unusable_password()
            found[0].save(update_fields=["password"])
            found[0].tokens.all().delete()
        return found

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> None:
        # allauth can also attach the identity to whoever is signed in, which a link must not bring about.
        if sociallogin.state.get("process", "login") != "login":
            raise ImmediateHttpResponse(give_up(request))
        for address in _addresses(sociallogin) if sociallogin.is_existing else ():
            if not EmailAddress.objects.filter(email=address, verified=True).exists():
                EmailAddress.objects.update_or_create(
                    user=sociallogin.user, email=address, defaults={"verified": True}
                )

    def is_open_for_signup(self, request: HttpRequest, sociallogin: SocialLogin) -> bool:
        return _needs_no_invitation(sociallogin) or invitations.held_by(request) is not None

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: SocialLogin, form: object = None) -> User:
        user: User = sociallogin.user
        user.username = user.agent_name = _free_name(user.agent_name)
        if (invitation := invitations.held_by(request)) and invitations.use(invitation, timezone.now()):
            user.is_staff = user.is_superuser = invitation.makes_organiser
        elif not _needs_no_invitation(sociallogin):
            raise ImmediateHttpResponse(give_up(request, "This invitation has just been used up."))
        sociallogin.save(request)
        request.session.pop(invitations.SESSION_KEY, None)
        if not user.email:
            messages.warning(request, _NO_ADDRESS)
        return user

    def on_authentication_error(
        self,
        request: HttpRequest,
        provider: Any,
        error: str = "",
        exception: Exception | None = None,
        **_: Any,
    ) -> None:
        if error == "cancelled":
            raise ImmediateHttpResponse(redirect("account_login"))
        log.warning("signing in through %s failed: %s", provider.name, exception or error)
        raise ImmediateHttpResponse(give_up(request, self.apology_for(provider)))

    def apology_for(self, provider: Any) -> str:
        return _FAILED


def _provider(request: HttpRequest, provider_id: str) -> Any:
    try:
        return get_adapter().get_provider(request, provider_id)
    except SocialApp.DoesNotExist:
        raise Http404 from None


def _addresses(sociallogin: SocialLogin) -> list[str]:
    return [each.email.lower() for each in sociallogin.email_addresses]


def _needs_no_invitation(sociallogin: SocialLogin) -> bool:
    return settings.SITE.registration == "open" or any(hooks.is_expected(_addresses(sociallogin)))


def _free_name(wanted: str) -> str:
    """It serves as both the username and the agent's name."""
    plain = unicodedata.normalize("NFKD", wanted).encode("ascii", "ignore").decode()
    stem = re.sub(r"[^A-Za-z0-9]+", "-", plain)[:24].strip("-")
    try:
        clean_display_name(stem)
    except ValidationError:
        stem = "player"
    names = (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))
    return next(
        name
        for name in names
        if not User.objects.filter(Q(username__iexact=name) | Q(agent_name__iexact=name))
    )
