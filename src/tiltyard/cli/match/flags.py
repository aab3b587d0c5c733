"""Options that the commands which play games share."""

from pathlib import Path
from typing import Annotated

import typer

Fen = Annotated[str | None, typer.Option("--fen", metavar="FEN", help="Start every game from this position.")]
Openings = Annotated[
    str | None,
    typer.Option("--openings", metavar="FILE|balanced", help="An EPD, FEN or PGN book, or the built-in one."),
]
Shuffle = Annotated[bool, typer.Option("--shuffle", help="Take the book's openings in random order.")]
Seed = Annotated[
    int | None,
    typer.Option("--seed", metavar="N", help="Fixes house agents, substituted moves and shuffling."),
]
Concurrency = Annotated[
    int | None,
    typer.Option("--concurrency", metavar="N", min=1, help="Games at once. Default: as many as fit."),
]
Resume = Annotated[bool, typer.Option("--resume", help="Go on from the games in the --jsonl file.")]
Pgn = Annotated[Path | None, typer.Option("--pgn", metavar="FILE", help="Write the games as PGN.")]
Jsonl = Annotated[
    Path | None, typer.Option("--jsonl", metavar="FILE", help="Write a JSON line for each game.")
]
SNAPSHOT_HELP = "Import each agent once, and fork a fresh copy for each game."
Snapshot = Annotated[bool, typer.Option("--snapshot/--no-snapshot", help=SNAPSHOT_HELP)]
LendIgnored = Annotated[
    bool, typer.Option("--lend-ignored", help="Give git:REV the work tree's ignored files, such as weights.")
]
Profile = Annotated[
    bool, typer.Option("--profile", help="Show where the time, the clock and the memory went.")
]
ProfilePage = Annotated[Path, typer.Option("--out", metavar="FILE", help="The page of --profile.")]
