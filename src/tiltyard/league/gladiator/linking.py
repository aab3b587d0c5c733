"""What an owner asks for: saving repos, having them examined, and disconnecting them."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.db import transaction

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.intake.hub.names import Kind, parse_repo
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.entering import league_entry
from tiltyard.league.entries.models import Entry, Version
from tiltyard.league.entries.pruning import prune
from tiltyard.league.gladiator import commits, copies
from tiltyard.league.gladiator.jobs import examine_link, save_repos
from tiltyard.league.hub.client import NOT_CONFIGURED
from tiltyard.league.hub.models import Diagnosis, Link
from tiltyard.league.hub.origins import origin_of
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
    typed = {"model_repo": model_repo, "data_repo": data_repo}
    try:
        seen = _look(user, entry, typed, now, patient=False)
    except PlatformFault:
        seen = None
    with transaction.atomic():
        link, _ = Link.objects.select_for_update().get_or_create(entry=entry, defaults=typed)
        if seen or user.is_guest:
            _save(link, seen or typed)
        elif link.unsaved or not (link.is_busy and _has_repos(link, typed)):
            # Otherwise a Re-check is about to look at these very repos, and must not be lost.
            _queue_saving(link, typed)
        if user.is_guest:
            _queue_examination(link)
    return link


def finish_saving(link: Link, now: datetime) -> None:
    """On a worker, for repos that were entered while the Hub was down. It does no more than `connect`."""
    try:
        seen = _look(link.owner, link.entry, link.unsaved, now, patient=True)
    except RefusedError as error:
        if link.verified_at is None and _has_repos(link, link.unsaved):
            problem, stage = str(error), Link.Stage.REPOS.value
        else:
            problem, stage = f"{error} Your saved repos stay as they were.", ""
        link.change(is_busy=False, unsaved={}, problem=problem, problem_stage=stage)
        return
    except PlatformFault as fault:
        link.change(problem=str(fault), problem_stage=Link.Stage.PLATFORM)
        raise
    with transaction.atomic():
        if held := Link.objects.select_for_update().filter(pk=link.pk, request=link.request).first():
            _save(held, seen)


def recheck(link: Link, *, replace_upload: bool = False) -> None:
    """Verify and Re-check are the same request. Neither takes an upload's place unless that is asked for."""
    upload = commits.leading_upload(link.entry) if replace_upload else None
    if upload:
        commits.require_free_to_replace(link.entry)
    spend("checks", link.owner.pk, CHECKS_PER_HOUR, 3600)
    with transaction.atomic():
        _queue_examination(Link.objects.select_for_update().get(pk=link.pk), upload)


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


def examine(link: Link, replaced_id: int | None, now: datetime) -> None:
    """On a worker. A PlatformFault leaves the link busy and its standing untouched, for the job to retry."""
    stage = Link.Stage.REPOS
    try:
        repos = open_repos(link.owner, link.model_repo, link.data_repo)
        link.change(**_as_seen(repos, now))
        stage = Link.Stage.OWNERSHIP
        repos.prove_ownership()
        stage = Link.Stage.FILES
        if link.change(verified_at=now, problem="", problem_stage=""):
            commits.take_version(link, repos, replaced_id, now)
    except commits.NotTaken as reason:
        link.change(is_busy=False, problem=str(reason))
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


def _look(user: User, entry: Entry, ids: dict[str, str], now: datetime, *, patient: bool) -> dict[str, Any]:
    """All that saving asks of the Hub: visibility, access and size."""
    model = open_model(user, ids["model_repo"], patient=patient)
    repos = Repos(user, model, open_data(ids["data_repo"], patient=patient) if ids["data_repo"] else None)
    for repo in filter(None, (repos.model, repos.data)):
        repo.files(entry.rule_set())
    return _as_seen(repos, now)


def _has_repos(link: Link, ids: dict[str, Any]) -> bool:
    return all(getattr(link, key).lower() == ids[key].lower() for key in ("model_repo", "data_repo"))


def _save(link: Link, found: dict[str, Any]) -> None:
    """The caller has locked the link. A Re-check of the same repos goes on."""
    changes = found | {"problem": "", "problem_stage": "", "unsaved": {}}
    is_other = not _has_repos(link, found)
    if is_other:
        changes["verified_at"] = None
        Diagnosis.objects.filter(entry=link.entry_id).delete()
    if is_other or link.unsaved:
        changes |= {"request": link.request + 1, "is_busy": False}
    Link.objects.filter(pk=link.pk).update(**changes)
    link.refresh_from_db()


def _begin_request(link: Link, *, unsaved: dict[str, str]) -> None:
    link.request, link.is_busy, link.problem, link.problem_stage = link.request + 1, True, "", ""
    link.unsaved = unsaved
    link.save(update_fields=["request", "is_busy", "problem", "problem_stage", "unsaved"])


def _queue_saving(link: Link, ids: dict[str, str]) -> None:
    _begin_request(link, unsaved=ids)
    save_repos.enqueue(link.pk, link.request, owner=f"entrant:{link.entry.entrant_id}")


def _queue_examination(link: Link, replaced: Version | None = None) -> None:
    _begin_request(link, unsaved={})
    replacing = [replaced.pk] if replaced else []
    examine_link.enqueue(link.pk, link.request, *replacing, owner=f"entrant:{link.entry.entrant_id}")
