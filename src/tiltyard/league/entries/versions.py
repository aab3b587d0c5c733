"""Adding a version, and recording its check."""

import uuid
import zipfile
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from tiltyard.faults import RefusedError
from tiltyard.files import MB, format_size, printable
from tiltyard.intake.agent import Agent, Problem
from tiltyard.league.accounts.inbox import notify
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import bundles, caps, hooks
from tiltyard.league.entries.entering import describe, league_entry
from tiltyard.league.entries.jobs import validate
from tiltyard.league.entries.models import Entrant, Entry, Version
from tiltyard.league.entries.pruning import prune_superseded

GUESTS_DO_NOT_UPLOAD = "Guests connect a public Hugging Face repo. To upload, register a full account."
_CHECKS_AT_ONCE = 3
# A compiler's error is shown whole.
_LOG_LIMIT = MB
_PROGRESS_LINES = 50
_VERDICTS: dict[str, str] = {
    Version.Status.PASSED: "passed its check",
    Version.Status.FAILED: "failed its check",
    Version.Status.ERROR: "could not be checked",
}
_PROBLEM_SHOWN = 500


def upload_to_league(user: User, game_type: str, file: "File[Any]", now: datetime | None = None) -> Version:
    if user.is_guest:
        raise RefusedError(GUESTS_DO_NOT_UPLOAD)
    entry = league_entry(user, game_type)
    _check_upload(entry, file)
    spend("uploads", user.pk, settings.SITE.limits.uploads_per_hour, 3600)
    return submit(entry, file, by=user, now=now)


def submit(
    entry: Entry, file: "File[Any]", *, by: User | None = None, now: datetime | None = None
) -> Version:
    """Keeps an uploaded zip and queues its check, or raises RefusedError. The caller decides who may."""
    _check_upload(entry, file)
    size = file.size or 0
    try:
        bundles.require_storage()
        name = default_storage.save(f"uploads/{uuid.uuid4().hex}.zip", file)
    except (OSError, bundles.NotHereNow):
        raise RefusedError(
            "The site could not store the upload. That is our fault: try again later."
        ) from None
    origin = {"file": printable(file.name or "agent.zip")[:100]}
    try:
        with transaction.atomic():
            # Locks the entrant, so that simultaneous uploads cannot pass the caps together.
            Entrant.objects.select_for_update().get(pk=entry.entrant_id)
            _check_caps(entry, size)
            fields = {"upload": name, "size_bytes": size, "origin": origin, "created_by": by}
            return _create(entry, fields, same_lineage=False, check=True, now=now)
    except BaseException:
        default_storage.delete(name)
        raise


def add_version(
    entry: Entry,
    agent: Agent,
    *,
    source: str,
    origin: Mapping[str, Any],
    by: User | None = None,
    same_lineage: bool = False,
    check: bool = True,
    confirm: Callable[[Entry], None] | None = None,
    now: datetime | None = None,
) -> Version:
    """For an agent that is already admitted. Storing its bundles is slow: do it in a job.

    With `same_lineage`, the current version's qualifying games still count.
    Without `check`, the caller checks the version itself, and calls `record_check`.
    `confirm` gets the locked entry once the bundles are stored. If it raises, no version is made.
    """
    files = [bundle for bundle in (agent.code, agent.data) if bundle]
    for bundle in files:
        bundles.publish(bundle)
    fields = describe(agent) | {
        "source": source,
        "origin": dict(origin),
        "created_by": by,
        "size_bytes": sum(map(bundles.size_of, files)),
    }
    with transaction.atomic():
        bundles.hold_published({bundle.digest for bundle in files})
        if confirm:
            confirm(Entry.objects.select_for_update().get(pk=entry.pk))
        return _create(entry, fields, same_lineage=same_lineage, check=check, now=now)


def check_again(version: Version) -> None:
    """For a version that the platform could not check."""
    if version.page_elsewhere:
        raise RefusedError("Only an organiser can have this version checked again.")
    with transaction.atomic():
        unchecked = Version.objects.filter(pk=version.pk, status=Version.Status.ERROR, pruned_at=None)
        if not clear_verdicts(unchecked):
            raise RefusedError("Only a version that the site could not check can be checked again.")
        validate.enqueue(version.pk, cores=0, owner=f"entrant:{version.entry.entrant_id}")


def clear_verdicts(versions: QuerySet[Version]) -> int:
    return versions.update(status=Version.Status.PENDING, progress=[], problems=[], checked_at=None)


def report_progress(version: Version, step: str) -> None:
    version.progress = [*version.progress, printable(step)[:200]][-_PROGRESS_LINES:]
    unsettled = Version.objects.filter(pk=version.pk, checked_at=None)
    unsettled.update(status=Version.Status.CHECKING, progress=version.progress)


@transaction.atomic
def record_check(
    version: Version,
    status: Version.Status,
    *,
    problems: Iterable[Problem] = (),
    warnings: Iterable[Problem] = (),
    measures: Mapping[str, Any] | None = None,
    log: str = "",
    now: datetime | None = None,
) -> None:
    """The first verdict stands. Checks may end in any order; the newest version that passed plays."""
    now = now or timezone.now()
    # A full lock would deadlock with a director that is adding a game for this entry.
    entry = Entry.objects.select_for_update(no_key=True).get(pk=version.entry_id)
    changed = Version.objects.filter(pk=version.pk, checked_at=None).update(
        status=status,
        checked_at=now,
        problems=[_as_stored(problem) for problem in problems],
        warnings=[_as_stored(warning) for warning in warnings],
        measures=dict(measures or {}),
        log=printable(log)[:_LOG_LIMIT],
    )
    if not changed:
        return
    version.refresh_from_db()
    judged = entry.versions.filter(status__in=(Version.Status.PASSED, Version.Status.FAILED))
    newest = judged.order_by("number").last()
    entry.last_check_failed = newest is not None and newest.status == Version.Status.FAILED
    if version.status == Version.Status.PASSED and version.pruned_at is None:
        if entry.current is None or entry.current.number < version.number:
            entry.current = version
        entry.listed = entry.entrant.is_listable
    entry.save(update_fields=["current", "last_check_failed", "listed"])
    version.entry = entry
    _tell_of_verdict(version)
    hooks.version_checked(version)
    prune_superseded(entry, now)


def _tell_of_verdict(version: Version) -> None:
    entry = version.entry
    where = entry.game.title if entry.competition.is_league else entry.competition.name
    subject = f"{where}: version {version.number} {_VERDICTS[version.status]}"
    first_problem = version.problems[0]["text"][:_PROBLEM_SHOWN] if version.problems else ""
    notify(
        entry.entrant.members.all(),
        subject,
        first_problem,
        path=version.get_absolute_url(),
        about=entry.entrant,
    )


def _as_stored(problem: Problem) -> dict[str, str]:
    return {"text": printable(problem.text), "fix": printable(problem.fix)}


def _check_upload(entry: Entry, file: "File[Any]") -> None:
    size, limit = file.size or 0, caps.upload_limit_bytes(entry)
    if size > limit:
        raise caps.TooLargeError(
            f"The file is {format_size(size - limit)} too large: the limit is {format_size(limit)}."
        )
    is_zip = zipfile.is_zipfile(file)
    file.seek(0)
    if not is_zip:
        raise RefusedError(
            "This is not a zip file, or not a whole one. Zip your agent's files, and upload that."
        )
    caps.require_free_disk(size)
    _check_caps(entry, size)


def _check_caps(entry: Entry, size: int) -> None:
    if Version.objects.filter(entry=entry, checked_at=None).count() >= _CHECKS_AT_ONCE:
        raise RefusedError(f"{_CHECKS_AT_ONCE} of your uploads are still being checked. Wait for one to end.")
    caps.require_storage(entry.entrant, size)


@transaction.atomic
def _create(
    entry: Entry, fields: dict[str, Any], *, same_lineage: bool, check: bool, now: datetime | None
) -> Version:
    entry = Entry.objects.select_for_update().get(pk=entry.pk)
    newest = entry.versions.order_by("number").last()
    number = newest.number + 1 if newest else 1
    lineage = entry.current.lineage if same_lineage and entry.current else number
    version = entry.versions.create(
        number=number, lineage=lineage, created_at=now or timezone.now(), **fields
    )
    hooks.version_created(version)
    if check:
        validate.enqueue(version.pk, cores=0, owner=f"entrant:{entry.entrant_id}")
    return version
