"""`tiltyard backup`: the database, the bundles and the settings, in one file."""

from pathlib import Path
from typing import Annotated

import typer

from tiltyard.cli.site_options import ConfigFile, DataDir
from tiltyard.cli.terminal import say
from tiltyard.faults import InputError, PlatformFault
from tiltyard.files import format_size

_NAMES_SHOWN = 5


def command(
    file: Annotated[Path, typer.Argument(help="The zip to write. It holds secrets and entrants' code.")],
    data: DataDir = None,
    config: ConfigFile = None,
) -> None:
    """Back up a site, even while it runs."""
    from tiltyard.league.bootstrap import set_up
    from tiltyard.league.config import data_dir

    folder = data.expanduser() if data else data_dir()
    if not (folder / "secret-key").exists():
        raise InputError(f"There is no site in {folder}. Name its folder with --data.")
    if file.exists() or not file.parent.is_dir():
        raise InputError(f"{file}: name a new file, in a folder that exists.")
    set_up(data, config)
    from tiltyard.league.operations.backups import back_up
    from tiltyard.league.operations.owning import places

    say(places())
    manifest = back_up(file)
    size = format_size(file.stat().st_size)
    say(f"Wrote {file} ({size}): {sum(manifest.rows.values())} rows and {manifest.files} stored files.")
    if manifest.missing:
        raise PlatformFault(
            "The backup is not whole, so keep the older ones. Check that the storage is mounted. "
            f"Missing or damaged there ({len(manifest.missing)} in all, listed in the zip's manifest.json): "
            + ", ".join(manifest.missing[:_NAMES_SHOWN])
        )
