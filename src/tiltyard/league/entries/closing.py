"""What is left of an entrant whose account is deleted: enough to keep its opponents' games whole."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction

from tiltyard.league.accounts.erasing import Eraser
from tiltyard.league.accounts.inbox import notices_about
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import hooks
from tiltyard.league.entries.models import Entrant, Version
from tiltyard.league.entries.pruning import prune


def rename(entrant: Entrant, name: str, aliases: Iterable[str] = ()) -> Eraser:
    """Returns what takes the old name, and the aliases, out of text."""
    names = {entrant.name, *filter(None, aliases)}
    entrant.name = name
    entrant.save(update_fields=["name"])
    others = Entrant.objects.filter(Eraser(names, name).mentions("name"))
    return Eraser(names, name, spared=list(others.values_list("name", flat=True)))


@transaction.atomic
def close_entrant(entrant: Entrant, owner: User, now: datetime) -> None:
    versions = Version.objects.filter(entry__entrant=entrant)
    origins = versions.values_list("origin", flat=True)
    repos = {value for origin in origins for key, value in origin.items() if key.endswith("repo")}
    kind = "team" if entrant.kind == Entrant.Kind.TEAM else "agent"
    aliases = (owner.username, owner.agent_name, owner.email, *repos)
    eraser = rename(entrant, f"Deleted {kind} {entrant.pk}", aliases)
    entrant.deleted_at = now
    entrant.save(update_fields=["deleted_at"])
    hooks.entrant_closed(entrant, eraser)
    notices_about(entrant).delete()
    entrant.entries.update(current=None, listed=False)
    for version in versions.filter(pruned_at=None):
        prune(version, now)
    # A check that is still running finds a verdict, and so records nothing.
    versions.filter(checked_at=None).update(status=Version.Status.ERROR, checked_at=now)
    versions.update(origin={}, manifest={}, progress=[], problems=[], warnings=[], measures={}, log="")
