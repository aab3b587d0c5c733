"""FIDE's Tournament Report File: the player lines of an individual event."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from tiltyard.faults import InputError
from tiltyard.games import Colour
from tiltyard.scoring.crosstable import Cell, Crosstable, Kind, Row, format_points
from tiltyard.scoring.trf_points import USUAL, Scoring, Values, parse_points

ROUND_LIMIT = 999
# Players times rounds. A short line stands for a whole row, so a file's size does not bound this.
CELL_LIMIT = 200_000
_FIRST_ROUND_COLUMN = 91
_ROUND_WIDTH = 10
# Each result's code in `trf_points`: after the colour, if it was played.
_PLAYED = {"1": "W", "W": "W", "=": "D", "D": "D", "0": "L", "L": "L"}
_UNPLAYED = {"+": "FW", "-": "FL", "U": "PAB", "F": "FPB", "H": "HPB", "Z": "ZPB"}
_AS_BYES = {"W": "FPB", "D": "HPB", "L": "ZPB"}
_COLOURS = {"w": Colour.WHITE, "b": Colour.BLACK}
_ROUND = re.compile(r"([ 0-9]{4}) ([wb\- ]) ([1=0wdl+\-fhuz ])  ", re.IGNORECASE | re.ASCII)
_ROUND_ROBIN = re.compile(r"^[01]92 .*(robin|berger)", re.IGNORECASE | re.MULTILINE)
_BYES = re.compile(r"240 ([FHZ]) ([ \d]{2}\d)((?: [ \d]{3}\d)*)", re.ASCII)


@dataclass
class _Player:
    number: int
    name: str
    where: str
    # What the points column says.
    stated: float | None
    # Each round, without its points, and the code of its result.
    rounds: list[tuple[Cell, str | None]]


_NOT_PAIRED = (Cell(Kind.ABSENT), None)


def parse_trf(text: str, source: str, on_note: Callable[[str], None] = lambda _: None) -> Crosstable:
    lines = [line.strip() for line in text.replace("\xa0", " ").split("\n")]
    try:
        players, rounds = _read_players(lines, source)
    except InputError as error:
        try:
            players, rounds = _read_players([_padded_in_characters(line) for line in lines], source)
        except InputError:
            raise error from None
    scoring = Scoring()
    for line_number, line in enumerate(lines, 1):
        scoring.read(line, f"{source}, line {line_number}")
        if byes := _BYES.fullmatch(line):
            _enter_byes(players, byes, rounds)
    values = _choose_values(list(players.values()), rounds, scoring, source, on_note)
    return Crosstable(
        tuple(_row(player, rounds, scoring, values) for player in players.values()),
        round_robin=bool(_ROUND_ROBIN.search(text)),
        win=min(values["WW"], values["BW"]),
        draw=(values["WD"] + values["BD"]) / 2,
    )


def _padded_in_characters(line: str) -> str:
    """Some programs count a name's columns in bytes of UTF-8."""
    raw = line.encode(errors="replace")
    return raw[:47].decode(errors="ignore").ljust(47) + raw[47:].decode(errors="ignore")


def _read_players(lines: list[str], source: str) -> tuple[dict[int, _Player], int]:
    """By start number, and how many rounds have been paired."""
    players: dict[int, _Player] = {}
    for line_number, line in enumerate(lines, 1):
        if line.startswith("001"):
            player = _parse_player(line, f"{source}, line {line_number}")
            if players.setdefault(player.number, player) is not player:
                raise InputError(f"{player.where}: start number {player.number} is used twice.")
    if not players:
        raise InputError(f"{source}: has no player lines. In a TRF file they begin with 001.")
    # A bye entered for a round that has not been paired yet is not a result.
    paired = (n for each in players.values() for n, (cell, _) in enumerate(each.rounds, 1) if cell.opponent)
    rounds = max(paired, default=0)
    if len(players) * rounds > CELL_LIMIT:
        raise InputError(
            f"{source}: {len(players):,} players in {rounds} rounds are more than the limit of "
            f"{CELL_LIMIT:,} for the two multiplied. Remove the lines of those who did not play."
        )
    for player in players.values():
        player.rounds += [_NOT_PAIRED] * (rounds - len(player.rounds))
    _check_agreement(
        {number: _row(each, rounds, Scoring(), USUAL) for number, each in players.items()}, source
    )
    return dict(sorted(players.items())), rounds


def _parse_player(line: str, where: str) -> _Player:
    if not re.fullmatch(r" *0*[1-9][0-9]* *", line[4:8]):
        raise InputError(f"{where}: columns 5 to 8 should hold the start number, not {line[4:8]!r}.")
    if not re.fullmatch(r"[- 0-9.,]*", line[80:_FIRST_ROUND_COLUMN]) or "\t" in line:
        raise InputError(
            f"{where}: the columns are out of place. Points go in 81 to 84; use spaces, not tabs."
        )
    starts = range(_FIRST_ROUND_COLUMN, len(line), _ROUND_WIDTH)
    if len(starts) > ROUND_LIMIT:
        raise InputError(f"{where}: more than the limit of {ROUND_LIMIT} rounds.")
    rounds = [
        _parse_round(line[start : start + _ROUND_WIDTH].ljust(_ROUND_WIDTH), f"{where}, round {number}")
        for number, start in enumerate(starts, 1)
    ]
    stated = None
    with suppress(ValueError):
        stated = parse_points(line[80:84])
    return _Player(int(line[4:8]), line[14:47].strip(), where, stated, rounds)


def _parse_round(text: str, where: str) -> tuple[Cell, str | None]:
    found = _ROUND.fullmatch(text)
    if not found or " " in found[1].strip():
        raise InputError(
            f"{where}: cannot read {text.strip()!r}. Write opponent, colour, result: '  12 w 1'."
        )
    opponent, colour, result = int(found[1].strip() or 0), _COLOURS.get(found[2].lower()), found[3].upper()
    code = _UNPLAYED.get(result)
    if played := _PLAYED.get(result):
        code = ("B" if colour is Colour.BLACK else "W") + played if opponent else _AS_BYES[played]
    if not opponent:
        return Cell(Kind.BYE if result == "U" else Kind.ABSENT), code
    return Cell(Kind.FORFEIT if result in "+-" else Kind.PLAYED, (), opponent, colour), code


def _enter_byes(players: Mapping[int, _Player], record: re.Match[str], rounds: int) -> None:
    index = int(record[2].replace(" ", "")) - 1
    for number in map(int, record[3].split()):
        if number in players and 0 <= index < rounds and players[number].rounds[index] == _NOT_PAIRED:
            players[number].rounds[index] = (Cell(Kind.ABSENT), f"{record[1]}PB")


def _row(player: _Player, rounds: int, scoring: Scoring, values: Values) -> Row:
    cells = []
    for number, (cell, code) in enumerate(player.rounds[:rounds], 1):
        usual = values[code] if code else None if cell.opponent else values["ZPB"] or None
        points = scoring.awards.get((player.number, number), usual)
        cells.append(cell if points is None else replace(cell, games=(points,)))
    return Row(player.number, player.name, tuple(cells), adjustment=scoring.adjustments[player.number])


def _choose_values(
    players: list[_Player], rounds: int, scoring: Scoring, source: str, on_note: Callable[[str], None]
) -> Values:
    """Those under which the results add up to the points column. Some programs leave it empty, or at 0."""
    if not any(player.stated for player in players):
        return scoring.values
    for values in scoring.candidates():
        if all(_adds_up(player, rounds, scoring, values) for player in players):
            if values != scoring.values:
                worth = (format_points(values[code]) for code in ("WW", "WD", "WL", "PAB"))
                on_note(
                    "{}: by its points column, a win is {}, a draw {}, a loss {} and a bye {}.".format(
                        source, *worth
                    )
                )
            return values
    earned = {player.number: _row(player, rounds, scoring, scoring.values).points for player in players}
    stated = {each.number: earned[each.number] if each.stated is None else each.stated for each in players}
    odd = [player for player in players if not _adds_up(player, rounds, scoring, scoring.values)]
    problem = (
        f"{odd[0].where}: the points column and the results disagree, for {len(odd)} of the players. "
        f"{odd[0].name!r} has {format_points(stated[odd[0].number])} in the column and "
        f"{format_points(earned[odd[0].number])} from the results."
    )
    if _leaders(earned) != _leaders(stated):
        raise InputError(f"{problem} Correct one of the two, or state the scoring, as in XXS W=3 D=1 PAB=3.")
    on_note(f"{problem} The results are used.")
    return scoring.values


def _adds_up(player: _Player, rounds: int, scoring: Scoring, values: Values) -> bool:
    """The column may count byes in rounds still to come. It has one decimal, and from 100 on it has none."""
    if player.stated is None:
        return True
    total = _row(player, rounds, scoring, values).points
    to_come = [values[code] for _, code in player.rounds[rounds:] if code]
    slack = 0.051 if player.stated < 100 else 0.99
    return any(abs(total + more - player.stated) < slack for more in (0, sum(to_come[:1]), sum(to_come)))


def _leaders(points: Mapping[int, float]) -> set[int]:
    most = max(points.values())
    return {number for number, each in points.items() if each == most}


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
