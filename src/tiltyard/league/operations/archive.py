"""A backup's file: a zip. This module needs no Django, because restoring begins before the settings exist.

manifest.json           the format, the migrations, and the number of rows in each table
tables/NAME.jsonl       the database
storage/…               bundles and uploads
site/…                  the secret key, the settings and the operator's rule sets
"""

import zipfile
import zlib
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Literal

from pydantic import BaseModel, ValidationError

from tiltyard.faults import InputError

MANIFEST = "manifest.json"
SECRET_KEY = "secret-key"


class Manifest(BaseModel):
    format: Literal[1] = 1
    tiltyard: str
    taken_at: datetime
    migrations: list[tuple[str, str]]
    rows: dict[str, int]
    files: int
    # Needed by the site, but not in storage, or damaged there.
    missing: list[str] = []


def check(path: Path) -> Manifest:
    """Reads every byte, so that a damaged backup is refused before anything is written."""
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = Manifest.model_validate_json(archive.read(MANIFEST))
            if damaged := archive.testzip():
                raise InputError(f"{path}: {damaged} is damaged. Use another backup.")
            absent = {f"tables/{name}.jsonl" for name in manifest.rows} - set(archive.namelist())
            if absent or not all(map(_stays_inside, archive.namelist())):
                raise KeyError
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None
    except ValidationError:
        raise InputError(
            f"{path}: this backup is in a format from a newer Tiltyard. Upgrade first."
        ) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError):
        raise InputError(f"{path}: not a whole backup from `tiltyard backup`.") from None
    return manifest


def members(archive: zipfile.ZipFile, folder: str) -> dict[str, zipfile.ZipInfo]:
    inside = (info for info in archive.infolist() if info.filename.startswith(f"{folder}/"))
    return {info.filename.removeprefix(f"{folder}/"): info for info in inside if not info.is_dir()}


def _stays_inside(name: str) -> bool:
    return not ({"..", ""} & set(name.rstrip("/").split("/")) or "\\" in name or PurePosixPath(name).root)
