"""Removing what requirements.txt installed on this machine, once no version needs it.

The site notes each installation that a check made. One that is removed and wanted again is installed again.
"""

import json
import shutil
import uuid
from pathlib import Path

from django.conf import settings
from django.db import transaction

from tiltyard.league.entries.models import Version
from tiltyard.league.entries.pruning import why_needed


def note_installation(requirements: tuple[str, ...], folder: Path) -> None:
    notes = settings.DATA_DIR / "packages"
    notes.mkdir(exist_ok=True)
    draft = notes / f"{uuid.uuid4().hex}.draft"
    draft.write_text(json.dumps({"format": 1, "requirements": sorted(requirements), "folder": str(folder)}))
    draft.replace(notes / f"{folder.name}.json")


def remove_unwanted() -> None:
    kept = Version.objects.filter(pruned_at=None, manifest__requirements__0__isnull=False)
    doomed = []
    # Set aside while the database is held, so that no check can begin to use one in between.
    with transaction.atomic():
        notes = {
            path: json.loads(path.read_text()) for path in (settings.DATA_DIR / "packages").glob("*.json")
        }
        unwanted = {tuple(note["requirements"]) for note in notes.values()}
        for version in kept.select_related("entry").defer("log").order_by("-pk") if notes else ():
            requirements = tuple(sorted(version.manifest["requirements"]))
            if requirements in unwanted and why_needed(version):
                unwanted.remove(requirements)
        for path, note in notes.items():
            if tuple(note["requirements"]) in unwanted:
                path.unlink(missing_ok=True)
                if (folder := Path(note["folder"])).exists():
                    doomed.append(folder.rename(folder.with_name(f"removed-{uuid.uuid4().hex}")))
    for folder in doomed:
        shutil.rmtree(folder, ignore_errors=True)
