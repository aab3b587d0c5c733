"""Removing what requirements.txt installed on this machine, once no version needs it.

A worker notes the requirements of each version that it loads. What is removed and wanted again is
installed again.
"""

import itertools
import shutil
import uuid
from pathlib import Path

from django.conf import settings
from django.db import transaction

from tiltyard.league.entries.models import Version
from tiltyard.league.entries.pruning import why_needed
from tiltyard.sandbox.runtimes.assembly import runtimes_folder
from tiltyard.sandbox.runtimes.layers import requirements_label

_tidyings = itertools.cycle(range(120))


def note_requirements(version: Version) -> None:
    """Until its check has fixed its packages, a version has installed nothing."""
    if (version.is_settled or version.manifest.get("packages")) and (label := _label(version)):
        _notes().mkdir(exist_ok=True)
        (_notes() / label).touch()


def remove_unwanted_now_and_then() -> None:
    """A worker asks twice a minute. Looking reads every version that has packages, so it is done hourly."""
    if next(_tidyings) == 0:
        remove_unwanted()


def remove_unwanted() -> None:
    unwanted = {note.name for note in _notes().glob("requirements-*") if not note.suffix}
    if not unwanted:
        return
    kept = Version.objects.filter(pruned_at=None, manifest__requirements__0__isnull=False)
    doomed = []
    # Set aside while the database is held, so that no check can begin to use one in between.
    with transaction.atomic():
        for version in kept.select_related("entry").defer("log").order_by("-pk"):
            if (label := _label(version)) in unwanted and why_needed(version):
                unwanted.remove(label)
        for label in unwanted:
            (_notes() / label).unlink(missing_ok=True)
            for folder in runtimes_folder().glob(f"{label}-*"):
                if not folder.suffix:
                    doomed.append(folder.rename(folder.with_name(f"removed-{uuid.uuid4().hex}")))
    for folder in doomed:
        shutil.rmtree(folder, ignore_errors=True)


def _notes() -> Path:
    return Path(settings.DATA_DIR, "packages")


def _label(version: Version) -> str:
    lines = [*version.manifest.get("requirements", ()), *version.manifest.get("packages", ())]
    return requirements_label(lines) if lines else ""
