"""Who is calling. A route needs a token or a session unless it says `auth=optional`."""

from typing import cast

from django.conf import settings
from django.http import HttpRequest
from django.utils import timezone
from ninja.errors import HttpError
from ninja.security import HttpBearer, SessionAuth

from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.api.tokens import user_of


class PersonalToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User:
        """A bad token is an error even where none is needed, so that a script does not quietly see less."""
        user = user_of(token.strip(), timezone.now())
        if user is None:
            raise HttpError(
                401, "That token is unknown or revoked. Make a new one under Settings, API tokens."
            )
        request.user = user
        # The middleware that limits writes ran before the token was read, and took this for a stranger.
        if request.method != "GET":
            spend("changes", user.pk, settings.SITE.limits.writes_per_minute, 60)
        return user


class Session(SessionAuth):
    def __call__(self, request: HttpRequest) -> object:
        """Someone with no session is told to get a token, and not that a CSRF check failed."""
        return super().__call__(request) if request.user.is_authenticated else None


def _anyone(request: HttpRequest) -> bool:
    return True


required = [PersonalToken(), Session()]
optional = [*required, _anyone]


def caller(request: HttpRequest) -> User:
    """For routes that need a token or a session."""
    return cast(User, request.user)
