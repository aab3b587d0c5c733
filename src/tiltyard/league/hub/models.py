import secrets
from typing import Any

from django.db import models
from django.utils import timezone

from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.hub.origins import origin_of


def new_code() -> str:
    return secrets.token_hex(16)


class OwnershipCode(models.Model):
    """What a user puts in AGL_VERIFY.txt. It proves nothing for anyone else, so it need not be secret."""

    user = models.OneToOneField(User, models.CASCADE, related_name="+")
    code = models.CharField(max_length=32, unique=True, default=new_code)

    def __str__(self) -> str:
        return self.code


class Link(models.Model):
    """An entry's repos. The commits that were approved are in the `origin` of its versions."""

    class Stage(models.TextChoices):
        REPOS = "repos"
        OWNERSHIP = "ownership"
        FILES = "files"
        PLATFORM = "platform"

    entry = models.OneToOneField(Entry, models.CASCADE, related_name="hub_link")
    model_repo = models.CharField(max_length=200)
    data_repo = models.CharField(max_length=200, blank=True)
    approves_everyone = models.BooleanField(default=False)
    verified_at = models.DateTimeField(null=True, blank=True)

    # The newest commits that we have seen.
    model_sha = models.CharField(max_length=40, blank=True)
    data_sha = models.CharField(max_length=40, blank=True)
    looked_at = models.DateTimeField(null=True, blank=True)

    # Counts the owner's requests. Only the job for the last one may write.
    request = models.PositiveIntegerField(default=0)
    is_busy = models.BooleanField(default=False)
    # The `model_repo` and `data_repo` that were entered while the Hub was down, until it has been asked.
    unsaved = models.JSONField(default=dict, blank=True)
    problem = models.TextField(blank=True)
    problem_stage = models.CharField(max_length=10, choices=Stage, blank=True)

    # From this time on, the copies that we need not keep go as soon as nothing uses them.
    release_at = models.DateTimeField(null=True, blank=True, db_index=True)

    def __str__(self) -> str:
        return self.model_repo

    @property
    def owner(self) -> User:
        user = self.entry.entrant.user
        assert user is not None, "a link is deleted with its owner's account"
        return user

    @property
    def is_verified(self) -> bool:
        """Proven to be the owner's, and usable when we last looked."""
        return self.verified_at is not None and self.problem_stage != self.Stage.REPOS

    @property
    def check_button(self) -> str:
        """The label of the button that has the repos examined."""
        return "Re-check" if self.verified_at or self.owner.is_guest else "Verify ownership"

    def made(self, version: Version) -> bool:
        """Whether the version is from these repos, and not from ones that were saved before."""
        origin = origin_of(version)
        repos = (origin.model_repo.lower(), origin.data_repo.lower()) if origin else None
        return repos == (self.model_repo.lower(), self.data_repo.lower())

    def change(self, **values: Any) -> bool:
        """Writes nothing, and returns False, if the owner has asked for something else meanwhile."""
        for name, value in values.items():
            setattr(self, name, value)
        return bool(Link.objects.filter(pk=self.pk, request=self.request).update(**values))


class Diagnosis(models.Model):
    """The last report of the Diagnostics tab. Nothing else reads it but the checklist."""

    entry = models.OneToOneField(Entry, models.CASCADE, related_name="diagnosis")
    # Each is a diagnostics.Finding.
    findings = models.JSONField(default=list)
    log = models.TextField(blank=True)
    started_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        verbose_name_plural = "diagnoses"

    def __str__(self) -> str:
        return f"Diagnosis of {self.entry}"
