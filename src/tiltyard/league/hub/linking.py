"""Connecting repos to an entry, and turning their newest commits into a version."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.intake.hub_names import Kind, parse_repo
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import bundles
from tiltyard.league.entries.entering import league_entry
from tiltyard.league.entries.jobs import release_bundle
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.entries.pruning import prune
from tiltyard.league.entries.versions import add_version
from tiltyard.league.hub import copies
from tiltyard.league.hub.client import NOT_CONFIGURED
from tiltyard.league.hub.models import Diagnosis, Link
from tiltyard.league.hub.origins import Origin, origin_of
from tiltyard.league.hub.repos import Repos, open_data, open_model, open_repos, require_guests_own

CONNECTIONS_PER_HOUR = 20
CHECKS_PER_HOUR = 20


def connect(user: User, game_type: str, model_text: str, data_text: str, now: datetime) -> Link:
    """Raises InputError or RefusedError, and then leaves any earlier link as it was."""
    if not (user.is_guest or settings.SITE.hub.reads_gated_repos):
        raise RefusedError(f"{NOT_CONFIGURED} Upload a zip instead.")
    model_repo = _read_id(user, model_text, "model")
    data_repo = _read_id(user, data_text, "dataset") if data_text.strip() else ""
    spend("repo connections", user.pk, CONNECTIONS_PER_HOUR, 3600)
    entry = league_entry(user, game_type)
    found: dict[str, Any] = {"model_repo": model_repo, "data_repo": data_repo}
    try:
        model = open_model(user, model_repo, patient=False)
        repos = Repos(user, model, open_data(data_repo, patient=False) if data_repo else None)
        for repo in filter(None, (repos.model, repos.data)):
            repo.files(entry.rule_set())
        found, is_checked = _as_seen(repos, now), True
    except PlatformFault:
        # Saved as it is. The job asks again, with back-off.
        is_checked = False
    with transaction.atomic():
        link, _ = Link.objects.select_for_update().get_or_create(entry=entry)
        if any(getattr(link, key).lower() != found[key].lower() for key in ("model_repo", "data_repo")):
            found |= {"verified_at": None, "request": link.request + 1, "is_busy": False}
            Diagnosis.objects.filter(entry=entry).delete()
        link.change(problem="", problem_stage="")
        Link.objects.filter(pk=link.pk).update(**found)
        link.refresh_from_db()
        if user.is_guest or not is_checked:
            _queue(link)
    return link


def recheck(link: Link) -> None:
    """Verify and Re-check are the same request."""
    spend("checks", link.owner.pk, CHECKS_PER_HOUR, 3600)
    with transaction.atomic():
        _queue(Link.objects.select_for_update().get(pk=link.pk))


@transaction.atomic
def disconnect(link: Link, now: datetime) -> None:
    withdraw(link.entry, now)
    link.delete()


@transaction.atomic
def withdraw(entry: Entry, now: datetime) -> None:
    """Takes the entry's champion out of play, and removes its files."""
    entry = Entry.objects.select_for_update().get(pk=entry.pk)
    if copies.is_in_use(entry):
        raise RefusedError("A game, a check or a tournament is using this champion. Wait until it is over.")
    if origin_of(entry.current):
        entry.current, entry.listed = None, False
        entry.save(update_fields=["current", "listed"])
    for version in filter(origin_of, entry.versions.filter(pruned_at=None)):
        prune(version, now)
    Diagnosis.objects.filter(entry=entry).delete()


def examine(link: Link, now: datetime) -> None:
    """On a worker. A PlatformFault leaves the link busy and its standing untouched, for the job to retry."""
    stage = Link.Stage.REPOS
    try:
        repos = open_repos(link.owner, link.model_repo, link.data_repo)
        link.change(**_as_seen(repos, now))
        stage = Link.Stage.OWNERSHIP
        repos.prove_ownership()
        stage = Link.Stage.FILES
        if link.change(verified_at=now, problem="", problem_stage=""):
            _take_version(link, repos, now)
    except RefusedError as error:
        verified_at = link.verified_at if stage == Link.Stage.FILES else None
        link.change(is_busy=False, problem=str(error), problem_stage=stage, verified_at=verified_at)
    except PlatformFault as fault:
        link.change(problem=str(fault), problem_stage=Link.Stage.PLATFORM)
        raise
    else:
        link.change(is_busy=False)
        copies.note_use(link, now)


def _read_id(user: User, text: str, kind: Kind) -> str:
    repo = parse_repo(text, kind, endpoint=settings.SITE.hub.endpoint)
    if repo.revision:
        raise RefusedError(f"The league reads the main branch, not {repo.revision}. Enter just {repo.id}.")
    if user.is_guest:
        require_guests_own(user, repo)
    return repo.id


def _as_seen(repos: Repos, now: datetime) -> dict[str, Any]:
    seen = repos.origin.model_dump(exclude={"format", "guest"})
    return seen | {"looked_at": now, "approves_everyone": repos.model.commit.gated == "auto"}


def _queue(link: Link) -> None:
    from tiltyard.league.hub.jobs import examine_link

    link.request, link.is_busy, link.problem, link.problem_stage = link.request + 1, True, "", ""
    link.save(update_fields=["request", "is_busy", "problem", "problem_stage"])
    examine_link.enqueue(link.pk, link.request, owner=f"entrant:{link.entry.entrant_id}")


def _take_version(link: Link, repos: Repos, now: datetime) -> None:
    entry, origin = link.entry, repos.origin
    if _is_nothing_new(entry, origin):
        return
    agent = repos.admit(entry, bundles.local_store())
    is_wanted = Link.objects.filter(pk=link.pk, request=link.request).exists
    if not is_wanted():
        for bundle in filter(None, (agent.code, agent.data)):
            release_bundle.enqueue(bundle.digest)
        return
    entry.refresh_from_db()
    version = add_version(
        entry,
        agent,
        source=Version.Source.HUB,
        origin=origin.model_dump(exclude_defaults=True),
        by=link.owner,
        same_lineage=origin.has_model_of(origin_of(entry.current)),
        now=now,
    )
    if not Link.objects.filter(pk=link.pk).exists():
        # Its owner disconnected it, or left, while the files were being stored.
        prune(version, now)


def _is_nothing_new(entry: Entry, origin: Origin) -> bool:
    """A failed check is tried again, and so is a version whose files can no longer be had."""
    newest = entry.versions.order_by("number").last()
    if newest is None or origin_of(newest) != origin or newest.pruned_at:
        return False
    if newest.status in (Version.Status.FAILED, Version.Status.ERROR):
        return False
    try:
        copies.restore(newest)
    except copies.DifferentFiles:
        return False
    return True
