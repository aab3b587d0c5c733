"""Guests: people who sign in with Hugging Face, of whom we keep a username and a subject id."""

import itertools
import re
from datetime import datetime, timedelta

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db.models import Q

from tiltyard.league.accounts.models import User

PROVIDER = "huggingface"
IDLE_FOR = timedelta(days=3)


def are_welcome() -> bool:
    """A site that admits people by invitation, or only by sign-on, takes no guests."""
    site = settings.SITE
    return bool(site.hub.client_id) and site.registration == "open" and not site.sign_on_only


def hub_username(guest: User) -> str:
    """As of their last sign-in. The account hangs on the subject id, because this can change."""
    account = SocialAccount.objects.filter(user=guest, provider=PROVIDER).first()
    return str(account.extra_data.get("preferred_username", "")) if account else ""


def idle(now: datetime) -> Q:
    since = now - IDLE_FOR
    return Q(is_guest=True, is_active=True, last_seen_at__lt=since) & ~Q(tokens__last_used_at__gte=since)


def free_names(hub_name: str) -> tuple[str, str]:
    """A username and an agent's name, in the form that the site keeps for guests."""
    stem = re.sub(r"[^A-Za-z0-9_-]", "-", hub_name)[:20]
    candidates = (stem if number == 1 else f"{stem}-{number}" for number in itertools.count(1))
    return next(
        (f"guest-{name}", f"Guest {name}")
        for name in candidates
        if not User.objects.filter(
            Q(username__iexact=f"guest-{name}") | Q(agent_name__iexact=f"Guest {name}")
        )
    )
