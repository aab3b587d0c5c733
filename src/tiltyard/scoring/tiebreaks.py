"""Ranks a crosstable by points and then tie-breaks, and keeps the working behind every number.

Unplayed rounds follow article 16 of FIDE's tie-break regulations of March 2026.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC
from enum import StrEnum
from itertools import groupby
from statistics import fmean

from tiltyard.rulesets.checking import suggest
from tiltyard.scoring.crosstable import Cell, Crosstable, Kind, Row, format_points


class Tiebreak(StrEnum):
    DIRECT_ENCOUNTER = "DE"
    BUCHHOLZ = "BH"
    SONNEBORN_BERGER = "SB"
    WINS = "WIN"
    EARLIER_SUBMISSION = "SUB"

    @property
    def label(self) -> str:
        return _LABELS[self]


_LABELS = {
    Tiebreak.DIRECT_ENCOUNTER: "Direct encounter",
    Tiebreak.BUCHHOLZ: "Buchholz",
    Tiebreak.SONNEBORN_BERGER: "Sonneborn-Berger",
    Tiebreak.WINS: "Wins",
    Tiebreak.EARLIER_SUBMISSION: "Earlier submission",
}
_LOWER_IS_BETTER = {Tiebreak.DIRECT_ENCOUNTER, Tiebreak.EARLIER_SUBMISSION}


def parse_tiebreak(text: str) -> Tiebreak:
    """Takes a code or a name. Raises ValueError."""
    spellings = {_plain(spelling): each for each in Tiebreak for spelling in (each.value, each.label)}
    if _plain(text) not in spellings:
        choices = ", ".join(f"{each} ({each.label})" for each in Tiebreak)
        raise ValueError(
            f"there is no tie-break {text[:40]!r}.{suggest(text, spellings)} Choose from {choices}"
        )
    return spellings[_plain(text)]


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("_", " ").replace("-", " ").split())


@dataclass(frozen=True)
class Score:
    value: float
    # How the value arose, a line for each term.
    working: tuple[str, ...] = ()


@dataclass
class Standing:
    row: Row
    # Players whom nothing separates share a rank. None for a player who is left out of the ranking.
    rank: int | None = None
    tiebreaks: dict[Tiebreak, Score] = field(default_factory=dict)


def rank(table: Crosstable, order: Sequence[Tiebreak], *, unranked: Collection[int] = ()) -> list[Standing]:
    """Best first. Unranked players come last, and still count as opponents."""
    calculator = _Calculator(table)
    standings = [Standing(row) for row in sorted(table.rows, key=lambda row: (-row.points, row.number))]
    ranked = [each for each in standings if each.row.number not in unranked]
    groups = [list(tied) for _, tied in groupby(ranked, key=lambda each: each.row.points)]
    for tiebreak in order:
        groups = [part for group in groups for part in _split(group, tiebreak, calculator)]
    ahead = 0
    for group in groups:
        for standing in group:
            standing.rank = ahead + 1
        ahead += len(group)
    return [each for group in groups for each in group] + [each for each in standings if each.rank is None]


def _split(group: list[Standing], tiebreak: Tiebreak, calculator: "_Calculator") -> list[list[Standing]]:
    scores = calculator.scores(tiebreak, [each.row for each in group])
    for standing in group:
        standing.tiebreaks[tiebreak] = scores[standing.row.number]

    def merit(standing: Standing) -> float:
        value = standing.tiebreaks[tiebreak].value
        return value if tiebreak in _LOWER_IS_BETTER else -value

    return [list(tied) for _, tied in groupby(sorted(group, key=merit), key=merit)]


class _Calculator:
    def __init__(self, table: Crosstable) -> None:
        self._table = table
        self._rounds = table.rounds
        self._win, self._draw = table.games_per_pairing * table.win, table.games_per_pairing * table.draw
        self._rows = {row.number: row for row in table.rows}
        self._points = {row.number: row.points for row in table.rows}
        self._adjusted = {row.number: self._adjusted_points(row) for row in table.rows}
        times = sorted({row.submitted for row in table.rows if row.submitted})
        self._submission_order = {time: place for place, time in enumerate(times, 1)}

    def scores(self, tiebreak: Tiebreak, tied: list[Row]) -> dict[int, Score]:
        if tiebreak is Tiebreak.DIRECT_ENCOUNTER:
            return self._direct_encounter(tied)
        score = {
            Tiebreak.BUCHHOLZ: self._buchholz,
            Tiebreak.SONNEBORN_BERGER: self._sonneborn_berger,
            Tiebreak.WINS: self._wins,
            Tiebreak.EARLIER_SUBMISSION: self._submission,
        }[tiebreak]
        return {row.number: score(row) for row in tied}

    def _adjusted_points(self, row: Row) -> float:
        """What opponents count: rounds skipped after a player's last appearance are draws."""
        total = row.points
        for cell in () if self._table.round_robin else reversed(row.cells):
            if cell.kind in (Kind.PLAYED, Kind.BYE) or cell.points >= self._win:
                break
            if cell.opponent is None:
                total += self._draw - cell.points
        return total

    def _counts_as_game(self, cell: Cell) -> bool:
        return cell.kind is Kind.PLAYED or (cell.kind is Kind.FORFEIT and self._table.round_robin)

    def _opposition(self, row: Row) -> Iterator[tuple[Cell, float, str]]:
        """Each round's cell, the opponent's points as they count, and why."""
        own = self._points[row.number]
        for number, cell in enumerate(row.cells, 1):
            if cell.opponent is None:
                if self._table.round_robin:
                    continue
                value = min(own, self._draw * self._rounds)
                why = f"{'bye' if cell.points else 'not paired'} (own points, at most a draw in every round)"
            elif self._counts_as_game(cell):
                value, why = self._adjusted[cell.opponent], self._rows[cell.opponent].name
                if value != self._points[cell.opponent]:
                    why += " (rounds after leaving count as draws)"
            else:
                value = min(own, self._adjusted[cell.opponent])
                why = f"forfeit against {self._rows[cell.opponent].name} (own points, at most theirs)"
            yield cell, value, f"Round {number}, {why}"

    def _buchholz(self, row: Row) -> Score:
        terms = list(self._opposition(row))
        working = tuple(f"{why}: {format_points(value)}" for _, value, why in terms)
        return Score(round(float(sum(value for _, value, _ in terms)), 9), working)

    def _sonneborn_berger(self, row: Row) -> Score:
        terms = list(self._opposition(row))
        working = tuple(
            "{}: {} × {} = {}".format(why, *map(format_points, (cell.points, value, cell.points * value)))
            for cell, value, why in terms
        )
        return Score(round(float(sum(cell.points * value for cell, value, _ in terms)), 9), working)

    def _wins(self, row: Row) -> Score:
        wins = [
            (number, cell, sum(points >= self._table.win for points in cell.games))
            for number, cell in enumerate(row.cells, 1)
        ]
        working = tuple(
            f"Round {number}{'' if cell.kind is Kind.PLAYED else ', without play'}: {count}"
            for number, cell, count in wins
            if count
        )
        return Score(sum(count for _, _, count in wins), working or ("No wins.",))

    def _submission(self, row: Row) -> Score:
        if row.submitted is None:
            return Score(len(self._submission_order) + 1, ("The time of submission is not known.",))
        when = f"Submitted {row.submitted.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC."
        return Score(self._submission_order[row.submitted], (when,))

    def _direct_encounter(self, tied: list[Row]) -> dict[int, Score]:
        """The place among the tied, or 0 for all of them if their games separate nobody."""
        if len(tied) == 1:
            return {tied[0].number: Score(0, ("Not tied with anyone.",))}
        working: dict[int, list[str]] = defaultdict(list)
        parts = self._separate(tied, working)
        scores: dict[int, Score] = {}
        for part in parts:
            place = len(scores) + 1 if len(parts) > 1 else 0
            verdict = f"Place {place} of the {len(tied)} tied." if place else "That separates nobody."
            scores |= {row.number: Score(place, (*working[row.number], verdict)) for row in part}
        return scores

    def _separate(self, tied: list[Row], working: dict[int, list[str]]) -> list[list[Row]]:
        """Splits the tied by their games with each other, and again within each part that is left."""
        if len(tied) == 1:
            return [tied]
        numbers = {row.number for row in tied}
        scored, possible = {}, {}
        for row in tied:
            results = defaultdict(list)
            for cell in row.cells:
                if cell.opponent in numbers and self._counts_as_game(cell):
                    results[cell.opponent].append(cell.points)
            unmet = 0 if self._table.round_robin else len(tied) - 1 - len(results)
            scored[row.number] = round(sum(fmean(points) for points in results.values()), 9)
            possible[row.number] = round(scored[row.number] + unmet * self._win, 9)
            terms = [
                f"{format_points(fmean(got))} against {self._rows[n].name}" for n, got in results.items()
            ]
            terms += [f"{unmet} not met"] if unmet else []
            working[row.number].append(f"Among {len(tied)} tied: {', '.join(terms) or 'no games yet'}.")

        ordered = sorted(tied, key=lambda row: (-scored[row.number], row.number))
        if scored == possible:
            parts = [list(part) for _, part in groupby(ordered, key=lambda row: scored[row.number])]
        else:
            # Only a player whom nobody could catch, whatever the missing games gave, goes ahead.
            parts = []
            while ordered[1:] and scored[ordered[0].number] > max(
                possible[row.number] for row in ordered[1:]
            ):
                parts.append([ordered.pop(0)])
            parts.append(ordered)
        if len(parts) == 1:
            return [tied]
        return [smaller for part in parts for smaller in self._separate(part, working)]
