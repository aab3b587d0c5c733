"""`tiltyard standings`: ranks a TRF file."""

import json
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Table

from tiltyard.cli.terminal import notify, out, say
from tiltyard.faults import InputError
from tiltyard.files import MB, printable, read_text
from tiltyard.scoring.crosstable import format_points
from tiltyard.scoring.tiebreaks import Standing, Tiebreak, parse_tiebreak, rank
from tiltyard.scoring.trf import parse_trf

_FILE_LIMIT = 4 * MB


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE.trf", help="A FIDE Tournament Report File.")],
    tiebreaks: Annotated[str, typer.Option(help="In order, from DE, BH, SB and WIN.")] = "DE,BH,SB",
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON list, best first.")] = False,
    explain: Annotated[bool, typer.Option("--explain", help="Show how each tie-break arose.")] = False,
) -> None:
    """Rank the players of a TRF file, by points and then tie-breaks."""
    order = parse_order(tiebreaks)
    if Tiebreak.EARLIER_SUBMISSION in order:
        raise InputError("--tiebreaks: a TRF file has no times of submission. Leave SUB out.")
    standings = rank(parse_trf(read_text(file, _FILE_LIMIT), str(file), notify), order)
    if as_json:
        print(json.dumps([_describe(standing) for standing in standings], indent=2))
        return
    table = Table("Rank", "No.", "Name", "Points", *order, box=None)
    for each in standings:
        numbers = (each.row.points, *(each.tiebreaks[tiebreak].value for tiebreak in order))
        table.add_row(
            str(each.rank), str(each.row.number), printable(each.row.name), *map(format_points, numbers)
        )
    out.print(table)
    for standing in standings if explain else ():
        say(f"\n{standing.rank}. {standing.row.name}", "bold")
        for tiebreak, score in standing.tiebreaks.items():
            say("\n    ".join([f"  {tiebreak.label} {format_points(score.value)}", *score.working]))


def parse_order(text: str) -> list[Tiebreak]:
    try:
        return list(dict.fromkeys(parse_tiebreak(part) for part in text.split(",") if part.strip()))
    except ValueError as error:
        raise InputError(f"--tiebreaks: {error}.") from None


def _describe(standing: Standing) -> dict[str, object]:
    return {
        "start_number": standing.row.number,
        "name": standing.row.name,
        "rank": standing.rank,
        "points": float(standing.row.points),
        "tiebreaks": {tiebreak: score.value for tiebreak, score in standing.tiebreaks.items()},
    }
