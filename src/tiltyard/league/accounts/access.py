"""Decorators for views that need someone signed in."""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase

from tiltyard.league.accounts.models import User

View = Callable[..., HttpResponseBase]


class SignedIn(HttpRequest):
    """For annotations: a request that has passed one of the decorators below."""

    user: User


def signed_in(view: View) -> Callable[..., HttpResponse]:
    @wraps(view)
    def checked(request: HttpRequest, **arguments: Any) -> HttpResponse:
        if not request.user.is_authenticated:
            # Signing in returns with a GET, which an address that takes only a POST would refuse.
            return redirect_to_login(request.get_full_path() if request.method == "GET" else "/lobby/")
        return cast(HttpResponse, view(request, **arguments))

    return checked


def organisers_only(view: View) -> Callable[..., HttpResponse]:
    @signed_in
    @wraps(view)
    def checked(request: SignedIn, **arguments: Any) -> HttpResponseBase:
        if not request.user.is_organiser:
            raise PermissionDenied("This is for organisers.")
        return view(request, **arguments)

    return checked
