"""Turning a guest into a full account."""

from collections.abc import Mapping
from datetime import datetime

from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.db import IntegrityError, transaction

from tiltyard.faults import RefusedError
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Entrant, Entry
from tiltyard.league.gladiator.linking import withdraw
from tiltyard.league.hub.models import Link
from tiltyard.league.lobby.listeners import leave_lobby


def upgrade(guest: User, details: Mapping[str, str], now: datetime) -> None:
    """Its games and repo ids stay. The champion plays again once it meets a full account's rules."""
    user = User.objects.get(pk=guest.pk)
    for name in ("username", "agent_name", "country", "email"):
        setattr(user, name, details[name])
    user.is_guest = False
    user.set_password(details["password1"])
    try:
        with transaction.atomic():
            for entry in Entry.objects.filter(entrant__user=user).order_by("pk"):
                withdraw(entry, now)
            # What a guest offered was unrated, and must not turn into rated games.
            leave_lobby(user)
            links = Link.objects.filter(entry__entrant__user=user)
            for link in links:
                link.change(verified_at=None, is_busy=False, problem="", problem_stage="", release_at=None)
                links.filter(pk=link.pk).update(request=link.request + 1)
            user.save()
            Entrant.objects.filter(user=user).update(name=user.agent_name)
            SocialAccount.objects.filter(user=user).delete()
            EmailAddress.objects.filter(user=user).delete()
            EmailAddress.objects.create(user=user, email=user.email, primary=True)
    except IntegrityError:
        raise RefusedError("Someone has just taken that username or agent name. Choose another.") from None
