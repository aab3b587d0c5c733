"""Options of the commands that work on a site."""

from pathlib import Path
from typing import Annotated

import typer

DataDir = Annotated[
    Path | None,
    typer.Option("--data", metavar="DIR", help="The data folder. The default is ./tiltyard-data."),
]
TakeStorage = Annotated[
    bool, typer.Option("--take-storage", help="Make the storage this database's, even if it was another's.")
]
ConfigFile = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="Settings. The default is tiltyard.toml in DIR."),
]
