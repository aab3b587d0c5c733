"""How much an entrant may keep here."""

from django.conf import settings
from django.db.models import Max, QuerySet

from tiltyard.faults import RefusedError
from tiltyard.files import MB, format_size
from tiltyard.league import disk
from tiltyard.league.entries.models import Entrant, Entry, Version


class TooLargeError(RefusedError):
    """An upload that is over the limit."""


class NoRoomError(RefusedError):
    """The site, and not the entrant, lacks room."""


def upload_limit_bytes(entry: Entry | None = None) -> int:
    limit_mb = settings.SITE.limits.upload_mb
    return MB * (min(limit_mb, entry.rule_set().bundle_mb) if entry else limit_mb)


def stored_bytes(entrant: Entrant) -> int:
    """Versions with the same files count once. Those from the Hub have a limit of their own."""
    kept = _kept(entrant).filter(source=Version.Source.UPLOAD)
    bundles = kept.values("code_digest", "data_digest", "upload").annotate(size=Max("size_bytes"))
    return sum(bundle["size"] for bundle in bundles)


def requirements_bytes(entrant: Entrant, *, but_for: Entry) -> int:
    """What is installed for the versions that play in the entrant's other entries."""
    others = entrant.entries.exclude(pk=but_for.pk).filter(current__isnull=False)
    return sum(others.values_list("current__requirements_bytes", flat=True))


def require_storage(entrant: Entrant, more_bytes: int) -> None:
    cap = settings.SITE.limits.storage_mb * MB
    used = stored_bytes(entrant)
    if used + more_bytes > cap:
        raise RefusedError(
            f"This needs {format_size(more_bytes)}, and you already keep {format_size(used)} of the "
            f"{format_size(cap)} allowed. Remove an old version's files, or make the agent smaller."
        )


def require_free_disk(more_bytes: int) -> None:
    if disk.free_bytes() - more_bytes < settings.SITE.limits.free_disk_mb * MB:
        support = settings.SITE.support_email or "an organiser"
        raise NoRoomError(
            "The site's disk is nearly full, so it takes no uploads for now. Nothing is wrong with your "
            f"agent, and your last version still plays. Tell {support}, and try again later."
        )


def _kept(entrant: Entrant) -> QuerySet[Version]:
    return Version.objects.filter(entry__entrant=entrant, pruned_at=None)
