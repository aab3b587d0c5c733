"""What a match or a comparison came to, for `--json` and the Python API."""

from dataclasses import dataclass
from typing import Literal

from tiltyard.scoring.elo import EloEstimate
from tiltyard.scoring.sprt import Verdict
from tiltyard.workbench.match.session import Session


@dataclass(frozen=True)
class Comparison:
    """Counted for the first agent."""

    # "pass" accepts elo1, and "fail" elo0. None without a test, or if the games ran out.
    verdict: Literal["pass", "fail"] | None
    wins: int
    draws: int
    losses: int
    void: int
    elo: EloEstimate
    llr: float | None
    # How many pairs gave 0, ½, 1, 1½ and 2 points.
    pairs: tuple[int, ...]
    # The games in which each agent failed.
    failures: tuple[int, int]
    # Empty unless those are enough to sway the result.
    warning: str

    @staticmethod
    def of(session: Session) -> "Comparison":
        tally, (first, second) = session.tally, session.failures.kinds
        return Comparison(
            None if tally.verdict is None else "pass" if tally.verdict is Verdict.ELO1 else "fail",
            tally.wins,
            tally.draws,
            tally.losses,
            tally.void,
            tally.elo,
            tally.llr if tally.test else None,
            tuple(tally.pairs),
            (first.total(), second.total()),
            session.failure_warning,
        )
