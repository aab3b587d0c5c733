"""Reference agents, which a competition's organisers upload. Nobody else reads their source or logs."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.core.files import File
from django.db.models import QuerySet

from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import HOUSE_KINDS
from tiltyard.faults import InputError, RefusedError
from tiltyard.intake.resolve import house_kinds
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.entries import versions
from tiltyard.league.entries.entering import house_version
from tiltyard.league.entries.models import Entrant, Entry, Version
from tiltyard.league.entries.pruning import prune
from tiltyard.league.events import audit
from tiltyard.league.events.models import Event, Stage
from tiltyard.league.events.organising import acting
from tiltyard.league.events.waking import changed

MOST = 20
LONGEST_NAME = 100


def entries_of(event: Event) -> QuerySet[Entry]:
    own = event.competition.entries.filter(
        entrant__kind=Entrant.Kind.REFERENCE, entrant__deleted_at=None, game_type=event.plan.game
    )
    return own.select_related("entrant", "current").order_by("pk")


def ready(event: Event) -> dict[str, Version]:
    """By name, the version that plays: the newest that had passed its check when its first stage began."""
    fixed = event.registrations.exclude(house="").select_related("version")
    seated = {each.entry_id: each.version for each in fixed}
    playing = {entry.name: seated.get(entry.pk) or entry.current for entry in entries_of(event)}
    return {name: version for name, version in playing.items() if version}


def named_in(plan: Plan) -> list[str]:
    names = (name for stage in plan.stages for name in stage.fixed_agents if name not in HOUSE_KINDS)
    return list(dict.fromkeys(names))


def missing(event: Event) -> list[str]:
    """Those that the file names, and that cannot play yet."""
    present = ready(event)
    return [name for name in named_in(event.plan) if name not in present]


def house_opponents(plan: Plan) -> list[str]:
    """The kinds that a competition may name, and that can play its game."""
    return [kind for kind in house_kinds(plan.played) if kind in HOUSE_KINDS]


def version_named(event: Event, name: str) -> Version | None:
    """Of a house or reference agent, as a stage names it."""
    if name in HOUSE_KINDS:
        return house_version(name, event.plan.game, event.competition)
    return ready(event).get(name)


def upload(event: Event, actor: User, written: str, file: "File[Any]", now: datetime) -> Version:
    """A name that is taken gets a new version."""
    with acting(event, actor) as held:
        name = _name(held, written)
        entry = entries_of(held).filter(entrant__name=name).first()
        if entry:
            _require_unseated(entry)
        elif entries_of(held).count() >= MOST:
            raise RefusedError(f"A competition has at most {MOST} reference agents. Remove one first.")
        else:
            entrant = Entrant.objects.create(kind=Entrant.Kind.REFERENCE, name=name, created_at=now)
            entry = entrant.entries.create(competition=held.competition, game_type=held.plan.game)
        spend("uploads", actor.pk, settings.SITE.limits.uploads_per_hour, 3600)
    # Storing a large file must not hold the event.
    try:
        version = versions.submit(entry, file, by=actor, now=now)
    except RefusedError:
        Entrant.objects.filter(entries=entry, entries__versions=None).delete()
        raise
    audit.record(event, actor, "reference agent", f"Uploaded {name}, version {version.number}.", now)
    return version


def remove(event: Event, actor: User, name: str, now: datetime) -> None:
    """Its practice games stay."""
    with acting(event, actor) as held:
        entry = entries_of(held).filter(entrant__name=name).first()
        if entry is None:
            raise RefusedError(f"There is no reference agent called “{name[:LONGEST_NAME]}”.")
        _require_unseated(entry)
        if name in named_in(held.plan):
            raise RefusedError(f"The competition's file names {name}. Take it out of the file first.")
        if entry.seats.filter(game__finished_at=None).exists():
            raise RefusedError(f"{name} is playing a game. Wait until that is over.")
        Entrant.objects.filter(pk=entry.entrant_id).update(deleted_at=now)
        Entry.objects.filter(pk=entry.pk).update(current=None)
        for version in entry.versions.filter(pruned_at=None):
            prune(version, now)
        audit.record(held, actor, "reference agent", f"Removed {name}.", now)


def seat_fixed_agents(stage: Stage, now: datetime) -> None:
    """Those that are ready. Each then plays as it is to the end of the competition."""
    event = stage.event
    for name in stage.plan.fixed_agents:
        if version := version_named(event, name):
            fields = {"entry": version.entry, "version": version, "house": name, "joined_at": now}
            event.registrations.get_or_create(entrant=version.entry.entrant, defaults=fields)


def note_verdict(version: Version) -> None:
    """A stage may be waiting for it."""
    if version.entry.entrant.kind == Entrant.Kind.REFERENCE and version.checked_at:
        event = Event.objects.locked(version.entry.competition.event.pk)
        for stage in event.stages.filter(finished_at=None):
            seat_fixed_agents(stage, version.checked_at)
        changed(event)


def _name(event: Event, written: str) -> str:
    """Spelt as it already is, in the file or among the others."""
    name = " ".join(written.split())
    if not (0 < len(name) <= LONGEST_NAME and name.isprintable()) or set(name) & set(",/"):
        raise InputError(f"Name it in up to {LONGEST_NAME} characters, with no comma or slash.")
    if name.lower() in HOUSE_KINDS or name.lower().startswith("house:"):
        raise InputError(f"“{name}” would mean a house agent. Choose another name.")
    known = [*named_in(event.plan), *(entry.name for entry in entries_of(event))]
    return next((each for each in known if each.casefold() == name.casefold()), name)


def _require_unseated(entry: Entry) -> None:
    if entry.registrations.exists():
        raise RefusedError(f"{entry.name} plays in a stage that has begun, so it can no longer change.")
