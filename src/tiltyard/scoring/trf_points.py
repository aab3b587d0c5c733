"""What each result is worth in a TRF file: FIDE's records 162 and 299, JaVaFo's XXS and bbpPairings' BB."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from tiltyard.faults import InputError

# Results go by JaVaFo's codes: WW is a win with White, FL a loss by forfeit, PAB the odd one out's bye.
Values = Mapping[str, float]
_WINS, _DRAWS, _LOSSES = ("WW", "BW", "FW", "FPB"), ("WD", "BD", "HPB"), ("WL", "BL")


def _system(win: float, draw: float, loss: float, bye: float) -> dict[str, float]:
    values = dict.fromkeys(_WINS, win) | dict.fromkeys(_DRAWS, draw) | dict.fromkeys(_LOSSES, loss)
    return values | {"PAB": bye, "ZPB": 0.0, "FL": 0.0}


USUAL: Values = _system(1.0, 0.5, 0.0, 1.0)
# For a win, a draw and a loss.
_COMMON = ((1.0, 0.5, 0.0), (3.0, 1.0, 0.0), (2.0, 1.0, 0.0), (3.0, 2.0, 1.0))
_JAVAFO = {code: (code,) for code in USUAL} | {"W": _WINS, "D": _DRAWS, "L": _LOSSES}
_BBP = {"W": _WINS, "D": _DRAWS, "L": _LOSSES, "Z": ("ZPB",), "F": ("FL",), "U": ("PAB",)}
_FIDE = {"W": _WINS, "D": _DRAWS, "L": _LOSSES, "A": ("ZPB", "FL"), "P": ("PAB",), "X": ()}
_ABNORMAL = {"W": ("WW", "BW"), "D": ("WD", "BD"), "L": _LOSSES, "+": ("FW",), "-": ("FL",)} | {
    letter: (f"{letter}PB",) for letter in "FHZ"
}
_NUMBER = r"-?(?:\d{1,4}(?:[.,]\d{0,4})?|[.,]\d{1,4})"
_STATEMENT = re.compile(rf"\s*([A-Z]{{1,3}})\s*(?:=\s*)?({_NUMBER})", re.ASCII)


@dataclass
class Scoring:
    values: dict[str, float] = field(default_factory=lambda: dict(USUAL))
    is_stated: bool = False
    _states_bye: bool = False
    # An arbiter's awards, by start number and round; and bonuses or penalties, by start number.
    awards: dict[tuple[int, int], float] = field(default_factory=dict)
    adjustments: defaultdict[int, float] = field(default_factory=lambda: defaultdict(float))

    def read(self, line: str, where: str) -> None:
        """Takes any line of the file."""
        record, rest = line[:3], line[3:].upper()
        try:
            if record == "XXS":
                self._state(rest, _JAVAFO)
            elif record == "162":
                self._state(rest, _FIDE, bye_is_a_win=True)
            elif record[:2] == "BB" and record[2:] in _BBP and rest[:1].isspace():
                self._state(record[2] + rest, _BBP, bye_is_a_win=True)
            elif record == "299":
                self._read_abnormal(line.upper().ljust(22))
        except (KeyError, ValueError):
            raise InputError(
                f"{where}: cannot read the points in {line[:60]!r}. Write them as XXS W=3 D=1 PAB=3."
            ) from None

    def _state(self, text: str, codes: Mapping[str, tuple[str, ...]], bye_is_a_win: bool = False) -> None:
        if _STATEMENT.sub("", " ".join(text.split())):
            raise ValueError(text)
        for code, points in _STATEMENT.findall(" ".join(text.split())):
            self.values |= dict.fromkeys(codes[code], parse_points(points))
            self._states_bye |= "PAB" in codes[code]
        if bye_is_a_win and not self._states_bye:
            self.values["PAB"] = self.values["WW"]
        self.is_stated = True

    def _read_abnormal(self, line: str) -> None:
        kind, points, round_number = line[4], parse_points(line[13:17]), int(line[19:22].strip() or 0)
        players = [number for number in map(int, line[22:].split()) if number]
        if kind == " " and players:
            for player in players:
                self.adjustments[player] += points
        elif players and round_number:
            self.awards |= {(player, round_number): points for player in players}
        elif players or round_number:
            raise ValueError(line)
        else:
            self.values |= dict.fromkeys(_ABNORMAL[kind], points)
            self.is_stated = True

    def candidates(self) -> Iterator[Values]:
        """The likeliest first. A file that states no system may show a common one in its points column."""
        yield self.values
        for win, draw, loss in () if self.is_stated else _COMMON:
            for bye in (win, draw, 0.0):
                yield _system(win, draw, loss, bye)


def parse_points(text: str) -> float:
    """Raises ValueError."""
    if not re.fullmatch(_NUMBER, text.strip(), re.ASCII):
        raise ValueError(text)
    return float(text.replace(",", "."))
