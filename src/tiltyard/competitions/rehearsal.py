"""A whole competition in memory, with stand-ins for its entrants, to see what would go wrong."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import cycle

from tiltyard.competitions import local, steps
from tiltyard.competitions.model import Plan
from tiltyard.competitions.stages import Gauntlet, Ladder, PlayingStage, agent_label
from tiltyard.competitions.standings import standings
from tiltyard.competitions.state import Competitor, Fixture, State
from tiltyard.games import Colour, Result, Termination
from tiltyard.players.house import SHIRI_KINDS
from tiltyard.records.game import GameRecord

MOST_STAND_INS = 16
_MOST_ROUNDS = 10
# Real games between the same two agents in the same seats. Later ones repeat their results.
_SAMPLES = 2
_SHOWN = 300

# Takes the agents' names, White's first, and the opening. Gives None once there is no more time to play.
Play = Callable[[str, str, str | None], GameRecord | None]


@dataclass
class Findings:
    plan: Plan
    state: State
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def rehearse(plan: Plan, agents: Sequence[str], entrants: int, play: Play, now: datetime) -> Findings:
    """`agents` are the house and reference agents at hand. They also take turns to stand in for entrants."""
    plan = _shortened(local.without_dates(plan, now))
    fixed = dict.fromkeys(name for stage in plan.stages for name in stage.fixed_agents)
    # ShiRi takes her time, so she plays only where the file asks for her.
    stand_ins = [name for name in agents if name not in SHIRI_KINDS]
    is_alone = all(isinstance(stage, Gauntlet) for stage in plan.stages)
    count = len(stand_ins) if is_alone else min(entrants, MOST_STAND_INS)
    cast = dict(zip(range(1, count + 1), cycle(stand_ins), strict=False))
    state = State(
        {
            number: Competitor(number, f"Stand-in {number} ({agent_label(name)})", number)
            for number, name in cast.items()
        }
    )
    for number, name in enumerate(fixed, count + 1):
        cast[number], state.competitors[number] = (
            name,
            Competitor(number, agent_label(name), number, house=name),
        )

    games = _Games(play, cast)
    while isinstance(step := local.advance(plan, state, now), steps.Play):
        for _, fixture in step.games:
            local.finish(fixture, games.result_of(fixture))
    findings = Findings(
        plan, state, [*games.problems(), *_of_the_stages(plan, state, cast, games.guessed > 0)]
    )
    if isinstance(step, steps.Wait):
        findings.problems.append(f"It came to a halt. {step.reason}")
    findings.notes += [
        f"Each pair of agents really played up to {_SAMPLES} games from each seat, on the real clock. "
        "Their other games repeat those results.",
        *[f"Time ran out, so {games.guessed} results were drawn by lot."] * bool(games.guessed),
    ]
    return findings


def _shortened(plan: Plan) -> Plan:
    def shorter(stage: PlayingStage) -> PlayingStage:
        if isinstance(stage, Ladder):
            return stage.model_copy(update={"rounds": min(stage.rounds or _MOST_ROUNDS, _MOST_ROUNDS)})
        if isinstance(stage, Gauntlet):
            return stage.model_copy(update={"games": min(stage.games, 2 * _MOST_ROUNDS)})
        return stage

    return plan.model_copy(
        update={"stages": tuple(shorter(each) for each in plan.stages if isinstance(each, PlayingStage))}
    )


class _Games:
    def __init__(self, play: Play, cast: dict[int, str]) -> None:
        self._play, self._cast, self._lots = play, cast, random.Random(0)
        self._results: dict[tuple[str, str], list[Result]] = {}
        self._asked: Counter[tuple[str, str]] = Counter()
        self._mishaps: dict[str, list[str]] = {}
        self.guessed = 0

    def result_of(self, fixture: Fixture) -> Result:
        pair = self._cast[fixture.white], self._cast[fixture.black]
        results = self._results.setdefault(pair, [])
        if len(results) < _SAMPLES and (record := self._play(*pair, fixture.opening)):
            self._note(pair, record)
            results.append(record.result)
        self._asked[pair] += 1
        if results:
            return results[(self._asked[pair] - 1) % len(results)]
        self.guessed += 1
        return self._lots.choice((Result.WHITE_WINS, Result.BLACK_WINS))

    def problems(self) -> list[str]:
        return [
            f"{what} in {len(reasons)} game{'s' * (len(reasons) > 1)}. The first: {reasons[0][:_SHOWN]}"
            for what, reasons in self._mishaps.items()
        ]

    def _note(self, pair: tuple[str, str], record: GameRecord) -> None:
        if record.termination is Termination.CANCELLED:
            self._mishaps.setdefault("The platform or the game's file failed", []).append(record.reason)
        failed = {pair[each.colour is Colour.BLACK]: each.reason for each in reversed(record.failures)}
        for name, reason in failed.items():
            self._mishaps.setdefault(f"{agent_label(name)} failed", []).append(reason)


def _of_the_stages(plan: Plan, state: State, cast: dict[int, str], is_guessed: bool) -> Iterator[str]:
    for index, (rules, stage) in enumerate(zip(plan.stages, state.stages, strict=False)):
        if stage.note:
            yield f"{rules.title}: {stage.note}"
        if isinstance(rules, Gauntlet) and rules.pass_mark and not is_guessed:
            lines = standings(plan, state, index)
            passed = {cast[line.competitor.id] for line in lines if line.card and line.card.passed}
            if "random" in passed:
                yield (
                    f"{rules.title}: an agent that moves at random passed. "
                    "Raise the mark, or add a stronger opponent."
                )
            elif lines and not passed:
                yield (
                    f"{rules.title}: none of the stand-ins passed. "
                    "Upload a reference agent that does, or lower the mark."
                )
