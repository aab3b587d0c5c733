"""FIDE Dutch pairings. This is the only module that knows gacrux."""

from collections.abc import Collection, Iterator
from decimal import Decimal
from typing import Any

from tiltyard.faults import PlatformFault
from tiltyard.games import Colour
from tiltyard.scoring.crosstable import Cell, Crosstable, Kind

# White and Black by start number. The bye has no Black.
Pair = tuple[int, int | None]


def pair_swiss(
    table: Crosstable,
    total_rounds: int,
    *,
    absent: Collection[int] = (),
    first_colour: Colour = Colour.WHITE,
) -> list[Pair] | None:
    """The next round in board order, or None when no legal pairing exists.

    Start numbers run from 1 without gaps. `first_colour` is the top seed's in round 1.
    """
    # Imported late: it brings networkx, which a web process never needs.
    from gacrux.gacruxexeptions import GacruxError, GacruxNoLegalPairing
    from gacrux.pairingdutch import pairing_dutch

    if sum(row.number not in absent for row in table.rows) < 2:
        return None
    tournament = _describe(table, total_rounds, absent, first_colour)
    try:
        engine = pairing_dutch(tournament, table.rounds + 1, {"experimental": [], "verbose": 0})
        brackets = engine.compute_pairing(False)
    except GacruxNoLegalPairing:
        return None
    except GacruxError as error:
        raise PlatformFault(f"The pairing engine failed: {error}") from error
    pairs = sorted(
        (pair for bracket in brackets for pair in bracket["pairs"]), key=lambda pair: pair["board"]
    )
    return [(pair["w"], pair["b"] or None) for pair in pairs]


def _describe(
    table: Crosstable, total_rounds: int, absent: Collection[int], first_colour: Colour
) -> dict[str, Any]:
    win = Decimal(table.games_per_pairing)
    points = {"W": win, "D": win / 2, "L": Decimal(0), "Z": Decimal(0)}
    return {
        "tournamentType": "SWISS",
        "teamTournament": False,
        "numRounds": total_rounds,
        "currentRound": table.rounds,
        "topColor": first_colour[0],
        "scoreSystem": {"game": points | {"F": "W", "H": "D", "P": "W", "A": "D", "U": "Z"}, "match": {}},
        # With `random` given, gacrux leaves the process's random generator alone.
        "competitors": [
            {"cid": row.number, "rank": row.number, "random": row.number, "present": row.number not in absent}
            for row in table.rows
        ],
        "gameList": list(_games(table)),
    }


def _games(table: Crosstable) -> Iterator[dict[str, Any]]:
    rows = {row.number: row for row in table.rows}
    for row in table.rows:
        for index, cell in enumerate(row.cells):
            if cell.opponent is None:
                black = None
            elif cell.colour is Colour.WHITE:
                black = _side(cell.opponent, rows[cell.opponent].cells[index], table.games_per_pairing)
            else:
                continue
            yield {
                "round": index + 1,
                "white": _side(row.number, cell, table.games_per_pairing),
                "black": black,
                "played": cell.kind in (Kind.PLAYED, Kind.BYE),
            }


def _side(number: int, cell: Cell, win: int) -> dict[str, Any]:
    if cell.kind is Kind.BYE:
        letter = "P"
    elif cell.points * 2 >= win:
        letter = "W" if cell.points * 2 > win else "D"
    else:
        letter = "L" if cell.kind is Kind.PLAYED else "Z"
    return {"cid": number, "result": letter, "score": Decimal(cell.points)}
