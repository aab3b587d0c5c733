"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

Rules = Annotated[
    str | None,
    typer.Option(
        "--rules", metavar="NAME|FILE|URL", help="Rule set. The default follows the agent's contract."
    ),
]
Overrides = Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Override a rule.")]
Clock = Annotated[
    str | None, typer.Option("--tc", metavar="BASE+INC", help="Time control: 60+0.5, 1:30, 2m+500ms or inf.")
]
GameName = Annotated[
    str, typer.Option("--game", metavar="NAME|FILE", help="The game. `tiltyard games` lists them.")
]
Data = Annotated[Path | None, typer.Option("--data", help="A champion's data folder or zip.")]
Json = Annotated[
    bool, typer.Option("--json", help="Print the result as JSON, and all else to standard error.")
]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", envvar="TILTYARD_CLUSTER", help="Run on this cluster."),
]
SandboxName = Annotated[
    Literal["bubblewrap", "docker", "podman", "none"] | None,
    typer.Option("--sandbox", help="'none' is for your own code only. Linux defaults to bubblewrap."),
]
