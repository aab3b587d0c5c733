"""An entrant's score, from its games and the value of every position in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from tiltyard.analysis.evaluation import Evaluation
from tiltyard.faults import InputError
from tiltyard.games import Colour, Result, Termination
from tiltyard.games.chess import CHESS
from tiltyard.records.game import GameRecord
from tiltyard.records.turns import Turn, turns_of
from tiltyard.scoring import acpl

# Holds the colour of the side that is evaluated.
ENTRANT_TAG = "evaluation.entrant"


@dataclass(frozen=True)
class GameAssessment:
    record: GameRecord
    # The start position's, then one after each ply.
    evaluations: Sequence[Evaluation]

    @property
    def colour(self) -> Colour:
        return entrant_colour(self.record)

    @property
    def opponent(self) -> str:
        return self.record.name_of(self.colour.other)

    @property
    def points(self) -> float:
        return self.record.result.points(self.colour)

    @property
    def resigned(self) -> bool:
        """Any forfeit counts, or a crash would be a free way out of a bad position."""
        on_the_board = self.record.termination in (Termination.CHECKMATE, Termination.PLY_CAP)
        return self.record.result is Result.win_for(self.colour.other) and not on_the_board

    @cached_property
    def losses(self) -> list[acpl.MoveLoss]:
        values = [evaluation.centipawns for evaluation in self.evaluations]
        first = CHESS.start(self.record.start_fen).turn
        return acpl.game_losses(values, first, self.colour, resigned=self.resigned)

    @property
    def acpl(self) -> float | None:
        """None if the game ended before the entrant's first turn."""
        return acpl.mean_loss(self.losses)

    @cached_property
    def turns(self) -> dict[int, Turn]:
        return turns_of(self.record, self.colour)


@dataclass(frozen=True)
class Summary:
    games: int
    wins: int
    draws: int
    resignations: int
    acpl: acpl.Interval
    # Over the moves made while neither side was ahead by `acpl.DECIDED`.
    undecided_acpl: float | None
    # Shares of all replies. None for an agent that is not a language model.
    illegal_rate: float | None
    cut_off_rate: float | None
    # The share of turns that took more than one attempt.
    retry_rate: float | None
    # The share of legal moves that came with no explanation.
    unexplained_rate: float | None

    @property
    def losses(self) -> int:
        return self.games - self.wins - self.draws

    @property
    def win_rate(self) -> float:
        return self.wins / self.games


@dataclass(frozen=True)
class Assessment:
    engine: str
    depth: int
    games: Sequence[GameAssessment]

    @property
    def name(self) -> str:
        return self.games[0].record.name_of(self.games[0].colour)

    @cached_property
    def summary(self) -> Summary:
        return summarise(self.games)

    def by_opponent(self) -> dict[str, Summary]:
        names = dict.fromkeys(game.opponent for game in self.games if game.losses)
        return {name: summarise([game for game in self.games if game.opponent == name]) for name in names}

    def worst_moves(self, count: int) -> list[tuple[GameAssessment, acpl.MoveLoss]]:
        played = [(game, move) for game in self.games for move in game.losses if not move.resignation]
        return sorted((pair for pair in played if pair[1].loss), key=lambda pair: -pair[1].loss)[:count]

    def difference(self, other: "Assessment") -> acpl.Interval:
        """Below zero when this one is the better."""
        return acpl.difference_interval(_means(self.games), _means(other.games))


def entrant_colour(record: GameRecord) -> Colour:
    if record.game != CHESS.name or record.tags.get(ENTRANT_TAG) not in list(Colour):
        raise InputError(
            f"Game {record.number} is not from an evaluation. For any game, use `tiltyard review`."
        )
    return Colour(record.tags[ENTRANT_TAG])


def positions_of(record: GameRecord) -> list[str]:
    position = CHESS.start(record.start_fen)
    fens = [position.fen()]
    for move in record.moves:
        if not position.is_legal(move.uci):
            raise InputError(f"Game {record.number} holds the illegal move {move.uci[:20]!r}.")
        position.push(move.uci)
        fens.append(position.fen())
    return fens


def assess_game(record: GameRecord, evaluations: Mapping[str, Evaluation]) -> GameAssessment:
    return GameAssessment(record, [evaluations[fen] for fen in positions_of(record)])


def summarise(games: Sequence[GameAssessment]) -> Summary:
    if not (means := _means(games)):
        raise InputError("There is nothing to score: the entrant had no turn in any finished game.")
    undecided = (acpl.mean_loss([move for move in game.losses if move.is_undecided]) for game in games)
    turns = [turn for game in games for turn in game.turns.values()]
    replies = [each for turn in turns for each in turn.attempts if each.flaw not in ("timeout", "context")]
    moved = [turn for game in games for ply, turn in game.turns.items() if ply < len(game.record.moves)]
    return Summary(
        games=len(games),
        wins=sum(game.points == 1 for game in games),
        draws=sum(game.points == 0.5 for game in games),
        resignations=sum(game.resigned for game in games),
        acpl=acpl.mean_interval(means),
        undecided_acpl=_mean([value for value in undecided if value is not None]),
        illegal_rate=_mean([reply.flaw is not None for reply in replies]),
        cut_off_rate=_mean([reply.cut_off for reply in replies]),
        retry_rate=_mean([len(turn.attempts) > 1 for turn in turns]),
        unexplained_rate=_mean([not turn.explanation for turn in moved]),
    )


def _means(games: Sequence[GameAssessment]) -> list[float]:
    return [mean for game in games if (mean := game.acpl) is not None]


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None
