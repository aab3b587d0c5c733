from datetime import datetime, timedelta

from django.core.files.storage import default_storage
from django.urls import reverse
from django.utils import timezone

from tiltyard.league.events import audit, director, evidence, jobs, pins, rehearsing, similar
from tiltyard.league.events.fixtures import POSTPONED
from tiltyard.league.events.models import Comparison, Event, Fixture, Flag, Rehearsal
from tiltyard.league.events.waking import wake
from tiltyard.league.jobs.registry import tick

# Time for the director to pair a large round before another is woken to do the same.
_PATIENCE = timedelta(minutes=10)


@jobs.direct.handler()
def direct(event_id: int) -> None:
    now = timezone.now()
    Event.objects.live().filter(pk=event_id).update(wake_at=now + _PATIENCE)
    director.advance(event_id, now)


@tick(every_s=1)
def wake_due_events(now: datetime) -> None:
    for event_id in Event.objects.live().filter(wake_at__lte=now).values_list("pk", flat=True):
        wake(event_id)


@tick(every_s=30)
def watch_pins(now: datetime) -> None:
    if pins.playing_now():
        jobs.check_pins.enqueue()


@jobs.check_pins.handler()
def check_pins() -> None:
    pins.check_commits(pins.playing_now(), timezone.now())


@jobs.mail_about_postponement.handler()
def mail_about_postponement(fixture_id: int) -> None:
    fixture = Fixture.objects.get(pk=fixture_id)
    event, headline = fixture.event, "a match is postponed"
    fault = fixture.game.attempts.values_list("fault", flat=True).last() if fixture.game else ""
    for_organisers = (
        f"{fixture} was cancelled {fixture.faults} times, and holds up the next round. "
        f"Replay or score it.\n\nThe last fault: {fault or 'the game was stopped.'}"
    )
    page = reverse("events:fixture", args=[event.slug, fixture.pk])
    audit.tell(event.organisers(), event, headline, for_organisers, page)
    players = audit.members_of(fixture.white_id, fixture.black_id)
    audit.tell(players, event, headline, f"{fixture}\n\n{POSTPONED} Nobody loses by it.")


def _note_ungathered(flag_id: int, error: Exception) -> None:
    Flag.objects.filter(pk=flag_id).update(packages_fault=str(error))


@jobs.gather_packages.handler(give_up=_note_ungathered)
def gather_packages(flag_id: int) -> None:
    if flag := Flag.objects.filter(pk=flag_id, verdict=Flag.Verdict.OPEN, version__pruned_at=None).first():
        Flag.objects.filter(pk=flag_id).update(packages=evidence.pack_packages(flag.version))


@jobs.discard_packages.handler()
def discard_packages(version_id: int) -> None:
    if not Flag.objects.filter(
        version=version_id, verdict=Flag.Verdict.OPEN, version__pruned_at=None
    ).exists():
        default_storage.delete(evidence.packages_name(version_id))


@jobs.rehearse.handler(give_up=rehearsing.give_up)
def rehearse(rehearsal_id: int) -> None:
    if row := Rehearsal.objects.filter(pk=rehearsal_id, finished_at=None).first():
        rehearsing.run(row)


@jobs.compare_source.handler(give_up=similar.give_up)
def compare_source(comparison_id: int) -> None:
    if comparison := Comparison.objects.filter(pk=comparison_id, finished_at=None).first():
        similar.run(comparison)
