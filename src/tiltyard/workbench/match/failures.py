"""How far a match was decided by agents that failed, and not by their play."""

from collections import Counter

from tiltyard.games import Termination
from tiltyard.records.game import Failure, GameRecord
from tiltyard.scoring.tally import first_colour

# A side that has broken down in this many games, with no move of its own in any, cannot start.
_CHANCES = 2
# Weights may be loaded at the first move, as well as at import.
_OF_LOADING = (Termination.CRASH, Termination.OUT_OF_MEMORY, Termination.INIT_TIMEOUT)
_NOTABLE_SHARE = 0.05


class Failures:
    """Side 0 is the match's first agent."""

    def __init__(self) -> None:
        self.games = self.spoilt = 0
        # The games in which each side failed, by the kind of its last failure there.
        self.kinds: tuple[Counter[Termination], Counter[Termination]] = (Counter(), Counter())
        self._has_moved = [False, False]
        self._false_starts: tuple[list[tuple[GameRecord, Failure]], ...] = ([], [])

    def add(self, record: GameRecord) -> None:
        self.games += 1
        self.spoilt += bool(record.failures)
        first = first_colour(record.number)
        for side, colour in enumerate((first, first.other)):
            own = [failure for failure in record.failures if failure.colour is colour]
            self.kinds[side].update(failure.kind for failure in own[-1:])
            if not self._has_moved[side]:
                moves = zip(record.moves, record.movers(), strict=True)
                self._has_moved[side] = any(by is colour and not move.substituted for move, by in moves)
                if own and own[0].kind in _OF_LOADING and len(self._false_starts[side]) < _CHANCES:
                    self._false_starts[side].append((record, own[0]))

    def non_starter(self) -> tuple[int, GameRecord, Failure] | None:
        for side, starts in enumerate(self._false_starts):
            if len(starts) >= _CHANCES and not self._has_moved[side]:
                return side, *starts[0]
        return None

    def warning(self, first: str, second: str) -> str:
        """Empty unless they are enough to sway a result."""
        if not self.spoilt or self.spoilt < _NOTABLE_SHARE * self.games:
            return ""
        sides = [
            f"{name} failed in {kinds.total():,} ("
            + ", ".join(f"{number:,} {kind.replace('_', ' ')}" for kind, number in kinds.most_common())
            + ")"
            for name, kinds in zip((first, second), self.kinds, strict=True)
            if kinds
        ]
        return (
            f"Failures decided or marred {self.spoilt:,} of the {self.games:,} games: "
            f"{', and '.join(sides)}. "
            "So this measures reliability as much as play."
        )
