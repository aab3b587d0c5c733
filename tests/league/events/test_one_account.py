"""Every format under random rulings, withdrawals, reinstatements and amendments."""

import random
import re

import pytest

from tests.league.events.accounts import Accounts, rows_of
from tests.league.events.running import Run
from tiltyard.faults import InputError, RefusedError
from tiltyard.games import Result
from tiltyard.league.events import arbitrating, exports, organising, registration
from tiltyard.league.play import ratings
from tiltyard.league.watch import exports as downloads

SEASON, LEAGUE = (
    "attempts = 2\n[entry]\ncapacity = 6\n",
    'attempts = 2\n[entry]\nmode = "league"\ncapacity = 6\n',
)
FILES = {
    "swiss": SEASON + '[[stages]]\nformat = "swiss"\nrounds = 3\ngames_per_pairing = 2',
    "round-robin": LEAGUE + '[[stages]]\nformat = "round-robin"',
    "knockout": LEAGUE + '[[stages]]\nformat = "knockout"',
    "ladder": SEASON + '[[stages]]\nformat = "ladder"\nrounds = 2\nadvance = 4\n'
    '[[stages]]\nformat = "knockout"\ngames_per_pairing = 2',
}


class Walk:
    def __init__(self, run, seed):
        self.run, self.chance = run, random.Random(seed)
        self.teams = run.enter(5)

    def step(self):
        acts = {self.play: 5, self.fault: 1, self.score: 3, self.replay: 1, self.change_status: 3}
        acts |= {self.come_or_go: 1, self.amend: 1, self.upload: 1}
        try:
            self.chance.choices(list(acts), list(acts.values()))[0]()
        except (InputError, RefusedError):
            return
        if self.chance.random() < 0.8:
            self.run.advance(seconds=60)

    def some(self, rows):
        if not (rows := list(rows)):
            raise RefusedError("There is none.")
        return self.chance.choice(rows)

    def fixture(self):
        return self.some(self.run.event.fixtures.order_by("-pk")[: self.chance.choice((2, 100))])

    def play(self):
        for fixture in self.run.event.fixtures.filter(progress="playing").order_by("pk"):
            if self.chance.random() < 0.8:
                result = self.chance.choice(("1-0", "0-1", "1/2-1/2", "1/2-1/2", "*"))
                self.run.finish(fixture, result, "both_failed" if result == "*" else "ply_cap")

    def fault(self):
        fixture = self.some(self.run.event.fixtures.filter(progress="playing").order_by("pk"))
        for _ in range(self.chance.randint(1, 2)):
            self.run.advance(seconds=60)
            self.run.fault(fixture)

    def score(self):
        result = self.chance.choice(list(Result))
        arbitrating.score(self.run.event, self.run.organiser, self.fixture(), result, "So.", self.run.now)

    def replay(self):
        arbitrating.replay(self.run.event, self.run.organiser, self.fixture(), "Again.", self.run.now)

    def change_status(self):
        left = list(self.run.event.registrations.exclude(status="active").order_by("pk"))
        team = self.some(self.teams + left * 3)
        action = self.chance.choice(["withdraw", "disqualify", *["reinstate"] * 3 * (team in left)])
        organising.STATUS_CHANGES[action](self.run.event, self.run.organiser, team, "Ruled.", self.run.now)

    def come_or_go(self):
        at = self.chance.randrange(len(self.teams))
        user, event = self.run.users[at], self.run.event
        if event.membership_of(user):
            registration.leave(event, user, self.run.now)
        else:
            registration.join(event, user, self.run.now, rules_version=event.rules_version)

    def amend(self):
        event = self.run.event
        text = re.sub(r"capacity = \d+", f"capacity = {self.chance.randint(3, 7)}", event.source)
        text = re.sub(r"advance = \d+", f"advance = {self.chance.randint(3, 5)}", text)
        organising.amend(event, self.run.organiser, text, "", self.run.now, base=event.file_digest)

    def upload(self):
        if self.run.event.is_season:
            self.run.add_version(self.some(self.teams), {"agent.py": str(self.chance.random()).encode()})


def check(client, run):
    event = run.event
    for stage in event.stages.all():
        Accounts(client, stage).check()
    entrants = [
        each for each in client.get("/api/competitions/cup/entrants").json() if each["name"].endswith("-bot")
    ]
    shown = {row[0]: row[-1] for row in rows_of(client.get("/competitions/cup/entrants/").text)}
    assert shown == {
        each["name"]: f"{each['place'].capitalize()} {each['reason']}".strip() for each in entrants
    }
    assert len(shown) == len(entrants) == 5
    assert sum(each["status"] == "active" for each in entrants) <= event.plan.entry.capacity
    assert ratings.recompute(event.registrations.first().entry.competition, "chess") == 0


@pytest.mark.parametrize("seed", [1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (2, 3))])
@pytest.mark.parametrize("name", FILES)
def test_pages_api_and_exports_agree_with_the_games_after_every_step(
    client, organiser, monkeypatch, name, seed
):
    for module in (exports, downloads):
        monkeypatch.setattr(module, "spend_for_request", lambda *_: None)
    run = Run(organiser, FILES[name])
    walk = Walk(run, f"{name} {seed}")
    for act in (walk.step, walk.step, run.begin, *[walk.step] * 18):
        act()
        check(client, run)
    if seed % 4:
        for fixture in run.event.fixtures.filter(progress="postponed"):
            arbitrating.score(run.event, organiser, fixture, Result.WHITE_WINS, "Agreed.", run.now)
        run.advance(seconds=60)
        run.play_out()
    else:
        organising.cancel(run.event, organiser, "Off.", run.now)
    check(client, run)
    assert not run.event.is_live or run.event.fixtures.filter(progress="postponed").exists()
