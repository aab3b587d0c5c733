"""The findings of many games, added up for each player."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from tiltyard.games import Colour, Result, Termination
from tiltyard.records.game import Failure
from tiltyard.reports.review.findings import REPETITIONS, GameReview, ReviewedMove, TimeTrouble


@dataclass
class PlayerSummary:
    name: str
    wins: int = 0
    draws: int = 0
    losses: int = 0
    marks: Counter[str] = field(default_factory=Counter)
    judged_moves: int = 0
    centipawns_lost: int = 0
    slowest_ms: float = 0
    wins_repeated_away: int = 0
    games_in_time_trouble: int = 0
    failures: int = 0

    @property
    def games(self) -> int:
        return self.wins + self.draws + self.losses

    @property
    def average_loss(self) -> float | None:
        return self.centipawns_lost / self.judged_moves if self.judged_moves else None


@dataclass
class FailureCause:
    name: str
    kind: Termination
    first_game: GameReview
    first: Failure
    times: int = 0
    games_lost: int = 0


class Summary:
    def __init__(self, games: Sequence[GameReview]) -> None:
        self.games = games
        self.players: dict[str, PlayerSummary] = {}
        self.losing_moves: list[tuple[GameReview, ReviewedMove]] = []
        self.missed_wins: list[tuple[GameReview, Colour, int]] = []
        self.time_troubles: list[tuple[GameReview, TimeTrouble]] = []
        self.causes: dict[tuple[str, Termination], FailureCause] = {}
        for game in games:
            for colour in Colour:
                self._add_side(game, colour)
            self._add_findings(game)
        self.losing_moves.sort(key=lambda found: -(found[1].loss or 0))
        self.missed_wins.sort(key=lambda found: found[0].record.termination not in REPETITIONS)
        self.time_troubles.sort(key=lambda found: found[1].lowest_ms)

    def _add_side(self, game: GameReview, colour: Colour) -> None:
        name = game.record.name_of(colour)
        player = self.players.setdefault(name, PlayerSummary(name))
        player.wins += game.loser is colour.other
        player.draws += game.record.result is Result.DRAW
        player.losses += game.loser is colour
        for move in game.moves_of(colour):
            player.slowest_ms = max(player.slowest_ms, move.ms)
            if move.loss is not None and not move.substituted:
                player.judged_moves += 1
                player.centipawns_lost += move.loss
                player.marks[move.mark] += 1
        if trouble := game.time_trouble(colour):
            player.games_in_time_trouble += 1
            self.time_troubles.append((game, trouble))

    def _add_findings(self, game: GameReview) -> None:
        record = game.record
        if game.losing_move:
            self.losing_moves.append((game, game.losing_move))
        if game.missed_win:
            self.missed_wins.append((game, *game.missed_win))
            self.players[record.name_of(game.missed_win[0])].wins_repeated_away += (
                record.termination in REPETITIONS
            )
        for failure in record.failures:
            name = record.name_of(failure.colour)
            cause = self.causes.setdefault(
                (name, failure.kind), FailureCause(name, failure.kind, game, failure)
            )
            cause.times += 1
            cause.games_lost += (
                failure is record.failures[-1]
                and failure.ply == len(record.moves)
                and game.loser is failure.colour
            )
            self.players[name].failures += 1
