"""Carries compiled code out of one sandbox and into later ones, so that no sandbox needs a writable mount."""

import base64
import importlib
import io
import os
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

ARCHIVE = "cache.zip"


def load(config: dict[str, Any]) -> Callable[[dict[str, Any]], dict[str, Any]]:
    return _build


def restore(folder: str) -> None:
    with zipfile.ZipFile(Path(folder, ARCHIVE)) as archive:
        archive.extractall(os.environ["NUMBA_CACHE_DIR"])


def _build(request: dict[str, Any]) -> dict[str, Any]:
    importlib.import_module(f".{request['runner']}", __package__).build()
    cache = Path(os.environ["NUMBA_CACHE_DIR"])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in cache.rglob("*"):
            archive.write(path, path.relative_to(cache))
    return {ARCHIVE: base64.b64encode(packed.getvalue()).decode()}
