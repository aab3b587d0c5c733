"""Similar source among a competition's entrants: evidence for a judge, which decides nothing."""

from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import Http404
from django.utils import timezone

from tiltyard.faults import RefusedError
from tiltyard.files import KB, decode_text, printable
from tiltyard.league.accounts.limits import spend
from tiltyard.league.accounts.models import User
from tiltyard.league.entries.models import Version, Viewer
from tiltyard.league.entries.source import read_source
from tiltyard.league.events import audit, jobs, kits
from tiltyard.league.events.models import Comparison, Event
from tiltyard.sandbox.toolchains.described import toolchains

if TYPE_CHECKING:
    from tiltyard.similarity import Passage, Prints

MOST_PAIRS, MOST_PASSAGES = 200, 50
SOURCE_LIMIT = 256 * KB
PER_HOUR = 10
_READINGS_PER_MINUTE = 30


@dataclass(frozen=True)
class Pair:
    first: Version
    second: Version
    share: float


def latest(event: Event, viewer: Viewer) -> Comparison | None:
    if not event.is_judged_by(viewer):
        raise PermissionDenied("Only this competition's organisers and judges can compare source.")
    return Comparison.objects.filter(event=event).first()


@transaction.atomic
def request(event: Event, judge: User) -> Comparison:
    """While one is under way, that is the answer."""
    last = latest(Event.objects.locked(event.pk), judge)
    if last and last.finished_at is None:
        return last
    if not event.plan.entry.takes_files:
        raise RefusedError("This competition takes no source.")
    spend("comparisons", event.pk, PER_HOUR, 3600)
    Comparison.objects.filter(event=event).delete()
    made = Comparison.objects.create(event=event)
    jobs.compare_source.enqueue(made.pk)
    return made


def run(comparison: Comparison) -> None:
    """Of the version that plays for each entrant."""
    # Loading scipy is left to the processes that need it.
    from tiltyard.similarity import rank_pairs

    event = comparison.event
    teams = event.registrations.entrants().exclude(version=None).filter(version__pruned_at=None)
    versions = list(Version.objects.filter(pk__in=teams.values("version")).defer("log").order_by("pk"))
    ranked = rank_pairs(map(_source_of, versions), _handed_out(event), MOST_PAIRS)
    pairs = [(versions[each.first].pk, versions[each.second].pk, round(each.share, 3)) for each in ranked]
    Comparison.objects.filter(pk=comparison.pk).update(
        finished_at=timezone.now(), compared=len(versions), pairs=pairs
    )


def give_up(comparison_id: int, error: Exception) -> None:
    Comparison.objects.filter(pk=comparison_id).update(
        finished_at=timezone.now(), fault=printable(str(error))[:500]
    )


def pairs_of(comparison: Comparison) -> list[Pair]:
    ids = {pk for pair in comparison.pairs for pk in pair[:2]}
    versions = Version.objects.select_related("entry__entrant").defer("log").in_bulk(ids)
    return [Pair(versions[first], versions[second], share) for first, second, share in comparison.pairs]


def read(event: Event, judge: User, first: int, second: int, now: datetime) -> tuple[Pair, list["Passage"]]:
    """Only a pair that is on the list, and only what its two have in common."""
    from tiltyard.similarity import shared_passages

    comparison = latest(event, judge)
    listed = pairs_of(comparison) if comparison else []
    pair = next((each for each in listed if (each.first.pk, each.second.pk) == (first, second)), None)
    if pair is None:
        raise Http404
    spend("readings of source", judge.pk, _READINGS_PER_MINUTE, 60)
    sides = " and ".join(f"{each.entry.name}, version {each.number}," for each in (pair.first, pair.second))
    audit.note_reading(event, judge, f"What {sides} have in common.", now)
    passages = shared_passages(_source_of(pair.first), _source_of(pair.second), _handed_out(event))
    return pair, passages[:MOST_PASSAGES]


def _source_of(version: Version) -> dict[str, str]:
    suffixes = (".py", *(suffix for each in toolchains().values() for suffix in each.suffixes))
    return read_source(version, suffixes, SOURCE_LIMIT)


def _handed_out(event: Event) -> "Prints":
    """The game's file, and every starter that an entrant could have begun from."""
    from tiltyard.similarity import fingerprints

    files = {"game.py": event.plan.played.file.source}
    for language in kits.language_titles():
        for contract in kits.starter_contracts(event.plan, language):
            starter = contract.part("starter").files(event.plan.played, language)
            files |= {f"{contract.name}/{name}": decode_text(raw) for name, raw in starter.items()}
    return fingerprints(files)
