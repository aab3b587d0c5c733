"""The running score of a match between two sides, who change colours every game."""

from collections import Counter

from tiltyard.games import Colour, Result, Termination
from tiltyard.records.game import GameRecord
from tiltyard.scoring.elo import EloEstimate, estimate_games, estimate_pairs
from tiltyard.scoring.sprt import Sprt, Verdict

_FEWEST_PAIRS = 10


def first_colour(number: int) -> Colour:
    """The first side has White in the odd games."""
    return Colour.WHITE if number % 2 else Colour.BLACK


class Tally:
    """Counts for the first side. It keeps no game, so a long match does not grow in memory."""

    def __init__(self, test: Sprt | None = None) -> None:
        self.test = test
        self.wins = self.draws = self.losses = self.void = 0
        self.terminations: Counter[Termination] = Counter()
        # How many pairs gave 0, ½, 1, 1½ and 2 points. A pair with a void game is left out.
        self.pairs = [0] * 5
        self.llr = 0.0
        self.verdict: Verdict | None = None
        self._unpaired: dict[int, float | None] = {}
        self._next_pair = 1

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses + self.void

    @property
    def elo(self) -> EloEstimate:
        """From pairs, unless they leave games out, or are too few or too alike to show a variance."""
        all_paired = _FEWEST_PAIRS <= sum(self.pairs) == (self.games - self.void) / 2
        if (self.test or all_paired) and sum(map(bool, self.pairs)) > 1:
            return estimate_pairs(self.pairs)
        return estimate_games(self.wins, self.draws, self.losses)

    def add(self, record: GameRecord) -> None:
        points = None if record.result is Result.NONE else record.result.points(first_colour(record.number))
        self.wins += points == 1
        self.draws += points == 0.5
        self.losses += points == 0
        self.void += points is None
        self.terminations[record.termination] += 1
        self._unpaired[record.number] = points
        self._count_pairs()

    def _count_pairs(self) -> None:
        """In the order they began: decisive games end sooner, and would otherwise sway an early stop."""
        while self._next_pair in self._unpaired and self._next_pair + 1 in self._unpaired:
            one, other = self._unpaired.pop(self._next_pair), self._unpaired.pop(self._next_pair + 1)
            self._next_pair += 2
            if one is None or other is None or self.verdict:
                continue
            self.pairs[int(2 * (one + other))] += 1
            if self.test:
                self.llr = self.test.llr(self.pairs)
                self.verdict = self.test.verdict(self.llr)
