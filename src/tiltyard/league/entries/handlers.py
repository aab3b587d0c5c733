from django.core.files.storage import default_storage

from tiltyard.intake.agent import Problem
from tiltyard.league.entries import jobs
from tiltyard.league.entries.bundles import NotHereNow
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.packages import remove_unwanted
from tiltyard.league.entries.pruning import release
from tiltyard.league.entries.validation import validate_version
from tiltyard.league.entries.versions import record_check, report_progress
from tiltyard.league.jobs.context import this_worker

_NOT_CHECKED = Problem(
    text="The site could not check this version. That is a platform problem, and not your fault.",
    fix="Choose “Check again” later. If it happens again, tell an organiser.",
)


def _give_up(version_id: int, error: Exception) -> None:
    if version := Version.objects.filter(pk=version_id).first():
        record_check(version, Version.Status.ERROR, problems=[_NOT_CHECKED])


@jobs.validate.handler(give_up=_give_up, waits_out=(NotHereNow,))
def validate(version_id: int) -> None:
    if version := Version.objects.filter(pk=version_id, checked_at=None, pruned_at=None).first():
        try:
            validate_version(version)
        except NotHereNow:
            report_progress(version, "The site cannot reach the files just now, and will try again")
            raise
        # Here, and not in a job of its own, because they are on this worker.
        remove_unwanted()


@jobs.release_bundle.handler()
def release_bundle(digest: str) -> None:
    if release(digest) and this_worker.supervisor:
        this_worker.supervisor.discard_warm(digest)


@jobs.delete_upload.handler()
def delete_upload(name: str) -> None:
    default_storage.delete(name)
