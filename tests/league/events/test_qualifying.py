"""League tournaments: who may join, and the pin that holds them."""

from datetime import timedelta

import pytest

from tests.hub_standin import PLATFORM_ACCOUNT, PLATFORM_TOKEN, StandInHub
from tests.league.events.running import KNOCKOUT, LEAGUE, SWISS, Run, play_lobby_games
from tests.league.factories import make_user, make_version, zip_upload
from tiltyard.faults import RefusedError
from tiltyard.intake.agent import Agent
from tiltyard.league.entries.entering import league_entry
from tiltyard.league.entries.models import Version
from tiltyard.league.entries.versions import add_version, record_check, upload_to_league
from tiltyard.league.events import registration
from tiltyard.league.hub.models import Link
from tiltyard.league.hub.origins import Origin
from tiltyard.league.jobs.models import Job
from tiltyard.league.jobs.running import run_due_ticks, run_job
from tiltyard.league.play import hooks
from tiltyard.league.play.models import Game

NEEDS_TWO = LEAGUE + "qualifying_games = 2\n" + SWISS


def why_not(run, user):
    return registration.why_not_join(run.event, user, run.now)


def owner(version):
    return version.entry.entrant.user


def status(joined):
    joined.refresh_from_db()
    return joined.status


def test_the_thirtieth_rated_game_qualifies(organiser):
    run, version = Run(organiser, 'extends = "agl"'), make_version()
    play_lobby_games(version, 29)
    with pytest.raises(RefusedError, match="29 of the 30 rated chess games"):
        run.join(owner(version))
    play_lobby_games(version, 1)
    assert run.join(owner(version)).version == version


@pytest.mark.parametrize(
    "game",
    [
        {"rated": False},
        {"kind": Game.Kind.TOURNAMENT},
        {"kind": Game.Kind.PRACTICE},
        {"result": "*", "termination": "cancelled"},
        {"result": "*", "termination": "both_failed"},
    ],
    ids=str,
)
def test_only_finished_rated_games_outside_tournaments_count(organiser, game):
    run, version = Run(organiser, NEEDS_TWO), make_version()
    play_lobby_games(version, 1)
    play_lobby_games(version, 1, **game)
    assert "1 of the 2" in why_not(run, owner(version))


def test_each_game_is_counted_separately(organiser):
    run, version = Run(organiser, NEEDS_TWO), make_version()
    play_lobby_games(make_version(owner(version), "breakthrough"), 2)
    assert "0 of the 2" in why_not(run, owner(version))


def test_a_new_upload_starts_the_count_again(organiser):
    run, version = Run(organiser, NEEDS_TWO), make_version()
    play_lobby_games(version, 2)
    assert why_not(run, owner(version)) is None
    make_version(owner(version))
    assert "0 of the 2" in why_not(run, owner(version))


def test_guests_and_people_without_an_agent_are_told_why_not(organiser):
    run = Run(organiser, NEEDS_TWO)
    assert "Guests cannot enter" in why_not(run, make_user(guest=True))
    assert "no chess agent" in why_not(run, make_user())


def test_the_count_is_checked_again_at_the_start(organiser):
    run, versions = Run(organiser, NEEDS_TWO), [make_version() for _ in range(3)]
    for version, games in zip(versions, (3, 3, 2), strict=True):
        play_lobby_games(version, games)
    *_, short = [run.join(owner(version)) for version in versions]
    run.amend("qualifying_games = 2", "qualifying_games = 3")
    (fixture,) = run.begin()
    assert status(short) == "withdrawn" and short not in (fixture.white, fixture.black)
    assert short.reason.startswith("Removed at the start. This agent has 2 of the 3")


def test_capacity_start_time_and_password(organiser):
    run = Run(organiser, LEAGUE + "capacity = 1\n" + SWISS, password="sesame")
    first, second = owner(make_version()), owner(make_version())
    with pytest.raises(RefusedError, match="not this competition's password"):
        run.join(first, password="guess")
    run.join(first, password="sesame")
    assert "All 1 places are taken" in why_not(run, second)
    registration.leave(run.event, first, run.now)
    assert why_not(run, second) is None
    run.now = run.start
    assert "Registration closed" in why_not(run, second)


def test_a_new_upload_disqualifies_at_once_and_the_reason_is_shown(organiser, client):
    run = Run(organiser, LEAGUE + SWISS)
    first, second = run.enter(2)
    (fixture,) = run.begin()
    upload_to_league(run.users[0], "chess", zip_upload())
    assert Game.objects.get(fixture=fixture).is_over
    assert run.table() == [(second.pk, 1, 1), (first.pk, None, 0)]
    assert "A new upload came after the agent was pinned" in client.get("/competitions/cup/entrants/").text


def test_whoever_is_knocked_out_may_upload_and_keeps_their_place(organiser):
    run = Run(organiser, LEAGUE + KNOCKOUT)
    players = run.enter(4)
    run.finish(run.begin()[0], "1-0")
    for user in (run.users[0], run.users[3]):
        make_version(user)
    assert [status(each) for each in players] == ["disqualified", "active", "active", "active"]


class HubPlayer:
    """A verified champion from a gated repo, with a public data repo."""

    def __init__(self, hub):
        self.user = make_user()
        self.entry = league_entry(self.user, "chess")
        name = self.user.username
        self.model = hub.add(f"{name}/bot", {"bot.py": ""}, gated="manual", approved={PLATFORM_ACCOUNT})
        self.data = hub.add(f"{name}/book", {"book.txt": ""}, kind="dataset")
        self.version = self.approve()

    def approve(self, same_lineage=False):
        repos = {"model_repo": self.model.id, "data_repo": self.data.id}
        seen = repos | {"model_sha": self.model.sha, "data_sha": self.data.sha}
        Link.objects.update_or_create(
            entry=self.entry, defaults=seen | {"verified_at": self.entry.created_at}
        )
        agent, origin = Agent(name="bot", contract="champion"), Origin(**seen).model_dump()
        version = add_version(
            self.entry, agent, source="hub", origin=origin, same_lineage=same_lineage, check=False
        )
        record_check(version, Version.Status.PASSED)
        return version


@pytest.fixture
def hub(configure):
    with StandInHub() as hub:
        configure(hub={"endpoint": hub.url, "account": PLATFORM_ACCOUNT, "token": PLATFORM_TOKEN})
        yield hub


@pytest.fixture
def pinned(organiser, hub):
    run = Run(organiser, LEAGUE + SWISS)
    run.player = HubPlayer(hub)
    run.joined = run.join(run.player.user)
    run.enter(1)
    return run


def test_the_commit_is_pinned_at_registration(pinned):
    assert pinned.joined.commit == pinned.player.model.sha
    hooks.game_starting(pinned.begin()[0].game)
    assert status(pinned.joined) == "active"


@pytest.mark.parametrize("repo", ["model", "data"])
def test_a_commit_that_is_not_approved_bars_joining(organiser, hub, repo):
    run, player = Run(organiser, LEAGUE + SWISS), HubPlayer(hub)
    getattr(player, repo).push({"README.md": "Hello"})
    with pytest.raises(RefusedError, match=f"Your {repo} repo has a"):
        run.join(player.user)


def test_a_commit_before_the_start_disqualifies(pinned):
    commit = pinned.player.model.push({"README.md": "Only words"})
    assert pinned.begin() == []
    assert status(pinned.joined) == "disqualified" and commit[:7] in pinned.joined.reason


def test_the_commit_is_checked_before_each_game(pinned):
    (fixture,) = pinned.begin()
    pinned.player.model.push({"README.md": "Only words"})
    hooks.game_starting(fixture.game)
    assert Game.objects.get(fixture=fixture).is_over and pinned.table()[1] == (pinned.joined.pk, None, 0)


def test_the_commit_is_checked_during_a_game(pinned):
    (fixture,) = pinned.begin()
    Game.objects.filter(fixture=fixture).update(status=Game.Status.RUNNING)
    pinned.player.model.push({"README.md": "Only words"})
    run_due_ticks(pinned.now + timedelta(seconds=30))
    job = Job.objects.get(name="events.check_pins")
    run_job(job.pk, job.delivery)
    assert status(pinned.joined) == "disqualified" and pinned.table()[0][2] == 1


def test_approving_a_new_model_commit_does_not_escape_the_pin(pinned):
    pinned.player.model.push({"bot.py": "# better"})
    pinned.player.approve()
    assert status(pinned.joined) == "disqualified" and "model commit" in pinned.joined.reason


def test_a_data_commit_disqualifies_nobody_and_the_pinned_copy_plays(pinned):
    pinned.player.data.push({"book.txt": "e4"})
    pinned.player.approve(same_lineage=True)
    game = pinned.begin()[0].game
    hooks.game_starting(game)
    assert status(pinned.joined) == "active" and game.white.version == pinned.player.version


@pytest.mark.parametrize("answer", [429, 500])
def test_an_unreachable_hub_disqualifies_nobody_and_the_pinned_copy_plays(pinned, hub, answer):
    pinned.player.model.push({"README.md": "Unseen"})
    hub.on("/api/", answer, times=50)
    game = pinned.begin()[0].game
    hooks.game_starting(game)
    assert len(hub.mishaps) < 50 and status(pinned.joined) == "active"
    assert game.white.version == pinned.player.version and not Game.objects.get(pk=game.pk).is_over
