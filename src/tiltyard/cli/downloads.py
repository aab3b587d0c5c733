"""A progress bar for repos that come from the Hub."""

import atexit

from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TransferSpeedColumn

from tiltyard.cli.terminal import err
from tiltyard.files import format_size, printable

_bars: dict[str, Progress] = {}


def show_download(name: str, received: int, expected: int) -> None:
    if name not in _bars:
        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            DownloadColumn(binary_units=True),
        )
        bar = Progress(*columns, TransferSpeedColumn(), console=err, disable=not err.is_terminal)
        bar.add_task(f"Fetching {printable(name)}")
        if bar.disable:
            err.print(f"Fetching {printable(name)} ({format_size(expected)})")
        else:
            bar.start()
            # Gives the cursor back if the download fails.
            atexit.register(bar.stop)
        _bars[name] = bar
    bar = _bars[name]
    bar.update(bar.task_ids[0], completed=received, total=expected)
    if received >= expected and not bar.disable:
        bar.stop()
