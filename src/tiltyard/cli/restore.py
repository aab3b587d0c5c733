"""`tiltyard restore`: a backup into an empty site, on either database."""

from pathlib import Path
from typing import Annotated

import typer

from tiltyard.cli.site_options import ConfigFile, DataDir, TakeStorage
from tiltyard.cli.terminal import notify, say


def command(
    file: Annotated[Path, typer.Argument(help="A file from `tiltyard backup`.")],
    data: DataDir = None,
    config: ConfigFile = None,
    take_storage: TakeStorage = False,
) -> None:
    """Restore a backup into an empty site, on SQLite or PostgreSQL."""
    from tiltyard.league.bootstrap import set_up
    from tiltyard.league.config import FILE_NAME, data_dir
    from tiltyard.league.operations.archive import check

    manifest = check(file)
    set_up(data, config)
    from tiltyard.league.operations.backups import restore
    from tiltyard.league.operations.owning import places

    say(places())
    restore(file, manifest, take_storage=take_storage)
    rows = sum(manifest.rows.values())
    say(f"Restored {rows} rows and {manifest.files} stored files, as of {manifest.taken_at:%F %T} UTC.")
    if manifest.missing:
        notify(f"This backup lacked files ({len(manifest.missing)} in all), such as {manifest.missing[0]}.")
    if (old_settings := data_dir() / f"{FILE_NAME}.restored").exists():
        say(f"The site's old settings are in {old_settings}. Copy what you need into {FILE_NAME}.")
