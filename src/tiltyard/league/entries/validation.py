"""Checking a version, on a worker: intake for an upload, and then the contract's own check in a sandbox."""

from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db import transaction

from tiltyard.faults import PlatformFault, RefusedError
from tiltyard.files import MB, format_size
from tiltyard.intake.admit import admit
from tiltyard.intake.agent import Problem
from tiltyard.league.entries import bundles, caps
from tiltyard.league.entries.entering import describe
from tiltyard.league.entries.jobs import delete_upload, release_bundle
from tiltyard.league.entries.loading import load_agent
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import record_check, report_progress
from tiltyard.league.jobs import pool, stopping, supervisor
from tiltyard.players.base import Seat


def validate_version(version: Version) -> None:
    entry = version.entry
    version.progress = []
    try:
        if version.upload:
            report_progress(version, "Unpacking and reading the files")
            _admit_upload(version)
        if version.manifest.get("requirements"):
            _fix_packages(version)
        agent = load_agent(version)
        seat = Seat(agent, entry.rule_set())
        report = pool().check(seat, entry.game.key, partial(report_progress, version), stopping)
        if stopping.is_set():
            raise PlatformFault("The worker stopped during the check.")
        bundles.confirm_intact(blaming=not report.passed)
        if report.passed:
            count_requirements(version, round(report.requirements_mb * MB))
    except RefusedError as error:
        if stopping.is_set():
            raise
        record_check(version, Version.Status.FAILED, problems=[Problem(text=str(error))])
        return
    record_check(
        version,
        Version.Status.PASSED if report.passed else Version.Status.FAILED,
        problems=report.problems,
        warnings=report.warnings,
        measures={measure.name: str(measure) for measure in report.measures},
        log=report.log,
    )


def _admit_upload(version: Version) -> None:
    entry = version.entry
    # The store sweeps its scratch folders, should this process be killed.
    with bundles.local_store().scratch() as folder:
        path = folder / "agent.zip"
        bundles.fetch_upload(version.upload, path)
        label = version.origin.get("file")
        agent = admit(path, entry.rule_set(), entry.game.key, bundles.local_store(), label=label)
    assert agent.code is not None
    size = bundles.size_of(agent.code)
    try:
        caps.require_storage(entry.entrant, size - version.size_bytes)
    except RefusedError:
        release_bundle.enqueue(agent.code.digest)
        raise
    # Named before it is stored, so that no clean-up takes it for an orphan.
    this_version = Version.objects.filter(pk=version.pk)
    this_version.update(**describe(agent))
    bundles.publish(agent.code)
    with transaction.atomic():
        delete_upload.enqueue(version.upload)
        this_version.update(upload="", size_bytes=size)
        version.refresh_from_db()
        if version.pruned_at:
            release_bundle.enqueue(agent.code.digest)


def _fix_packages(version: Version) -> None:
    """Every worker then installs what was checked, whatever has been released since."""
    seat = Seat(load_agent(version).model_copy(update={"packages": ()}), version.entry.rule_set())
    # The check itself says why requirements cannot be met.
    with suppress(RefusedError):
        # Only wheels are looked at, so none of the entrant's code runs.
        packages = supervisor(for_entrants=False).exact_packages(seat, version.entry.game.key)
        version.manifest |= {"packages": list(packages)}
        Version.objects.filter(pk=version.pk).update(manifest=version.manifest)


def count_requirements(version: Version, size: int) -> None:
    if not size:
        return
    Version.objects.filter(pk=version.pk).update(requirements_bytes=size)
    cap = settings.SITE.limits.requirements_mb * MB
    total = size + caps.requirements_bytes(version.entry.entrant, but_for=version.entry)
    if total > cap:
        raise RefusedError(
            f"With this requirements.txt, your agents' packages take {format_size(total)} once installed, "
            f"and the limit is {format_size(cap)}. Remove what the agent does not import."
        )
