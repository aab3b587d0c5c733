"""FIDE's Tournament Report File: the player lines of an individual event."""

import re
from collections.abc import Mapping
from dataclasses import replace

from tiltyard.faults import InputError
from tiltyard.games import Colour
from tiltyard.scoring.crosstable import Cell, Crosstable, Kind, Row

ROUND_LIMIT = 999
# Players times rounds. A short line stands for a whole row, so a file's size does not bound this.
CELL_LIMIT = 200_000
_FIRST_ROUND_COLUMN = 91
_ROUND_WIDTH = 10
_POINTS = {
    "1": 1,
    "W": 1,
    "+": 1,
    "F": 1,
    "U": 1,
    "=": 0.5,
    "D": 0.5,
    "H": 0.5,
    "0": 0,
    "L": 0,
    "-": 0,
    "Z": 0,
}
_COLOURS = {"w": Colour.WHITE, "b": Colour.BLACK}
_ROUND = re.compile(r"([ 0-9]{4}) ([wb\- ]) ([1=0wdl+\-fhuz ])  ", re.IGNORECASE | re.ASCII)
_ROUND_ROBIN = re.compile(r"^[01]92 .*(robin|berger)", re.IGNORECASE | re.MULTILINE)
_OTHER_POINTS = re.compile(r"^(162|299|XXS|BB[WDLZFU]) ", re.MULTILINE)


def parse_trf(text: str, source: str) -> Crosstable:
    text = text.replace("\xa0", " ")
    rows: dict[int, Row] = {}
    for line_number, line in enumerate(text.split("\n"), 1):
        if line.lstrip().startswith("001"):
            row = _parse_player(line.strip(), f"{source}, line {line_number}")
            if rows.setdefault(row.number, row) is not row:
                raise InputError(f"{source}, line {line_number}: start number {row.number} is used twice.")
    if not rows:
        raise InputError(f"{source}: has no player lines. In a TRF file they begin with 001.")
    if other := _OTHER_POINTS.search(text):
        raise InputError(
            f"{source}: record {other[1]} changes the points. Remove it to rank by 1, 0.5 and 0."
        )
    # A bye entered for a round that has not been paired yet is not a result.
    rounds = max(
        (n for row in rows.values() for n, cell in enumerate(row.cells, 1) if cell.opponent), default=0
    )
    if len(rows) * rounds > CELL_LIMIT:
        raise InputError(
            f"{source}: {len(rows):,} players in {rounds} rounds are more than the limit of {CELL_LIMIT:,} "
            "for the two multiplied. Remove the lines of those who did not play."
        )
    padding = (Cell(Kind.ABSENT),) * rounds
    rows = {
        number: replace(row, cells=(row.cells + padding)[:rounds]) for number, row in sorted(rows.items())
    }
    _check_agreement(rows, source)
    return Crosstable(tuple(rows.values()), round_robin=bool(_ROUND_ROBIN.search(text)))


def _parse_player(line: str, where: str) -> Row:
    if not re.fullmatch(r" *0*[1-9][0-9]* *", line[4:8]):
        raise InputError(f"{where}: columns 5 to 8 should hold the start number, not {line[4:8]!r}.")
    if not re.fullmatch(r"[ 0-9.,]*", line[80:_FIRST_ROUND_COLUMN]) or "\t" in line:
        raise InputError(
            f"{where}: the columns are out of place. Points go in 81 to 84; use spaces, not tabs."
        )
    starts = range(_FIRST_ROUND_COLUMN, len(line), _ROUND_WIDTH)
    if len(starts) > ROUND_LIMIT:
        raise InputError(f"{where}: more than the limit of {ROUND_LIMIT} rounds.")
    cells = tuple(
        _parse_cell(line[start : start + _ROUND_WIDTH].ljust(_ROUND_WIDTH), f"{where}, round {number}")
        for number, start in enumerate(starts, 1)
    )
    return Row(int(line[4:8]), line[14:47].strip(), cells)


def _parse_cell(text: str, where: str) -> Cell:
    found = _ROUND.fullmatch(text)
    if not found or " " in found[1].strip():
        raise InputError(
            f"{where}: cannot read {text.strip()!r}. Write opponent, colour, result: '  12 w 1'."
        )
    opponent, colour, code = int(found[1].strip() or 0), _COLOURS.get(found[2].lower()), found[3].upper()
    games = (float(_POINTS[code]),) if code in _POINTS else ()
    if not opponent:
        return Cell(Kind.BYE if code == "U" else Kind.ABSENT, games)
    return Cell(Kind.FORFEIT if code in "+-" else Kind.PLAYED, games, opponent, colour)


def _check_agreement(rows: Mapping[int, Row], source: str) -> None:
    for row in rows.values():
        for index, cell in enumerate(row.cells):
            if cell.opponent is None:
                continue
            where = f"{source}, round {index + 1}: player {row.number} meets {cell.opponent}"
            if cell.opponent not in rows or cell.opponent == row.number:
                raise InputError(f"{where}, who is not another player in the file.")
            mirror = rows[cell.opponent].cells[index]
            if mirror.opponent != row.number:
                raise InputError(f"{where}, whose own line says otherwise. Correct one of the two.")
            if cell.points + mirror.points > 1:
                raise InputError(
                    f"{where}, and their results add up to over a point. Correct one of the two."
                )


def format_trf(table: Crosstable, name: str, ranks: Mapping[int, int | None], system: str) -> str:
    """TRF holds one game a round, so a pairing of two games takes two rounds of the file."""
    lines = [f"012 {_one_line(name)}", f"062 {len(table.rows)}", f"092 {system}"]
    for row in table.rows:
        rounds = "  ".join(
            _format_game(cell, game) for cell in row.cells for game in range(table.games_per_pairing)
        )
        points = f"{row.points:4.1f}" if row.points < 100 else f"{int(row.points):4d}"
        player = f"001 {row.number:4d}      {_one_line(row.name)[:33]}"
        lines.append(f"{player:80}{points} {ranks.get(row.number) or '':>4}  {rounds}".rstrip())
    lines.append(f"XXR {table.rounds * table.games_per_pairing}")
    return "\r\n".join(lines) + "\r\n"


def _format_game(cell: Cell, game: int) -> str:
    points = cell.games[game] if game < len(cell.games) else None
    if cell.opponent is None:
        return f"0000 - {'U' if cell.kind is Kind.BYE else 'ZHF'[int((points or 0) * 2)]}"
    colour = "-" if cell.colour is None else (cell.colour.other if game % 2 else cell.colour)[0]
    code = " " if points is None else ("-=+" if cell.kind is Kind.FORFEIT else "0=1")[int(points * 2)]
    return f"{cell.opponent:4d} {colour} {code}"


def _one_line(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())
