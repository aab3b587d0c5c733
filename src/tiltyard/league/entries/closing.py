"""What is left of an entrant whose account is deleted: enough to keep its opponents' games whole."""

from datetime import datetime

from django.db import transaction

from tiltyard.league.entries.models import Entrant, Version
from tiltyard.league.entries.pruning import prune


@transaction.atomic
def close_entrant(entrant: Entrant, now: datetime) -> None:
    entrant.name, entrant.deleted_at = f"Deleted agent {entrant.pk}", now
    entrant.save()
    entrant.entries.update(current=None, listed=False)
    versions = Version.objects.filter(entry__entrant=entrant)
    for version in versions.filter(pruned_at=None):
        prune(version, now)
    # A check that is still running finds a verdict, and so records nothing.
    versions.filter(checked_at=None).update(status=Version.Status.ERROR, checked_at=now)
    versions.update(origin={}, manifest={}, progress=[], problems=[], warnings=[], measures={}, log="")
