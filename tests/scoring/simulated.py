"""Plays out tournaments with made-up results."""

from dataclasses import replace

from tiltyard.games import Colour
from tiltyard.scoring.crosstable import Cell, Crosstable, Kind, Row

RESULTS = {
    "1-0": (Kind.PLAYED, 1.0, 0.0),
    "0-1": (Kind.PLAYED, 0.0, 1.0),
    "draw": (Kind.PLAYED, 0.5, 0.5),
    "void": (Kind.PLAYED, 0.0, 0.0),
    "+-": (Kind.FORFEIT, 1.0, 0.0),
    "-+": (Kind.FORFEIT, 0.0, 1.0),
}


def empty_table(players, **options):
    return Crosstable(tuple(Row(number, f"P{number}") for number in range(1, players + 1)), **options)


def with_round(table, pairs, decide):
    """`decide(white, black)` names one of RESULTS."""
    cells = {}
    for white, black in pairs:
        if black is None:
            cells[white] = Cell(Kind.ABSENT) if table.round_robin else Cell(Kind.BYE, (1.0,))
            continue
        kind, first, second = RESULTS[decide(white, black)]
        cells[white] = Cell(kind, (first,), black, Colour.WHITE)
        cells[black] = Cell(kind, (second,), white, Colour.BLACK)
    rows = (replace(row, cells=(*row.cells, cells.get(row.number, Cell(Kind.ABSENT)))) for row in table.rows)
    return replace(table, rows=tuple(rows))
