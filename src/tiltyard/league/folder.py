"""Folder storage that saves as S3 does: a file is there whole, and lasts a power cut, or is not there."""

import os
import sys
import uuid
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

DRAFT = ".partial"


class Storage(FileSystemStorage):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, **options)

    def _save(self, name: str, content: "File[Any]") -> str:
        draft_name = f"{name}.{uuid.uuid4().hex}{DRAFT}"
        draft = Path(self.path(draft_name))
        try:
            super()._save(draft_name, content)  # type: ignore[misc]
            _sync(draft, os.O_RDWR)
            draft.replace(self.path(name))
        finally:
            draft.unlink(missing_ok=True)
        if sys.platform != "win32":
            # The file's own folder may be new too.
            for folder in {draft.parent, Path(self.location)}:
                _sync(folder, os.O_RDONLY)
        return name


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
