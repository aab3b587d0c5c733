"""Links that let someone register, or choose a new password."""

import hashlib
import secrets
from datetime import datetime, timedelta

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.db.models import F, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from tiltyard.league.accounts.models import Invitation, User

SESSION_KEY = "invitation"
_FIRST_LINK_LASTS = timedelta(days=1)


def invite(
    by: User | None,
    now: datetime,
    *,
    lasts: timedelta,
    uses: int = 1,
    organiser: bool = False,
    note: str = "",
) -> str:
    """Returns the link's path, which cannot be had again."""
    token = secrets.token_urlsafe(24)
    Invitation.objects.create(
        token_hash=_hash(token),
        note=note,
        makes_organiser=organiser,
        uses_left=uses,
        created_by=by,
        created_at=now,
        expires_at=now + lasts,
    )
    return reverse("accounts:join", args=[token])


def organiser_link(now: datetime, *, even_if_one_exists: bool = False) -> str | None:
    """For the operator's terminal. It replaces any that was printed before."""
    Invitation.objects.filter(created_by=None).delete()
    if User.objects.organisers().exists() and not even_if_one_exists:
        return None
    return invite(None, now, lasts=_FIRST_LINK_LASTS, organiser=True, note="Printed by tiltyard serve")


def usable(now: datetime) -> QuerySet[Invitation]:
    return Invitation.objects.filter(uses_left__gt=0, expires_at__gt=now)


def find(token: str, now: datetime) -> Invitation | None:
    return usable(now).filter(token_hash=_hash(token)).first()


def held_by(request: HttpRequest) -> Invitation | None:
    """The one whose link this visitor followed."""
    return usable(timezone.now()).filter(token_hash=request.session.get(SESSION_KEY, "")).first()


def use(invitation: Invitation, now: datetime) -> bool:
    """False if someone else took its last use."""
    return bool(usable(now).filter(pk=invitation.pk).update(uses_left=F("uses_left") - 1))


def reset_link(user: User) -> str:
    """Works once, for three days."""
    keys = {"uidb36": user_pk_to_url_str(user), "key": default_token_generator.make_token(user)}
    return reverse("account_reset_password_from_key", kwargs=keys)


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
