from datetime import datetime, timedelta
from typing import ClassVar

from allauth.account.models import EmailAddress
from django.conf import settings
from django.contrib.auth.models import AbstractUser, UserManager
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone

from tiltyard.league.accounts.names import country_choices

ONLINE_FOR = timedelta(minutes=3)


def verifies_addresses() -> bool:
    return bool(settings.SITE.smtp.host) or settings.SITE.sign_on_only


class Users(UserManager["User"]):
    def online(self, now: datetime) -> models.QuerySet["User"]:
        return self.filter(online_until__gt=now)

    def named(self, username: str) -> models.QuerySet["User"]:
        """In any case. Not `iexact`, which on SQLite uses no index, and raises for a long name."""
        return self.alias(lowered=Lower("username")).filter(lowered=username.lower())

    def organisers(self) -> models.QuerySet["User"]:
        return self.filter(is_staff=True, is_active=True)


class User(AbstractUser):
    first_name = None  # type: ignore[assignment]
    last_name = None  # type: ignore[assignment]
    # The name that the user's league entries play under.
    agent_name = models.CharField(max_length=100, blank=True)
    country = models.CharField(max_length=2, blank=True, choices=country_choices)
    is_guest = models.BooleanField(default=False)
    last_seen_at = models.DateTimeField(default=timezone.now)
    gets_copies = models.BooleanField("send me a copy of each notice by email", default=True)
    online_until = models.DateTimeField(null=True, blank=True, db_index=True)

    objects: ClassVar[Users] = Users()

    class Meta:
        constraints = [
            models.UniqueConstraint(Lower("username"), name="one_user_per_name"),
            models.UniqueConstraint(
                Lower("agent_name"), condition=~models.Q(agent_name=""), name="one_user_per_agent_name"
            ),
        ]

    @property
    def is_organiser(self) -> bool:
        return self.is_active and self.is_staff

    def addresses(self) -> list[str]:
        """In small letters. Where the site can verify an address, only those that it has."""
        verified = EmailAddress.objects.filter(user=self, verified=True).values_list("email", flat=True)
        claimed = [] if verifies_addresses() or not self.email else [self.email]
        return sorted({address.lower() for address in (*verified, *claimed)})

    def unread_notices(self) -> int:
        return self.inbox.filter(is_read=False).count()

    def get_full_name(self) -> str:
        return self.username

    def get_short_name(self) -> str:
        return self.username


class Invitation(models.Model):
    """A link that lets people register. Only the hash of its token is kept."""

    token_hash = models.CharField(max_length=64, unique=True)
    note = models.CharField(max_length=100, blank=True)
    makes_organiser = models.BooleanField(default=False)
    uses_left = models.PositiveIntegerField(default=1)
    # None for the link that the first start prints.
    created_by = models.ForeignKey(User, models.CASCADE, null=True, blank=True, related_name="invitations")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.note or f"Invitation {self.pk}"


class Notice(models.Model):
    """Something that people are told. Its text is plain."""

    subject = models.TextField()
    text = models.TextField(blank=True)
    # The page on which to act, or to read more.
    path = models.CharField(max_length=300)
    # The row that it speaks of, as `inbox.tag_of` names it.
    about = models.CharField(max_length=100, db_index=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.subject


class Delivery(models.Model):
    """A notice in one person's inbox."""

    notice = models.ForeignKey(Notice, models.CASCADE, related_name="deliveries")
    user = models.ForeignKey(User, models.CASCADE, related_name="inbox")
    is_read = models.BooleanField(default=False)
    awaits_copy = models.BooleanField(default=False)

    class Meta:
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["user"], condition=models.Q(is_read=False), name="unread_notices"),
            models.Index(fields=["id"], condition=models.Q(awaits_copy=True), name="notices_to_copy"),
        ]

    def __str__(self) -> str:
        return f"{self.notice}, to {self.user}"


class Letter(models.Model):
    """A mail that waits to be sent, so that no page waits for, or fails with, the mail server."""

    recipient = models.EmailField()
    subject = models.TextField()
    body = models.TextField()
    copy_of = models.ForeignKey(Delivery, models.CASCADE, null=True, blank=True, related_name="+")

    def __str__(self) -> str:
        return self.subject


class Tally(models.Model):
    """One rate limit's count, for one person or address."""

    key = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    ends_s = models.FloatField(default=0)

    def __str__(self) -> str:
        return self.key
