"""Limits on the pages that allauth serves. Its own count in each process apart, so they are off."""

from collections.abc import Iterator

from django.conf import settings
from django.http import HttpRequest

from tiltyard.league.accounts import limits
from tiltyard.league.accounts.models import User

_FAILURES, _FAILURES_WINDOW_S = "failed sign-ins", 300
_FAILURES_FOR_A_NAME = 5
# A whole classroom may share one address, so these are multiplied for strangers.
_FAILURES_FOR_A_PERSON = 3
_FORMS = {
    "account_signup": ("registrations", 3, 600),
    "account_login": ("sign-ins from here", 3, 60),
    "account_reset_password": ("password resets", 3, 3600),
    "account_reset_password_from_key": ("new passwords", 3, 600),
    "account_change_password": ("password changes", 5, 60),
    "account_reauthenticate": ("password checks", 10, 60),
    "account_email": ("changes of address", 10, 60),
}


def count_form(request: HttpRequest) -> None:
    if request.resolver_match and (limit := _FORMS.get(request.resolver_match.view_name)):
        limits.spend_for_request(request, *limit)


def count_guess(request: HttpRequest, login: str) -> None:
    """Before the password is checked, so that guesses made at once are all counted."""
    for who, limit in _guessers(request, login):
        limits.spend(_FAILURES, who, limit, _FAILURES_WINDOW_S)


def refund_guess(request: HttpRequest, login: str) -> None:
    for who, _ in _guessers(request, login):
        limits.refund(_FAILURES, who)


def unlock(user: User, **_: object) -> None:
    for login in (user.username, user.email):
        limits.forgive(_FAILURES, f"name {login.lower()}")


def _guessers(request: HttpRequest, login: str) -> Iterator[tuple[str, int]]:
    crowd = _FAILURES_FOR_A_PERSON * settings.SITE.limits.people_per_address
    yield f"address {limits.network_of(request)}", crowd
    yield f"name {login.lower()}", _FAILURES_FOR_A_NAME
