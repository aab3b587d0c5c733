"""Starts Django for a command."""

import os
import secrets
from pathlib import Path

import django

from tiltyard.faults import InputError
from tiltyard.league.config import data_dir, load_config


def set_up(data: Path | None = None, config: Path | None = None) -> None:
    """Makes the data folder and its secret key if need be. Child processes inherit the choices."""
    if data is not None:
        os.environ["TILTYARD_DATA"] = str(data)
    if config is not None:
        os.environ["TILTYARD_CONFIG"] = str(config.resolve())
    folder = data_dir()
    os.environ["TILTYARD_DATA"] = str(folder)
    load_config()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _make_secret_key(folder / "secret-key")
    except OSError as error:
        raise InputError(
            f"{folder}: the site cannot keep its data here ({error.strerror}). Choose a folder with --data."
        ) from None
    # NumPy's threads spin while they wait for a core, and so slow both a rating fit and the agents.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["DJANGO_SETTINGS_MODULE"] = "tiltyard.league.settings"
    django.setup()


def _make_secret_key(path: Path) -> None:
    if path.exists():
        return
    draft = path.with_name(f"{path.name}.{os.getpid()}")
    draft.touch(mode=0o600)
    draft.write_text(secrets.token_urlsafe(50))
    draft.replace(path)
