"""Who is online."""

from datetime import datetime, timedelta

from django.utils import timezone

from tiltyard.league.accounts.models import ONLINE_FOR, User

_WRITE_EVERY = timedelta(seconds=45)


def note_activity(user: User, now: datetime) -> None:
    if user.online_until is None or now - user.last_seen_at > _WRITE_EVERY:
        user.last_seen_at, user.online_until = now, now + ONLINE_FOR
        User.objects.filter(pk=user.pk).update(last_seen_at=now, online_until=user.online_until)


def on_sign_in(user: User, **_: object) -> None:
    note_activity(user, timezone.now())


def on_sign_out(user: User | None, **_: object) -> None:
    # A user who has just been deleted has no key.
    if user is not None and user.pk is not None:
        User.objects.filter(pk=user.pk).update(online_until=None)
