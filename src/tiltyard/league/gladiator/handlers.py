from datetime import datetime

from django.utils import timezone

from tiltyard.faults import PlatformFault
from tiltyard.league.accounts.models import User
from tiltyard.league.accounts.personal_data import delete_account
from tiltyard.league.gladiator import copies, diagnostics, jobs, linking
from tiltyard.league.hub import guests, pins
from tiltyard.league.hub.models import Diagnosis, Link
from tiltyard.league.jobs import supervisor
from tiltyard.league.jobs.registry import tick


def _stop_examining(link_id: int, request: int, *rest: object) -> None:
    error = rest[-1]
    problem = str(error) if isinstance(error, PlatformFault) else "The site could not finish the check."
    Link.objects.filter(pk=link_id, request=request).update(
        is_busy=False, problem=problem, problem_stage=Link.Stage.PLATFORM
    )


@jobs.examine_link.handler(give_up=_stop_examining)
def examine_link(link_id: int, request: int, replaced_id: int | None = None) -> None:
    if link := Link.objects.filter(pk=link_id, request=request, is_busy=True).first():
        linking.examine(link, replaced_id, timezone.now())


@jobs.save_repos.handler(give_up=_stop_examining)
def save_repos(link_id: int, request: int) -> None:
    if link := Link.objects.filter(pk=link_id, request=request, is_busy=True).first():
        linking.finish_saving(link, timezone.now())


@jobs.look_for_commits.handler()
def look_for_commits(link_id: int) -> None:
    if link := Link.objects.filter(pk=link_id).first():
        pins.current_commits(link.entry)


@jobs.fetch_model.handler()
def fetch_model(link_id: int) -> None:
    link = Link.objects.filter(pk=link_id, verified_at__isnull=False).first()
    if link and link.entry.current and link.owner.online_until:
        copies.prepare(link.entry.current, timezone.now(), with_data=False)


@jobs.release_copies.handler()
def release_copies(link_id: int) -> None:
    for digest in copies.release(link_id, timezone.now()):
        supervisor(for_entrants=False).discard_warm(digest)


def _stop_diagnosing(diagnosis_id: int, error: Exception) -> None:
    if diagnosis := Diagnosis.objects.filter(pk=diagnosis_id).first():
        diagnostics.abandon(diagnosis)


@jobs.diagnose_entry.handler(give_up=_stop_diagnosing)
def diagnose_entry(diagnosis_id: int) -> None:
    if diagnosis := Diagnosis.objects.filter(pk=diagnosis_id, finished_at=None).first():
        diagnostics.diagnose(diagnosis)


@jobs.delete_idle_guest.handler()
def delete_idle_guest(user_id: int) -> None:
    if guest := User.objects.filter(pk=user_id).filter(guests.idle(timezone.now())).first():
        delete_account(guest)


@tick(every_s=60)
def clean_up(now: datetime) -> None:
    for link_id in Link.objects.filter(release_at__lte=now).values_list("pk", flat=True):
        jobs.release_copies.enqueue(link_id)
    for user_id in User.objects.filter(guests.idle(now)).values_list("pk", flat=True):
        jobs.delete_idle_guest.enqueue(user_id)
