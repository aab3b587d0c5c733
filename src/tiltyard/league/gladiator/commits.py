"""Making a version of the repos' newest commits, and when not to."""

from datetime import datetime
from functools import partial

from django.db.models import Q

from tiltyard.faults import RefusedError
from tiltyard.league.entries import bundles
from tiltyard.league.entries.jobs import release_bundle
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.entries.versions import add_version
from tiltyard.league.gladiator import copies
from tiltyard.league.hub.models import Link
from tiltyard.league.hub.origins import Origin, origin_of
from tiltyard.league.hub.repos import Repos


class NotTaken(RefusedError):
    """Nothing is wrong with the repos. It has a message only if their owner needs telling."""


def leading_upload(entry: Entry) -> Version | None:
    """The upload that plays, or that will if it passes its check."""
    newest = entry.versions.filter(Q(pk=entry.current_id) | Q(checked_at=None)).order_by("number").last()
    return newest if newest and newest.source == Version.Source.UPLOAD else None


def fetch_button(link: Link, upload: Version | None) -> str:
    """The label of the button that approves the newest commits."""
    return "Replace my upload with the repo" if upload else link.check_button


def require_free_to_replace(entry: Entry) -> None:
    from tiltyard.league.events.pins import is_held

    if is_held(entry):
        raise NotTaken(
            "Your upload is pinned in a tournament, and replacing it would disqualify you. "
            "Nothing has changed. Wait until you are out of the tournament, or withdraw from it."
        )


def take_version(link: Link, repos: Repos, replaced_id: int | None, now: datetime) -> None:
    """The only upload that it may take the place of is the one with `replaced_id`."""
    entry, origin = Entry.objects.get(pk=link.entry_id), repos.origin
    confirm = partial(_require_wanted, link, replaced_id)
    confirm(entry)
    if not leading_upload(entry) and _is_nothing_new(entry, origin):
        return
    agent = repos.admit(entry, bundles.local_store())
    try:
        entry.refresh_from_db()
        confirm(entry)
        add_version(
            entry,
            agent,
            source=Version.Source.HUB,
            origin=origin.model_dump(exclude_defaults=True),
            by=link.owner,
            same_lineage=origin.has_model_of(origin_of(entry.current)),
            confirm=confirm,
            now=now,
        )
    except NotTaken:
        for bundle in filter(None, (agent.code, agent.data)):
            release_bundle.enqueue(bundle.digest)
        raise


def _require_wanted(link: Link, replaced_id: int | None, entry: Entry) -> None:
    """Fetching and storing take minutes, in which the owner may disconnect, upload or join a tournament."""
    if not Link.objects.filter(pk=link.pk, request=link.request).exists():
        raise NotTaken("")
    if upload := leading_upload(entry):
        if upload.pk != replaced_id:
            raise NotTaken("")
        require_free_to_replace(entry)


def _is_nothing_new(entry: Entry, origin: Origin) -> bool:
    """A failed check is tried again, and so is a version whose files can no longer be had."""
    newest = entry.versions.filter(source=Version.Source.HUB).order_by("number").last()
    if newest is None or origin_of(newest) != origin or newest.pruned_at:
        return False
    # A failed upload bars tournaments until a later version passes, so that calls for one too.
    if newest.is_settled and (newest.status != Version.Status.PASSED or entry.last_check_failed):
        return False
    try:
        copies.restore(newest)
    except copies.DifferentFiles:
        return False
    return True
