"""A tuning: pairs of games between nudged copies of an agent, then a fresh match against the original."""

import json
import random
import threading
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property

from tiltyard.faults import InputError
from tiltyard.games import Result
from tiltyard.intake.parameters import named_with
from tiltyard.intake.resolve import OnDownload
from tiltyard.players.base import Seat
from tiltyard.records.game import GameRecord
from tiltyard.referee.spec import GameSpec
from tiltyard.scoring.elo import EloEstimate
from tiltyard.scoring.spsa import Spsa
from tiltyard.scoring.tally import Tally, first_colour
from tiltyard.workbench.agents import renamed
from tiltyard.workbench.match.playing import Match, digest
from tiltyard.workbench.match.setup import MatchRequest, plan_alone
from tiltyard.workbench.tuning.ranges import Range, read_ranges

_PLAYERS_TAG = "tune.players"
_FINAL_SHARE = 0.25
_FEWEST_GAMES = 4

# Each player's value of each parameter.
_Players = list[list[float]]


@dataclass(frozen=True)
class Tuned:
    parameters: dict[str, float]
    original: dict[str, float | None]
    # Whether the whole of the final match's 95% interval is above zero.
    improved: bool
    # Of the tuned agent against the original. None if the parameters did not move, or before that match.
    elo: EloEstimate | None
    wins: int
    draws: int
    losses: int
    games: int
    # Each parameter's value at the start, and after each pair.
    history: dict[str, list[float]]
    warning: str


@dataclass
class _Progress:
    search: Spsa
    final: Tally = field(default_factory=Tally)
    searched: int = 0
    # Both by pair.
    players: dict[int, _Players] = field(default_factory=dict)
    first_results: dict[int, float | None] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True, kw_only=True)
class Tuning(Match):
    ranges: Sequence[Range]
    # The first so many games. The rest are the final match.
    search_games: int
    progress: _Progress

    @property
    def is_a_measurement(self) -> bool:
        return True

    @property
    def barriers(self) -> Sequence[int]:
        return self.search_games, self.games

    @property
    def first_repeat(self) -> int:
        return self.search_games + 2 * len(self.openings) + 1

    @property
    def side_names(self) -> tuple[str, str]:
        return "one side", "the other"

    @cached_property
    def tags(self) -> dict[str, str]:
        return super().tags | {"match.test": digest([self.games, [astuple(each) for each in self.ranges]])}

    def spec(self, number: int) -> GameSpec:
        if number > self.search_games:
            tuned = self._seat(list(self.parameters.values()))
            first = replace(tuned, agent=renamed(tuned.agent, f"{self.first.agent.name} (tuned)"))
            return replace(Match.spec(replace(self, first=first), number), tags=self.tags)
        players = self._players((number - 1) // 2)
        first, second = map(self._seat, players)
        spec = Match.spec(replace(self, first=first, second=second), number)
        return replace(spec, tags=self.tags | {_PLAYERS_TAG: json.dumps(players)})

    def add(self, record: GameRecord) -> None:
        progress, pair = self.progress, (record.number - 1) // 2
        if record.number > self.search_games:
            progress.final.add(record.model_copy(update={"number": record.number - self.search_games}))
            return
        points = None if record.result is Result.NONE else record.result.points(first_colour(record.number))
        with progress.lock:
            progress.searched += 1
            one, other = progress.players[pair] = json.loads(record.tags[_PLAYERS_TAG])
            if pair not in progress.first_results:
                progress.first_results[pair] = points
            elif (earlier := progress.first_results.pop(pair)) is not None and points is not None:
                progress.search.learn(one, other, points + earlier - 1)

    @property
    def is_searching(self) -> bool:
        return self.progress.searched < self.search_games

    @property
    def is_settled(self) -> bool:
        """An agent that has not changed needs no match against itself."""
        return not self.is_searching and self.parameters == {each.name: each.original for each in self.ranges}

    @property
    def parameters(self) -> dict[str, float]:
        shares = zip(self.ranges, self.progress.search.best, strict=True)
        return {each.name: each.value(share) for each, share in shares}

    def result(self, warning: str = "") -> Tuned:
        final, path = self.progress.final, self.progress.search.path
        is_whole = final.games == self.games - self.search_games
        return Tuned(
            self.parameters,
            {each.name: each.original for each in self.ranges},
            is_whole and final.games > final.void and final.elo.low > 0,
            final.elo if final.games > final.void else None,
            final.wins,
            final.draws,
            final.losses,
            self.progress.searched + final.games,
            {
                each.name: [float(f"{each.at(step[at]):.6g}") for step in path]
                for at, each in enumerate(self.ranges)
            },
            warning,
        )

    def _players(self, pair: int) -> _Players:
        progress = self.progress
        with progress.lock:
            if pair not in progress.players:
                chance = random.Random(f"{self.seed}/tune/{pair}")
                shares = progress.search.players(chance, [each.least_reach for each in self.ranges])
                # Rounding at random keeps a whole number's mean where it was meant to be.
                roundings = [chance.random() for _ in self.ranges]
                progress.players[pair] = [
                    [each.value(*at) for each, *at in zip(self.ranges, player, roundings, strict=True)]
                    for player in shares
                ]
            return progress.players[pair]

    def _seat(self, values: Sequence[float]) -> Seat:
        written = {each.name: str(value) for each, value in zip(self.ranges, values, strict=True)}
        return replace(self.first, agent=named_with(self.first.agent, written))


def plan_tuning(request: MatchRequest, vary: Sequence[str], on_download: OnDownload | None = None) -> Tuning:
    if request.games < _FEWEST_GAMES:
        raise InputError(f"A tuning needs at least {_FEWEST_GAMES} --games, and hundreds to find much.")
    match = plan_alone(request, on_download)
    ranges = read_ranges(match.first.agent, vary)
    search_games = match.games - 2 * max(round(match.games * _FINAL_SHARE / 2), 1)
    progress = _Progress(Spsa([each.start for each in ranges], search_games // 2))
    return Tuning(**vars(match), ranges=ranges, search_games=search_games, progress=progress)
