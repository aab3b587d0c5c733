from django.db import models
from django.utils import timezone


class Receipt(models.Model):
    """A request that is being handled, or that changed something. Only that request can read it."""

    key = models.CharField(max_length=64, primary_key=True)
    # Of what was asked, so that one Idempotency-Key cannot stand for two requests.
    digest = models.CharField(max_length=64)
    is_form = models.BooleanField()
    # Not a foreign key: the request may be the one that deletes the account.
    user_id = models.BigIntegerField(null=True, blank=True, db_index=True)
    # Encrypted, since it may hold a new token or a session's cookie. Empty until there is one.
    answer = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key
