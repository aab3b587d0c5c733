"""How a gauntlet's only entrant did against each opponent."""

from collections import Counter
from dataclasses import dataclass

from tiltyard.competitions.standings import standings
from tiltyard.games import Result
from tiltyard.scoring.elo import EloEstimate, estimate_games
from tiltyard.workbench.tournament.playing import Tournament


@dataclass(frozen=True)
class Score:
    wins: int
    draws: int
    losses: int
    elo: EloEstimate


@dataclass(frozen=True)
class GauntletResult:
    name: str
    points: float
    games: int
    opponents: dict[str, Score]
    # None without a pass mark.
    passed: bool | None
    needed: str


def gauntlet_result(tournament: Tournament, index: int = 0) -> GauntletResult:
    state = tournament.state
    (line,) = standings(tournament.plan, state, index)
    assert line.card is not None
    results: dict[int, Counter[float]] = {}
    for pairing in (pairing for each in state.stages[index].rounds for pairing in each.pairings):
        decided = (game for game in pairing.fixtures if game.result is not Result.NONE)
        results.setdefault(pairing.second or 0, Counter()).update(
            game.points(pairing.first) for game in decided
        )
    opponents = {
        state.competitors[number].name: Score(
            got[1], got[0.5], got[0], estimate_games(got[1], got[0.5], got[0])
        )
        for number, got in results.items()
    }
    needed = " and ".join(map(str, line.card.needs))
    return GauntletResult(line.competitor.name, line.points, line.games, opponents, line.card.passed, needed)
