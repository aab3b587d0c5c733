"""Removing versions' files. The rows stay, with their logs, because games name them."""

from collections.abc import Collection
from datetime import datetime

from django.conf import settings
from django.db import models, transaction
from django.db.models import Q

from tiltyard.faults import RefusedError
from tiltyard.files import MB
from tiltyard.league import database
from tiltyard.league.entries import bundles
from tiltyard.league.entries.jobs import delete_upload, release_bundle
from tiltyard.league.entries.models import Entry, Version


def prune_superseded(entry: Entry, now: datetime) -> None:
    """A version goes once a newer one has a verdict, unless it is current or anything points to it."""
    settled = entry.versions.filter(checked_at__isnull=False)
    newest = settled.order_by("number").last()
    for version in settled.filter(pruned_at=None):
        if version.pk != entry.current_id and version != newest and not _holders(version):
            prune(version, now)
    _prune_old_commits(entry, now)


def _prune_old_commits(entry: Entry, now: datetime) -> None:
    """A commit is never refused for room, since its repo still has the old ones. So the oldest copies go."""
    room = settings.SITE.limits.storage_mb * MB
    copies = entry.versions.filter(source=Version.Source.HUB, pruned_at=None)
    for version in copies.order_by("-number"):
        room -= version.size_bytes
        if room < 0 and not why_needed(version):
            prune(version, now)


@transaction.atomic
def remove_files(version: Version, now: datetime) -> None:
    """At the owner's wish."""
    version.entry = Entry.objects.select_for_update().get(pk=version.entry_id)
    if reason := why_needed(version):
        raise RefusedError(reason)
    prune(version, now)


def why_needed(version: Version) -> str | None:
    """Its finished league games do not hold a version back."""
    if version.pk == version.entry.current_id:
        return "This version is the one that plays. Upload another first."
    if not version.is_settled:
        return "This version is still being checked. Wait for the verdict."
    if version.seats.filter(game__finished_at=None).exists() or _holders(version) - {"seats"}:
        return "A game or a competition still needs this version."
    return None


def prune(version: Version, now: datetime) -> None:
    """The files go in a job, so that they stay if the caller's transaction fails."""
    for digest in filter(None, (version.code_digest, version.data_digest)):
        release_bundle.enqueue(digest)
    if version.upload:
        delete_upload.enqueue(version.upload)
    version.pruned_at, version.upload = now, ""
    version.save(update_fields=["pruned_at", "upload"])


def versions_naming(digests: Collection[str]) -> models.QuerySet[Version]:
    """Those whose files are kept."""
    return Version.objects.filter(Q(code_digest__in=digests) | Q(data_digest__in=digests), pruned_at=None)


@transaction.atomic
def release(digest: str) -> bool:
    """Removes a bundle, unless a version that is kept has the same files."""
    database.lock([digest])
    if versions_naming([digest]).exists():
        return False
    bundles.discard(digest)
    return True


def _holders(version: Version) -> set[str]:
    """The relations, from any app, through which a row protects this version."""
    return {
        str(relation.name)
        for relation in Version._meta.get_fields(include_hidden=True)
        if isinstance(relation, models.ForeignObjectRel)
        and relation.on_delete is models.PROTECT
        and relation.field.model._default_manager.filter(**{relation.field.name: version}).exists()
    }
