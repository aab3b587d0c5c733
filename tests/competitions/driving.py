"""Drives a competition in memory, with scripted results."""

import textwrap
from datetime import UTC, datetime

from tiltyard.competitions import local, steps
from tiltyard.competitions.loading import parse_plan
from tiltyard.competitions.standings import standings
from tiltyard.competitions.state import Competitor, State
from tiltyard.games import Result

START = datetime(2027, 1, 4, 12, tzinfo=UTC)


def plan_of(text):
    return parse_plan('name = "Test"\n' + textwrap.dedent(text), "test.toml", START)


def higher_seed_wins(fixture):
    return Result.WHITE_WINS if fixture.white < fixture.black else Result.BLACK_WINS


class Driver:
    def __init__(self, text, players):
        self.plan = plan_of(text)
        self.state = State(
            {each: Competitor(each, f"P{each}", version=each) for each in range(1, players + 1)}
        )
        self.now = START

    def step(self):
        return local.advance(self.plan, self.state, self.now)

    def games(self):
        step = self.step()
        assert isinstance(step, steps.Play), step
        return [fixture for _, fixture in step.games]

    def play_round(self, decide=higher_seed_wins):
        fixtures = self.games()
        for fixture in fixtures:
            local.finish(fixture, decide(fixture))
        return fixtures

    def play_out(self, decide=higher_seed_wins):
        while not isinstance(step := self.step(), steps.Finished):
            if isinstance(step, steps.Wait):
                assert step.until > self.now, step
                self.now = step.until
            else:
                for _, fixture in step.games:
                    local.finish(fixture, decide(fixture))
        return self

    def lines(self, stage=-1):
        return standings(self.plan, self.state, stage % len(self.state.stages))

    def ranks(self, stage=-1):
        return [(line.competitor.id, line.rank) for line in self.lines(stage)]

    @property
    def stage(self):
        return self.state.stages[-1]
