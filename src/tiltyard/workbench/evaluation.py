"""The baseline evaluation: one entrant against fixed Stockfish opponents."""

import hashlib
import json
import threading
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property

from tiltyard.analysis.analyser import OFFICIAL_DEPTH
from tiltyard.analysis.assessment import ENTRANT_TAG, Assessment
from tiltyard.competitions.evaluation import OFFICIAL_GAMES, OFFICIAL_OPPONENTS, Opponent
from tiltyard.faults import PlatformFault
from tiltyard.games import Result
from tiltyard.games.chess import CHESS
from tiltyard.intake.agent import Agent
from tiltyard.intake.uci import EngineSettings, engine_agent
from tiltyard.players.base import Seat
from tiltyard.records.game import GameRecord
from tiltyard.referee.spec import GameSpec
from tiltyard.rulesets import RuleSet, load_rules
from tiltyard.scoring.tally import first_colour
from tiltyard.work.pool import Pool
from tiltyard.workbench.match.playing import Match, fingerprint, play_games

OFFICIAL_RULES = "gcc"


@dataclass(frozen=True, kw_only=True)
class Baseline(Match):
    """Pairs of games, one with each colour, go to the opponents in turn. So any first part is balanced."""

    opponents: Sequence[Seat]
    # Names a model that we serve, since its address is new each time.
    model_digest: str = ""

    def spec(self, number: int) -> GameSpec:
        opponent = self.opponents[(number - 1) // 2 % len(self.opponents)]
        spec = Match.spec(replace(self, second=opponent), number)
        return replace(spec, tags=self.tags | {ENTRANT_TAG: first_colour(number).value})

    def opening(self, number: int) -> str:
        return self.openings[(number - 1) // (2 * len(self.opponents)) % len(self.openings)]

    @cached_property
    def tags(self) -> dict[str, str]:
        entrant = self.first
        if self.model_digest:
            options = entrant.agent.options | {"connection": self.model_digest}
            entrant = replace(entrant, agent=entrant.agent.model_copy(update={"options": options}))
        opponents = hashlib.sha256(json.dumps([fingerprint(seat) for seat in self.opponents]).encode())
        return super().tags | {
            "match.first": fingerprint(entrant),
            "match.second": opponents.hexdigest()[:16],
        }


def plan_baseline(
    agent: Agent,
    rules: RuleSet,
    *,
    games: int = OFFICIAL_GAMES,
    opponents: Sequence[Opponent] = OFFICIAL_OPPONENTS,
    openings: Sequence[str] = (),
    model_digest: str = "",
) -> Baseline:
    """With no openings every game is from the start, so that a template's move history is the whole game."""
    seats = [Seat(_opponent_agent(opponent), rules) for opponent in opponents]
    return Baseline(
        Seat(agent, rules),
        seats[0],
        CHESS.name,
        rules,
        games,
        openings or [CHESS.start_fen],
        seed=0,
        opponents=seats,
        model_digest=model_digest,
    )


def play_baseline(
    pool: Pool,
    baseline: Baseline,
    *,
    concurrency: int,
    stop: threading.Event,
    played: set[int],
) -> Generator[GameRecord, None, None]:
    """Yields the finished games. If one is cancelled twice, raises PlatformFault after the others end."""
    unfinished = None
    with closing(play_games(pool, baseline, concurrency=concurrency, stop=stop, played=played)) as games:
        for record in games:
            if record.result is Result.NONE:
                unfinished = record
            else:
                yield record
    if unfinished:
        raise PlatformFault(
            f"Game {unfinished.number} was cancelled, and nobody lost it. {unfinished.reason}"
        )


def departures(assessment: Assessment) -> list[str]:
    """How a run differs from the official evaluation. Empty if it does not."""
    records = [game.record for game in assessment.games]
    official = load_rules(OFFICIAL_RULES)
    checks = {
        f"{len(records)} game{'s' * (len(records) != 1)}, not {OFFICIAL_GAMES}": len(records)
        != OFFICIAL_GAMES,
        f"depth {assessment.depth}, not {OFFICIAL_DEPTH}": assessment.depth != OFFICIAL_DEPTH,
        f"rules other than {OFFICIAL_RULES}": any(record.rules != official for record in records),
        "other start positions": any(record.start_fen != CHESS.start_fen for record in records),
    }
    return [text for text, differs in checks.items() if differs]


def _opponent_agent(opponent: Opponent) -> Agent:
    options = {"Skill Level": str(opponent.skill)}
    settings = EngineSettings(command=["stockfish"], depth=opponent.depth, options=options, is_ours=True)
    return engine_agent(f"Stockfish (skill {opponent.skill}, depth {opponent.depth})", settings)
