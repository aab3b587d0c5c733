"""The site's copies of repos: letting go of them, and fetching them again at their approved commits."""

import math
from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.files import MB
from tiltyard.intake.admit import admit_code, admit_data
from tiltyard.intake.hub.client import Commit
from tiltyard.intake.hub.names import RepoRef
from tiltyard.league import database
from tiltyard.league.entries import bundles
from tiltyard.league.entries.jobs import release_bundle
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.entries.pruning import versions_naming
from tiltyard.league.hub.client import anonymous_hub, platform_hub
from tiltyard.league.hub.models import Link
from tiltyard.league.hub.origins import origin_of
from tiltyard.league.hub.repos import OpenRepo

UNUSED_FOR = timedelta(hours=2)


class DifferentFiles(PlatformFault):
    """The same commit no longer makes the same bundle."""


def restore(version: Version, *, with_data: bool = True) -> None:
    """Raises RefusedError if the owner has taken the commit away."""
    origin = origin_of(version)
    if origin is None:
        return
    entry, store = version.entry, bundles.local_store()
    rules = entry.rule_set()
    # It passed once, whatever the limit has become.
    rules = rules.changed(bundle_mb=max(rules.bundle_mb, math.ceil(version.size_bytes / MB) + 1))
    if not bundles.is_stored(version.code_digest):
        hub = anonymous_hub() if origin.guest else platform_hub()
        with OpenRepo(hub, Commit(RepoRef(origin.model_repo), origin.model_sha)).downloaded(rules) as folder:
            code = admit_code(folder, rules, entry.game_type, store, label=origin.model_repo)
        _publish(code.digest, version.code_digest, origin.model_repo)
    if with_data and version.data_digest and not bundles.is_stored(version.data_digest):
        commit = Commit(RepoRef(origin.data_repo, "dataset"), origin.data_sha)
        with OpenRepo(anonymous_hub(), commit).downloaded(rules) as folder:
            data = admit_data(folder, rules, store, label=origin.data_repo)
        _publish(data.digest if data else "", version.data_digest, origin.data_repo)


def prepare(version: Version, now: datetime, *, with_data: bool = True) -> None:
    """Before the version is loaded. Only a PlatformFault comes out, so no game is lost for it."""
    link = Link.objects.filter(entry=version.entry_id).first() if origin_of(version) else None
    if link:
        note_use(link, now)
    try:
        restore(version, with_data=with_data)
    except OSError as error:
        raise bundles.NotHereNow(
            f"The files of {version.entry.name} could not be fetched: {error}"
        ) from error
    except RefusedError as error:
        # Its games would all be cancelled, so it sits out until its owner has looked.
        if link and version.pk == link.entry.current_id:
            problem = f"The approved commit could not be fetched again. {error}"
            link.change(verified_at=None, problem=problem, problem_stage=Link.Stage.REPOS)
        raise PlatformFault(f"The files of {version.entry.name} could not be fetched again.") from error


def note_use(link: Link, now: datetime) -> None:
    """A guest's copies, and the data of someone who is signed out, last while they keep being used."""
    owner = link.owner
    is_signed_out = owner.online_until is None
    links = Link.objects.filter(pk=link.pk)
    if is_signed_out:
        # A sign-out that is waiting for this very game stays due.
        links.exclude(release_at__lte=now).update(release_at=now + UNUSED_FOR)
    else:
        links.update(release_at=now + UNUSED_FOR if owner.is_guest else None)


@transaction.atomic
def release(link_id: int, now: datetime) -> set[str]:
    """Returns the digests that went. The lock on the entries keeps a game from starting meanwhile."""
    link = Link.objects.filter(pk=link_id, release_at__lte=now).first()
    if link is None:
        return set()
    digests = _spare_digests(link.entry)
    database.lock(digests)
    versions = _naming(digests)
    entries = Entry.objects.select_for_update().filter(
        pk__in=[link.entry_id, *(v.entry_id for v in versions)]
    )
    needed: set[str] = set()
    for entry in entries.order_by("pk"):
        if entry.pk == link.entry_id:
            if link.is_busy or is_in_use(entry):
                return set()
        elif is_in_use(entry) or not _has_let_go(entry, now):
            needed |= _digests(version for version in versions if version.entry_id == entry.pk)
        else:
            needed |= _digests(v for v in versions if v.entry_id == entry.pk) - _spare_digests(entry)
    for digest in digests - needed:
        bundles.discard(digest)
    Link.objects.filter(pk=link.pk).update(release_at=None)
    return digests - needed


def is_in_use(entry: Entry) -> bool:
    from tiltyard.league.events.pins import is_registered

    is_being_checked = entry.versions.filter(checked_at=None, pruned_at=None).exists()
    return is_being_checked or entry.seats.filter(game__finished_at=None).exists() or is_registered(entry)


def _publish(digest: str, wanted: str, repo_id: str) -> None:
    if digest != wanted:
        if digest:
            release_bundle.enqueue(digest)
        raise DifferentFiles(f"{repo_id} no longer gives the files that were approved.")
    bundles.publish(bundles.local_store().get(digest))


def _spare_digests(entry: Entry) -> set[str]:
    """What can be fetched again and need not be kept: data, and all of a guest's."""
    kept = entry.versions.filter(pruned_at=None)
    from_repos = [version for version in kept if origin_of(version)]
    spare = _digests(from_repos) - _digests(version for version in kept if version not in from_repos)
    return spare if entry.entrant.is_guest else spare - {version.code_digest for version in from_repos}


def _has_let_go(entry: Entry, now: datetime) -> bool:
    """Whether another entry with the very same files has no more use for them."""
    link = Link.objects.filter(entry=entry).first()
    if link is None:
        return False
    if link.release_at:
        return link.release_at <= now
    return link.owner.is_guest or link.owner.online_until is None


def _naming(digests: set[str]) -> list[Version]:
    return list(versions_naming(digests))


def _digests(versions: Iterable[Version]) -> set[str]:
    return {digest for version in versions for digest in (version.code_digest, version.data_digest) if digest}
