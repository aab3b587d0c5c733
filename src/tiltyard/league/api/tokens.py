"""Making and recognising personal tokens."""

import hashlib
import secrets
from datetime import datetime, timedelta

from django.db import transaction

from tiltyard.faults import RefusedError
from tiltyard.league import disk
from tiltyard.league.accounts.models import User
from tiltyard.league.api.models import Token

MOST_TOKENS = 10
# Lets a secret scanner, or a person, tell what a leaked string is.
_PREFIX = "tilt_"
_NOTE_USE_EVERY = timedelta(minutes=1)


@transaction.atomic
def create_token(user: User, name: str) -> str:
    """Returns the secret, which cannot be had again."""
    if user.tokens.count() >= MOST_TOKENS:
        raise RefusedError(f"You have {MOST_TOKENS} tokens, which is the limit. Revoke one first.")
    secret = _PREFIX + secrets.token_urlsafe(32)
    Token.objects.create(user=user, name=name, secret_hash=_hash(secret))
    return secret


def user_of(secret: str, now: datetime) -> User | None:
    token = (
        Token.objects.filter(secret_hash=_hash(secret), user__is_active=True).select_related("user").first()
    )
    if token is None:
        return None
    if token.last_used_at is None or now - token.last_used_at > _NOTE_USE_EVERY:
        with disk.unless_full():
            Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token.user


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
