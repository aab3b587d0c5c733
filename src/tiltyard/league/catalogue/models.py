from django.db import models
from django.utils import timezone

LONGEST_NAME = 100
LONGEST_KEY = 120


class StoredGame(models.Model):
    """One state of a game's file. It is kept for good, so that every worker has it and nothing loses it."""

    key = models.CharField(max_length=LONGEST_KEY, unique=True)
    name = models.CharField(max_length=LONGEST_NAME)
    # The fields of a GameFile, and of GameFacts.
    file = models.JSONField()
    facts = models.JSONField()
    rules = models.TextField(blank=True)
    # Whether new games of this name are played with it.
    offered = models.BooleanField(default=True)
    # When it last came to be offered.
    offered_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.key
